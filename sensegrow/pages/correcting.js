// While `review` serves the report: correct a line where it stands, and search a word's lines.
const QUOTED = 60;
const CHOICES_WITHOUT_FINDER = 9, CHOICES_LISTED = 50;
let decisions = {};

async function loadDecisions() {
  decisions = await request("/decisions");
  addEventListener("unlearned", () => document.querySelectorAll(".correctable").forEach(showDecision));
}

function showDecision(element) {
  const id = element.dataset.id;
  put(element.querySelector(".decided"), id in decisions && [`✓ ${labelText(decisions[id])}`, unlearned.has(id) && h("span", { class: "soft" }, " · not yet learned")]);
}

// The elements of the first choices, each [name, gloss], that match what is typed. `drawn` gives a choice's element.
function matchingChoices(choices, typed, drawn) {
  const found = bestMatches(choices, typed, ([name]) => [name], ([, gloss]) => gloss);
  return [found.slice(0, CHOICES_LISTED).map(drawn), found.length > CHOICES_LISTED && note(`and ${count(found.length - CHOICES_LISTED)} more`), !found.length && note("Nothing matches.")];
}

// `shown` is the line as the report draws it, with the sense `given`. `word` has the word's name and its senses.
function correctable(shown, id, given, word, rival) {
  const element = h("div", { class: "correctable", "data-id": id });
  const opener = h("button", { class: "opener", "aria-expanded": "false", title: "Correct this line", onclick: once(toggle) }, shown, h("span", { class: "decided small" }));

  function close() {
    element.querySelector(".chooser")?.remove();
    opener.setAttribute("aria-expanded", "false");
    opener.focus({ preventScroll: true });
  }

  async function save(sense, status) {
    try {
      await request("/state", { action: "correct", word: word.name, id, sense });
      decisions[id] = sense;
      close();
      await refreshUnlearned();
    } catch (error) {
      put(status, `Not saved: ${error.message}`);
    }
  }

  function toggle() {
    if (element.querySelector(".chooser")) return close();
    const status = h("p", { class: "warn", role: "alert" });
    const current = id in decisions ? decisions[id] : given;
    element.append(h("div", { class: "chooser", onkeydown: (event) => event.key === "Escape" && close() },
      chooser(word.senses, current, rival, (sense) => save(sense, status)), status));
    opener.setAttribute("aria-expanded", "true");
    element.querySelector(".chooser :is(input, [aria-current=true], [role=checkbox])")?.focus();
    element.scrollIntoView({ block: "nearest" });
  }

  showDecision(fill(element, {}, [opener]));
  return element;
}

// A form that finds lines. `drawn` gives a line's element. With `sense`, the form offers no choice of senses,
// and searches only the lines of that one, or all if it is "".
function lineSearch(word, drawn, { noun = "line", sense: onlySense } = {}) {
  const asked = address.read(), results = h("div", { id: "found", class: "lines", "aria-live": "polite" });
  const text = h("input", { id: "holding", type: "search", placeholder: "that hold…", "aria-label": `Find the ${noun}s that hold`, value: asked.holding });
  const senses = onlySense == null && h("select", { id: "of-sense", "aria-label": "Of which sense" }, h("option", { value: "" }, "All lines"),
    word.senses.map(([name]) => h("option", { value: name, selected: name === asked.sense && "" }, name)));
  if (!senses) text.placeholder = "A word, or nothing for all";

  function quoted(item) {
    const [before, own, after] = sides(item);
    return item.lemma ? [[...before].slice(-QUOTED).join(""), own, [...after].slice(0, QUOTED).join("")] : [item.text, "", ""];
  }

  async function load(first) {
    const sense = onlySense ?? senses.value;
    try {
      const { total, items } = await request(`/lines?${new URLSearchParams({ word: word.name, sense, text: text.value, first })}`);
      if (!first) put(results, note(`${amount(total, noun)}, the least confident first`));
      const more = h("button", { class: "plain more", onclick: () => (more.remove(), load(first + items.length)) }, "More");
      fill(results, {}, [items.map((item) => drawn([...quoted(item), item.confidence, item.id], item.sense, !sense)), first + items.length < total && more]);
    } catch (error) {
      put(results, h("p", { class: "warn" }, error.message));
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    address.note({ lines: "1", sense: senses.value, holding: text.value, ...(senses && { word: word.name }) });
    load(0);
  }
  if (asked.lines) load(0);
  return [h("form", { class: senses ? "finder" : "finder two", onsubmit }, senses, text, h("button", { class: "plain" }, `Find ${noun}s`)), results];
}
