const LISTED = 200, FEW = 30;
const unpacked = new Map();

async function unpack(name) {
  const text = document.getElementById(`data-${name}`).textContent;
  if ("[{".includes(text[0])) return JSON.parse(text);
  const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
const data = (name) => unpacked.get(name) ?? unpacked.set(name, unpack(name)).get(name);

const flat = (text) => text.replace(/\s+/g, " ");
const line = ([before, word, after, aside]) => !word
  ? h("div", { class: "line whole" }, h("span", { dir: "auto" }, flat(before)), h("span", {}, aside?.toFixed(2)))
  : h("div", { class: "line" }, h("span", {}, flat(before)), h("mark", {}, word), h("span", {}, flat(after)), h("span", {}, aside?.toFixed(2)));
const lines = (title, own) => own.length > 0 && h("div", { class: "lines" }, note(title), own.map(line));

const weakSpot = (spot, word) => h("p", { class: "spot" },
  word && [word, ": "], h("span", { class: "warn" }, spot.problem),
  spot.precision != null && ` (estimated precision ${percent(spot.precision, 0)})`, `; ${spot.next_step}`);

function senseBlock([name, gloss, rows, seen, keywords, high, low], number, total, induced, { english, of_texts }) {
  const about = !induced ? gloss : english && (induced.nearest ? `Near WordNet's “${induced.nearest.definition}” (${induced.nearest.key})` : "New: near no WordNet sense");
  const kind = of_texts ? "texts" : "uses";
  const uses = !total ? "" : total < FEW ? `${seen} of ${total} ${kind} · ` : `${percent(seen / total, 0)} of ${kind} · `;
  const figures = `${uses}${rows ? count(rows) : "no"} row${rows === 1 ? "" : "s"}`;
  return h("div", { class: "sense" },
    h("div", { class: "title" }, h("span", { class: "dot", style: `background: ${colour(number)}` }), h("h3", {}, name),
      h("span", { class: `small ${rows ? "soft" : "warn"}` }, figures)),
    h("p", {}, about),
    induced?.substitutes.length > 0 && h("p", {}, `In its place: ${induced.substitutes.join(", ")}`),
    h("div", { class: "chips" }, (induced?.words ?? keywords).map((each) => h("span", {}, each))),
    lines("Most confident", high), lines("Least confident", low));
}

// The list of words beside the chosen one. `show` takes a word's name.
function wordBrowser(run) {
  const places = new Map(run.words.map((word, at) => [word[0], at])), frozen = new Map(run.frozen.map((each) => [each.word, each]));
  const weak = new Set(run.weak_spots.map((each) => each.word));
  const filters = {
    "All words": () => true,
    "With a weak spot": (word) => weak.has(word[0]),
    "With a sense that has no rows": (word) => word[3] > 0,
    "Frozen for drift": (word) => frozen.has(word[0]),
  };
  const search = h("input", { id: "search", type: "search", placeholder: "Find a word", "aria-label": "Find a word", oninput: list,
    onkeydown: (event) => event.key === "Enter" && listed.querySelector("button")?.click() });
  const filter = h("select", { "aria-label": "Which words", onchange: list }, Object.keys(filters).map((each) => h("option", {}, each)));
  const listed = h("div", { id: "list" }), shown = h("div", { id: "word", class: "card" }, note("No word has been seen yet."));
  let current;

  function list() {
    const wanted = search.value.trim().toLowerCase().replaceAll(" ", "_");
    const rank = ([name]) => (name.replace(/\.[nvar]$/, "") === wanted ? 0 : name.startsWith(wanted) ? 1 : 2);
    const found = run.words.filter((word) => word[0].includes(wanted) && filters[filter.value](word)).sort((a, b) => rank(a) - rank(b));
    put(listed,
      found.slice(0, LISTED).map(([name, rows]) =>
        h("button", { "aria-current": String(name === current), value: name, onclick: () => show(name) }, name, h("span", { class: "soft small" }, count(rows)))),
      found.length > LISTED && note(`and ${count(found.length - LISTED)} more`), !found.length && note("No such word."));
  }

  async function show(name) {
    if (!places.has(name)) return;
    current = name;
    for (const button of listed.querySelectorAll("button")) button.setAttribute("aria-current", button.value === name);
    const senses = (await data(String(Math.floor(places.get(name) / run.part))))[places.get(name) % run.part];
    if (current !== name) return;
    const total = senses.reduce((sum, each) => sum + each[3], 0), drift = frozen.get(name);
    const induced = run.induced.find((each) => each.lemma + (each.pos && `.${each.pos}`) === name);
    const cells = run.gold?.confusion.filter((each) => each.word === name) ?? [];
    const order = senses.map((_, at) => at).sort((a, b) => senses[b][3] - senses[a][3] || senses[b][2] - senses[a][2]);
    put(shown, !run.of_texts && h("h3", {}, name),
      drift && h("p", { class: "warn" }, `Frozen for drift in round ${drift.round}: ${drift.why}`),
      !run.of_texts && run.weak_spots.filter((each) => each.word === name).map((each) => weakSpot(each)),
      total > 0 && h("div", { class: "shares" }, order.map((at) => senses[at][3] > 0 && h("div", { title: senses[at][0], style: `flex: ${senses[at][3]}; background: ${colour(at)}` }))),
      induced && clusterMap(induced), cells.length > 0 && !(run.of_texts && senses.length > FEW) && confusionMatrix(cells),
      order.map((at) => senseBlock(senses[at], at, total, induced?.senses[at], run)));
  }

  list();
  const element = h("div", { class: "browser" }, h("div", { class: "card" }, search, filter, listed), shown);
  return { element, card: shown, show, link: (name, more = "") => h("a", { href: "#words", onclick: () => show(name) }, name + more) };
}
