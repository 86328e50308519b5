const LISTED = 200, FEW = 30;
const unpacked = new Map();

async function unpack(name) {
  const text = document.getElementById(`data-${name}`).textContent;
  if ("[{".includes(text[0])) return JSON.parse(text);
  const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
const data = (name) => unpacked.get(name) ?? unpacked.set(name, unpack(name)).get(name);

const line = ([before, word, after, aside]) => !word
  ? h("span", { class: "line whole" }, h("span", { dir: "auto" }, flat(before)), h("span", {}, aside?.toFixed(2)))
  : h("span", { class: "line" }, h("span", {}, flat(before)), h("mark", {}, word), h("span", {}, flat(after)), h("span", {}, aside?.toFixed(2)));
const lines = (title, own, sense, drawn) => own.length > 0 && h("div", { class: "lines" }, note(title), own.map((each) => drawn(each, sense)));

const weakSpot = (spot, word) => h("p", { class: "spot" },
  word && [word, ": "], h("span", { class: "warn" }, spot.problem),
  spot.precision != null && ` (estimated precision ${percent(spot.precision, 0)})`, `; ${spot.next_step}`);

function senseBlock([name, gloss, rows, seen, keywords, high, low], number, total, induced, { english, of_texts }, drawn) {
  const about = !induced ? gloss : english && (induced.nearest ? `Near WordNet's “${induced.nearest.definition}” (${induced.nearest.key})` : "New: near no WordNet sense");
  const kind = of_texts ? "text" : "use";
  const uses = !total ? "" : total < FEW ? `${seen} of ${amount(total, kind)} · ` : `${percent(seen / total, 0)} of ${kind}s · `;
  const figures = `${uses}${rows ? count(rows) : "no"} row${rows === 1 ? "" : "s"}`;
  return h("div", { class: "sense" },
    h("div", { class: "title" }, h("span", { class: "dot", style: `background: ${colour(number)}` }), h("h3", {}, name),
      h("span", { class: `small ${rows ? "soft" : "warn"}` }, figures)),
    h("p", {}, about),
    induced?.substitutes.length > 0 && h("p", {}, `In its place: ${induced.substitutes.join(", ")}`),
    h("div", { class: "chips" }, (induced?.words ?? keywords).map((each) => h("span", {}, each))),
    lines("Most confident", high, name, drawn), lines("Least confident", low, name, drawn));
}

const confusedBlock = (pairs, drawn) => pairs.length > 0 && h("div", { class: "confused" }, h("h3", {}, "Most confused"),
  pairs.map(({ sense, rival, count: times, by_gold, lines: own }) =>
    lines(by_gold ? `${rival} was taken for ${sense} ${amount(times, "time")} in the gold` : `${sense}, but nearly ${rival}: ${amount(times, "doubtful use")}`, own, sense, drawn)));

const unlistedBlock = (own, found, { of_texts }, drawn) => own.length > 0 && h("div", { class: "confused unlisted" },
  h("h3", {}, `${found ? `About ${percent(found.no_fit / found.occurrences, 0)} fit` : "A few fit"} no ${of_texts ? "class" : "sense"}`),
  found && h("div", { class: "chips" }, found.keywords.map((each) => h("span", {}, each))),
  lines(`They get no rows. If they matter, add a ${of_texts ? "class" : "sense"} for them.`, own, null, drawn));

const accuracyOf = ({ accuracy, gold }) => accuracy != null && (gold ? `${percent(accuracy, 0)} right on ${count(gold)} gold` : `about ${percent(accuracy, 0)} right, by its own estimate`);

// The list of words, from worst to best, beside the chosen one. `follow` makes both show what the address says.
function wordBrowser(run) {
  const places = new Map(run.words.map((word, at) => [word.name, at])), frozen = new Map(run.frozen.map((each) => [each.word, each]));
  const weak = new Set(run.weak_spots.map((each) => each.word));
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
    const wanted = search.value.trim().toLowerCase().replaceAll(" ", "_");
    const rank = ({ name, forms }) => !wanted ? 0
      : [name.replace(/\.[nvar]$/, "") === wanted, forms.includes(wanted), name.startsWith(wanted), name.includes(wanted)].indexOf(true);
    const found = run.words.filter((word) => rank(word) >= 0 && filters[filter.value][1](word)).sort((a, b) => rank(a) - rank(b));
    listedFor = `${filter.value} ${search.value}`;
    put(listed,
      found.slice(0, LISTED).map((word) =>
        h("button", { "aria-current": String(word.name === current), value: word.name, title: accuracyOf(word), onclick: () => address.go(opening(word.name)) },
          word.name, h("span", { class: "soft small" }, word.accuracy == null ? "–" : `${word.gold ? "" : "≈ "}${percent(word.accuracy, 0)}`))),
      found.length > LISTED && note(`and ${count(found.length - LISTED)} more`), !found.length && note("No such word."));
  }

  async function show(name) {
    current = name;
    for (const button of listed.querySelectorAll("button")) button.setAttribute("aria-current", button.value === name);
    if (!places.has(name)) return name && put(shown, note(`This report has no word “${name}”.`));
    const [senses, confused, unlisted] = (await data(String(Math.floor(places.get(name) / run.part))))[places.get(name) % run.part];
    if (current !== name) return;
    const total = senses.reduce((sum, each) => sum + each[3], 0), drift = frozen.get(name), word = { name, senses };
    const induced = run.induced.find((each) => each.lemma + (each.pos && `.${each.pos}`) === name);
    const cells = run.gold?.confusion.filter((each) => each.word === name) ?? [];
    const order = senses.map((_, at) => at).sort((a, b) => senses[b][3] - senses[a][3] || senses[b][2] - senses[a][2]);
    const named = (own, sense) => [h("span", { class: "soft small" }, sense), line(own)];
    const drawn = (own, sense, withName) => (run.live && own[4] ? correctable(withName ? named(own, sense) : line(own), own[4], sense, word) : line(own));
    const hadFocus = shown.contains(document.activeElement);
    put(shown, !run.of_texts && [h("h3", {}, name), !induced && note(accuracyOf(run.words[places.get(name)]))],
      drift && h("p", { class: "warn" }, `Frozen for drift in round ${drift.round}: ${drift.why}`),
      !run.of_texts && run.weak_spots.filter((each) => each.word === name).map((each) => weakSpot(each)),
      total > 0 && h("div", { class: "shares" }, order.map((at) => senses[at][3] > 0 && h("div", { title: senses[at][0], style: `flex: ${senses[at][3]}; background: ${colour(at)}` }))),
      run.live && lineSearch(word, drawn),
      induced && clusterMap(induced), cells.length > 0 && !(run.of_texts && senses.length > FEW) && confusionMatrix(cells),
      unlistedBlock(unlisted, run.withheld.find((each) => each.word === name), run, drawn),
      confusedBlock(confused, drawn), order.map((at) => senseBlock(senses[at], at, total, induced?.senses[at], run, drawn)));
    if (hadFocus) shown.querySelector("#holding")?.focus({ preventScroll: true });
  }

  async function follow({ q = "", only = "", word }) {
    [search.value, filter.value] = [q, Object.hasOwn(filters, only) ? only : ""];
    if (listedFor !== `${filter.value} ${q}`) list();
    await show(word ?? run.words[0]?.name);
  }

  const element = h("div", { class: "browser" }, h("div", { class: "card" }, search, filter, note("From worst to best; ≈ is an estimate."), listed), shown);
  return { element, card: shown, follow, link: (name, more = "") => (places.has(name) ? address.link(opening(name), name + more) : h("span", {}, name + more)) };
}
