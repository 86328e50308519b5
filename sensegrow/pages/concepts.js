// The report of a terminology's run. Only a page of concepts is drawn at a time, so it stays quick with any number.
const PAGE = 50;

const pagedTable = (items, draw, headers) => paged(items, (some) => table(headers, some.map(draw)), PAGE);

const conceptLink = (concept) => address.link({ tab: "concepts", concept: concept.id }, concept.name);
const conceptTable = (concepts) => pagedTable(concepts,
  (concept) => [conceptLink(concept), concept.id, count(concept.mentions), count(concept.total), percent(concept.confidence, 0)],
  ["concept", "id", "mentions", "with those below", "confidence"]);

function rejectable(concept, shown) {
  const said = h("span", { class: "decided", role: "status" });
  async function reject() {
    try {
      await request("/state", { action: "correct", word: concept.id, id: shown[4], sense: null });
      put(said, "Saved: no mention");
      await refreshUnlearned();
    } catch (error) {
      put(said, `Not saved: ${error.message}`);
    }
  }
  return h("div", { class: "rejectable" }, line(shown), h("button", { class: "plain", onclick: reject }, "No mention"), said);
}

async function conceptCard(run, concept) {
  const [definition, examples] = await loadDetails(concept.number);
  const children = concept.children.toSorted((a, b) => b.total - a.total);
  return [
    h("h3", {}, concept.name, " ", h("span", { class: "soft small" }, concept.id)),
    definition && h("p", {}, definition),
    note(`${amount(concept.mentions, "mention")}; ${count(concept.total)} with the concepts below it`),
    h("div", { class: "chips" }, address.link({ concept: "" }, "All concepts"), concept.parents.map((parent) => h("span", {}, "↑ ", conceptLink(run.concepts[parent])))),
    examples.length > 0 && h("div", { class: "lines" }, note("Some mentions, at random"), examples.map((shown) => (run.live ? rejectable(concept, shown) : line(shown)))),
    children.length > 0 && conceptTable(children),
  ];
}

function conceptBrowser(run) {
  const body = h("div", { id: "word" }), byId = new Map(run.concepts.map((concept) => [concept.id, concept]));
  const search = h("input", { id: "search", type: "search", placeholder: "Find a concept by its name or id", "aria-label": "Find a concept",
    oninput: () => (address.note({ find: search.value, concept: "" }), follow()) });
  let list, listedFor; // the list is kept while a concept is shown, so that Back finds it as it was left

  async function follow() {
    const { find = "", concept } = address.read();
    if (document.activeElement !== search) search.value = find;
    if (byId.has(concept)) {
      put(body, await conceptCard(run, byId.get(concept)));
      return;
    }
    if (listedFor !== find) {
      const found = find.trim() ? bestMatches(run.concepts, find, ({ name, id }) => [name, id]) : run.concepts.filter(({ mentions }) => mentions);
      list = found.length ? conceptTable(found) : note(find.trim() ? "No concept of that name is mentioned." : "No concept is mentioned.");
      listedFor = find;
    }
    put(body, list);
  }
  return { element: h("div", { class: "card" }, search, body), follow };
}

function hierarchy(concepts) {
  const ranked = concepts.toSorted((a, b) => b.total - a.total), holder = h("div", { class: "tree" });
  function node(concept) {
    const title = [conceptLink(concept), " ", h("span", { class: "soft" }, count(concept.total))];
    if (!concept.children.length) return h("div", { class: "leaf" }, title);
    const branch = h("details", { ontoggle: () => branch.children.length === 1 && branch.append(hierarchy(concept.children)) }, h("summary", {}, title));
    branch.open = ranked.length === 1;
    return branch;
  }
  function show(first) {
    const more = h("button", { class: "plain", onclick: () => (more.remove(), show(first + PAGE)) }, `More, of ${count(ranked.length)}`);
    fill(holder, {}, [ranked.slice(first, first + PAGE).map(node), first + PAGE < ranked.length && more]);
  }
  show(0);
  return holder;
}

function goldCards({ by_mention, by_document, ranges, calibration_error, false_mentions, missed_mentions }) {
  const measures = ([name, part]) => [name, percent(part.precision), percent(part.recall), percent(part.f1)];
  const commonest = (title, counts) => card(title, h("div", { class: "chips" }, Object.entries(counts).map(([written, times]) => h("span", {}, `${written} · ${count(times)}`))));
  return h("div", { class: "grid" },
    card("Scores", table(["", "precision", "recall", "F1"], [["by mention", by_mention], ["by document", by_document]].map(measures))),
    calibrationCard({ ranges, calibration_error }),
    commonest("Most often wrong", false_mentions), commonest("Most often missed", missed_mentions));
}

loadOverview().then((run) => {
  run.concepts = run.concepts.map(([id, name, mentions, total, confidence, parents], number) =>
    ({ id, name, mentions, total, confidence, parents, number, children: [] }));
  for (const concept of run.concepts) for (const parent of concept.parents) run.concepts[parent].children.push(concept);
  const mentioned = run.concepts.filter((concept) => concept.mentions), roots = run.concepts.filter((concept) => !concept.parents.length);
  const browser = conceptBrowser(run);
  const synonym = (row) => [row.synonym, conceptLink(row), count(row.mentions), percent(row.confidence, 0), row.accepted ? "accepted" : row.origin];
  const sections = [
    auditSection(run, "concept"),
    ["concepts", "Concepts", browser.element],
    roots.length < run.concepts.length && ["hierarchy", "Hierarchy", h("div", { class: "card" }, note("A count includes the concepts below, each mention once."), hierarchy(roots))],
    run.synonyms.length > 0 && ["synonyms", "New synonyms", h("div", { class: "card" },
      note("The corpus uses these for a concept, and the terminology does not list them. Accept them in review; ", h("code", {}, "export --format synonyms"),
        run.more_synonyms ? ` writes them, with ${count(run.more_synonyms)} more.` : " writes them."),
      pagedTable(run.synonyms, synonym, ["phrase", "concept", "mentions", "confidence", "found by"]))],
    run.gold && ["gold", "Gold", goldCards(run.gold)],
    growthSection(run, "Mentions", "Concepts"),
  ];
  const figures = [
    figure(count(mentioned.reduce((total, concept) => total + concept.mentions, 0)), "mentions"),
    figure(count(mentioned.length), `of ${amount(run.listed, "concept")} are mentioned`),
    run.gold && figure(percent(run.gold.f1), "F1 on gold"), run.audits.map(auditFigure),
  ];
  return showReport(run, { figures, sections, follow: browser.follow });
});
