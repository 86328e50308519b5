// The list of a report's words, and the card of the chosen one.
const LISTED = 200, FEW = 30;

function senseBlock([name, gloss, rows, seen, keywords, high, low], number, total, induced, { english }, drawn) {
  const about = !induced ? gloss : english && (induced.nearest ? `Near WordNet's “${induced.nearest.definition}” (${induced.nearest.key})` : "New: near no WordNet sense");
  const uses = !total ? "" : total < FEW ? `${seen} of ${amount(total, "use")} · ` : `${percent(seen / total, 0)} of uses · `;
  const figures = `${uses}${rows ? count(rows) : "no"} row${rows === 1 ? "" : "s"}`;
  return h("div", { class: "sense" },
    h("div", { class: "title" }, h("span", { class: "dot", style: `background: ${colour(number)}` }), h("h3", {}, name),
      h("span", { class: `small ${rows ? "soft" : "warn"}` }, figures)),
    h("p", {}, about),
    induced?.substitutes.length > 0 && h("p", {}, `In its place: ${induced.substitutes.join(", ")}`),
    chips(induced?.words ?? keywords),
    lines("Most confident", high, name, drawn), lines("Least confident", low, name, drawn));
}

// `glosses` has each sense's definition by its name, and `uses` is how many uses of the word were read.
function confusedBlock(pairs, glosses, uses, drawn) {
  const gloss = (name) => glosses.get(name) && h("p", { class: "small gloss" }, h("b", {}, name), ` ${glosses.get(name)}`);
  function pairBlock({ sense, rival, count: times, by_gold, lines: own }) {
    const title = by_gold ? `${rival} was taken for ${sense} ${amount(times, "time")} in the gold`
      : `${sense}, but nearly ${rival}: ${count(times)} of the ${amount(uses, "use")} read`;
    return h("div", { class: "lines" }, note(title), gloss(sense), gloss(rival), own.map((each) => drawn(each, sense)));
  }
  return pairs.length > 0 && h("div", { class: "confused" }, h("h3", {}, "Most confused"), pairs.map(pairBlock));
}

const unlistedBlock = (own, found, drawn) => own.length > 0 && h("div", { class: "confused unlisted" },
  h("h3", {}, `${found ? `About ${percent(found.no_fit / found.occurrences, 0)} fit` : "A few fit"} no sense`),
  found && chips(found.keywords),
  lines("They get no rows. If they matter, add a sense for them.", own, null, drawn));

const accuracyOf = ({ accuracy, gold }) => accuracy != null && (gold ? `${percent(accuracy, 0)} right on ${count(gold)} gold` : `about ${percent(accuracy, 0)} right, by its own estimate`);

// The list of words, from worst to best, beside the chosen one. `follow` makes both show what the address says.
function wordBrowser(run) {
  const places = new Map(run.words.map((word, at) => [word.name, at])), frozen = new Map(run.frozen.map((each) => [each.word, each]));
  const weak = new Set(run.weak_spots.map((each) => each.word));
  const isInduced = run.induced.length > 0;
  const filters = {
    "": ["All words", () => true],
    weak: ["With a weak spot", (word) => weak.has(word.name)],
    empty: ["With a sense that has no rows", (word) => word.empty > 0],
    frozen: ["Frozen for drift", (word) => frozen.has(word.name)],
  };
  const opening = (word) => ({ tab: "words", word, lines: "", sense: "", holding: "" });
  const search = h("input", { id: "search", type: "search", placeholder: "Find a word", "aria-label": "Find a word",
    oninput: () => (address.note({ q: search.value }), list()),
    onkeydown: (event) => event.key === "Enter" && listed.querySelector("button")?.click() });
  const filter = h("select", { "aria-label": "Which words", onchange: () => (address.note({ only: filter.value }), list()) },
    Object.entries(filters).map(([value, [name]]) => h("option", { value }, name)));
  const listed = h("div", { id: "list" }), shown = h("div", { id: "word", class: "card" }, note("No word has been seen yet."));
  let current, listedFor;

  function list() {
    const wanted = searchable(search.value);
    const namesOf = ({ name }) => [name, name.replace(/\.[nvar]$/, "")];
    const candidates = run.words.filter(filters[filter.value][1]);
    const byName = bestMatches(candidates, wanted, namesOf);
    const exact = byName.filter((word) => namesOf(word).map(searchable).includes(wanted));
    const inflected = candidates.filter(({ forms }) => forms.includes(wanted.replaceAll(" ", "_")));
    const found = [...new Set([...exact, ...inflected, ...byName])];
    listedFor = `${filter.value} ${search.value}`;
    put(listed,
      found.slice(0, LISTED).map((word) =>
        h("button", { "aria-current": String(word.name === current), value: word.name, title: accuracyOf(word), onclick: () => address.go(opening(word.name)) },
          word.name, h("span", { class: "soft small" }, word.accuracy == null ? (isInduced ? amount(word.senses, "cluster") : "–") : `${word.gold ? "" : "≈ "}${percent(word.accuracy, 0)}`))),
      found.length > LISTED && note(`and ${count(found.length - LISTED)} more`), !found.length && note("No such word."));
  }

  async function show(name) {
    current = name;
    for (const button of listed.querySelectorAll("button")) button.setAttribute("aria-current", button.value === name);
    if (!places.has(name)) return name && put(shown, note(`This report has no word “${name}”.`));
    const [senses, confused, unlisted] = await loadDetails(places.get(name));
    if (current !== name) return;
    const total = senses.reduce((sum, each) => sum + each[3], 0), drift = frozen.get(name), word = { name, senses };
    const induced = run.induced.find((each) => each.lemma + (each.pos && `.${each.pos}`) === name);
    const cells = run.gold?.confusion.filter((each) => each.word === name) ?? [];
    const order = senses.map((_, at) => at).sort((a, b) => senses[b][3] - senses[a][3] || senses[b][2] - senses[a][2]);
    const named = (own, sense) => [h("span", { class: "soft small" }, sense), line(own)];
    const drawn = (own, sense, withName) => (run.live && own[4] ? correctable(withName ? named(own, sense) : line(own), own[4], sense, word) : line(own));
    put(shown, h("h3", {}, name), note(accuracyOf(run.words[places.get(name)])),
      drift && h("p", { class: "warn" }, `Frozen for drift in round ${drift.round}: ${drift.why}`),
      run.weak_spots.filter((each) => each.word === name).map((each) => weakSpot(each)),
      total > 0 && h("div", { class: "shares" }, order.map((at) => senses[at][3] > 0 && h("div", { title: senses[at][0], style: `flex: ${senses[at][3]}; background: ${colour(at)}` }))),
      run.live && [lineSearch(word, drawn), note("Choose any line to correct it.")],
      induced && clusterMap(induced), cells.length > 0 && confusionMatrix(cells),
      unlistedBlock(unlisted, run.withheld.find((each) => each.word === name), drawn),
      confusedBlock(confused, new Map(senses.map(([sense, gloss]) => [sense, gloss])), total, drawn),
      order.map((at) => senseBlock(senses[at], at, total, induced?.senses[at], run, drawn)));
  }

  async function follow({ q = "", only = "", word }) {
    [search.value, filter.value] = [q, Object.hasOwn(filters, only) ? only : ""];
    if (listedFor !== `${filter.value} ${q}`) list();
    await show(word ?? run.words[0]?.name);
  }

  const element = h("div", { class: "browser" }, h("div", { class: "card" }, search, !isInduced && [filter, note("From worst to best; ≈ is an estimate.")], listed), shown);
  return { element, card: shown, follow, link: (name, more = "") => (places.has(name) ? address.link(opening(name), name + more) : h("span", {}, name + more)) };
}
