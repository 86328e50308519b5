// The report of a terminology's run. Only a page of concepts is drawn at a time, so it stays quick with any number.
const PAGE = 50;

function paged(items, draw, headers) {
  const holder = h("div");
  const show = (shown) => put(holder, table(headers, items.slice(0, shown).map(draw)),
    shown < items.length && h("button", { class: "plain", onclick: () => show(shown + 4 * PAGE) }, `More, of ${count(items.length)}`));
  show(PAGE);
  return holder;
}

const conceptLink = (concept) => address.link({ tab: "concepts", concept: concept.id }, concept.name);
const conceptTable = (concepts) => paged(concepts,
  (concept) => [conceptLink(concept), concept.id, count(concept.mentions), count(concept.total), percent(concept.confidence, 0)],
  ["concept", "id", "mentions", "with those below", "confidence"]);

function rejectable(concept, shown) {
  const said = h("span", { class: "decided", role: "status" });
  async function reject() {
    try {
      await request("/state", { action: "correct", word: concept.id, id: shown[4], sense: null });
      put(said, "Saved: no mention");
    } catch (error) {
      put(said, `Not saved: ${error.message}`);
    }
  }
  return h("div", { class: "rejectable" }, line(shown), h("button", { class: "plain", onclick: reject }, "No mention"), said);
}

async function conceptCard(run, concept) {
  const [definition, examples] = (await data(String(Math.floor(concept.number / run.part))))[concept.number % run.part];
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
  async function follow() {
    const asked = address.read(), wanted = (asked.find ?? "").trim().toLowerCase();
    if (document.activeElement !== search) search.value = asked.find ?? "";
    if (byId.has(asked.concept)) return put(body, await conceptCard(run, byId.get(asked.concept)));
    const found = run.concepts.filter((concept) => (wanted ? concept.text.includes(wanted) : concept.mentions));
    put(body, found.length ? conceptTable(found) : note(wanted ? "No concept of that name is mentioned." : "No concept is mentioned."));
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
    ranges.length > 0 && fill(calibration(ranges), {}, [note(`Calibration error ${calibration_error.toFixed(3)}.`)]),
    commonest("Most often wrong", false_mentions), commonest("Most often missed", missed_mentions));
}

data("overview").then((run) => {
  run.concepts = run.concepts.map(([id, name, mentions, total, confidence, parents], number) =>
    ({ id, name, mentions, total, confidence, parents, number, children: [], text: `${name} ${id}`.toLowerCase() }));
  for (const concept of run.concepts) for (const parent of concept.parents) run.concepts[parent].children.push(concept);
  const mentioned = run.concepts.filter((concept) => concept.mentions), roots = run.concepts.filter((concept) => !concept.parents.length);
  const browser = conceptBrowser(run), audited = run.audits.filter((audit) => audit.senses.length);
  const synonym = (row) => [row.synonym, conceptLink(row), count(row.mentions), percent(row.confidence, 0), row.accepted ? "accepted" : row.origin];
  const sections = [
    audited.length > 0 && ["audits", "Audits", audited.map((audit) => auditCard(audit, "concept"))],
    ["concepts", "Concepts", browser.element],
    roots.length < run.concepts.length && ["hierarchy", "Hierarchy", h("div", { class: "card" }, note("A count includes the concepts below, each mention once."), hierarchy(roots))],
    run.synonyms.length > 0 && ["synonyms", "New synonyms", h("div", { class: "card" },
      note("The corpus uses these for a concept, and the terminology does not list them. Accept them in review; ", h("code", {}, "export --format synonyms"),
        run.more_synonyms ? ` writes them, with ${count(run.more_synonyms)} more.` : " writes them."),
      paged(run.synonyms, synonym, ["phrase", "concept", "mentions", "confidence", "found by"]))],
    run.gold && ["gold", "Gold", goldCards(run.gold)],
    run.rounds.length > 1 && ["growth", "Growth", h("div", { class: "grid" }, byRound("Mentions", run.rounds, "rows"), byRound("Concepts", run.rounds, "senses"), byRound("Mean confidence", run.rounds, "confidence", true))],
  ].filter(Boolean);
  document.title = `${run.name} · sensegrow`;
  document.body.append(
    h("header", {}, h("div", {}, h("b", {}, "sensegrow"), sections.map(([tab, title]) => address.link({ tab }, title)),
      run.live && [h("a", { href: withToken("/") }, "Questions"), growButton(() => location.reload())])),
    h("main", {}, h("h1", {}, run.name), h("p", { class: "soft" }, `${run.about} · the labels are machine-made`),
      h("div", { class: "grid figures" }, figure(count(mentioned.reduce((total, concept) => total + concept.mentions, 0)), "mentions"),
        figure(count(mentioned.length), `of ${amount(run.listed, "concept")} are mentioned`), run.gold && figure(percent(run.gold.f1), "F1 on gold"), run.audits.map(auditFigure)),
      sections.map(([id, title, content]) => h("section", { id }, h("h2", {}, title), content))));

  async function follow() {
    await browser.follow();
    const { tab } = address.read();
    if (sections.some(([id]) => id === tab)) document.getElementById(tab).scrollIntoView();
  }
  addEventListener("hashchange", follow);
  follow();
});
