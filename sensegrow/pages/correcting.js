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
  put(element.querySelector(".decided"), id in decisions && [`✓ ${decisions[id] ?? "none of these"}`, unlearned.has(id) && h("span", { class: "soft" }, " · not yet learned")]);
}

// The senses to choose from, as [name, gloss]. Many get a finder, and start with the `likely` ones.
function chooser(senses, current, likely, choose) {
  const isLong = senses.length > CHOICES_WITHOUT_FINDER;
  const ordered = isLong ? [...new Set([...likely.flatMap((sense) => senses.filter(([name]) => name === sense)), ...senses])] : senses;
  const choice = (sense, name, gloss) => h("button", { class: "plain", "aria-current": String(sense === current), onclick: once(() => choose(sense)) },
    h("b", {}, name), saysMore(gloss, name) && h("span", { class: "soft" }, ` ${gloss}`));
  const list = h("div");
  const finder = h("input", { type: "search", placeholder: "Find by name or meaning", "aria-label": "Narrow the choices", oninput: narrow,
    onkeydown: (event) => event.key === "Enter" && finder.value.trim() && (event.preventDefault(), list.querySelector("button")?.click()) });
  function narrow() {
    const found = bestMatches(ordered, finder.value, ([name]) => [name], ([, gloss]) => gloss);
    put(list, found.slice(0, CHOICES_LISTED).map(([name, gloss]) => choice(name, name, gloss)),
      found.length > CHOICES_LISTED && note(`and ${count(found.length - CHOICES_LISTED)} more`), !found.length && note("Nothing matches."));
  }
  narrow();
  return [isLong && finder, list, choice(null, "None of these")];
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
      chooser(word.senses, current, [current, rival], (sense) => save(sense, status)), status));
    opener.setAttribute("aria-expanded", "true");
    element.querySelector(".chooser input, .chooser [aria-current=true]")?.focus();
  }

  showDecision(fill(element, {}, [opener]));
  return element;
}

// A form that finds lines. `drawn` gives a line's element. With `sense`, only the lines of that one are searched.
function lineSearch(word, drawn, { noun = "line", sense: onlySense } = {}) {
  const asked = address.read(), results = h("div", { id: "found", class: "lines", "aria-live": "polite" });
  const text = h("input", { id: "holding", type: "search", placeholder: "that hold…", "aria-label": `Find the ${noun}s that hold`, value: asked.holding });
  const senses = !onlySense && h("select", { id: "of-sense", "aria-label": "Of which sense" }, h("option", { value: "" }, "All lines"),
    word.senses.map(([name]) => h("option", { value: name, selected: name === asked.sense && "" }, name)));
  if (onlySense) text.placeholder = "A word, or nothing for all";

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
