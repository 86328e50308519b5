// While `review` serves the report: correct a line where it stands, and search a word's lines.
const QUOTED = 60;
let decisions = {};

function showDecision(element) {
  const id = element.dataset.id;
  put(element.querySelector(".decided"), id in decisions && `✓ ${decisions[id] ?? "none of these"}`);
}

// `shown` is the line as the report draws it. `word` has the word's name and its senses.
function correctable(shown, id, given, word) {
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
      document.querySelectorAll(".correctable").forEach(showDecision);
      close();
    } catch (error) {
      put(status, `Not saved: ${error.message}`);
    }
  }

  function toggle() {
    if (element.querySelector(".chooser")) return close();
    const status = h("p", { class: "warn", role: "alert" }), current = id in decisions ? decisions[id] : given;
    const choice = (sense, name, gloss) => h("button", { class: "plain", "aria-current": String(sense === current), onclick: once(() => save(sense, status)) },
      h("b", {}, name), gloss && h("span", { class: "soft" }, ` ${gloss}`));
    element.append(h("div", { class: "chooser", onkeydown: (event) => event.key === "Escape" && close() },
      h("div", {}, word.senses.map(([name, gloss]) => choice(name, name, gloss)), choice(null, "None of these")), status));
    opener.setAttribute("aria-expanded", "true");
    element.querySelector(".chooser [aria-current=true]")?.focus();
  }

  showDecision(fill(element, {}, [opener]));
  return element;
}

// A form that finds lines. `drawn` gives a line's element.
function lineSearch(word, drawn) {
  const asked = address.read(), results = h("div", { id: "found", class: "lines", "aria-live": "polite" });
  const text = h("input", { id: "holding", type: "search", placeholder: "that hold…", "aria-label": "Lines that hold", value: asked.holding });
  const sense = h("select", { id: "of-sense", "aria-label": "Of which sense" }, h("option", { value: "" }, "All lines"),
    word.senses.map(([name]) => h("option", { value: name, selected: name === asked.sense && "" }, name)));

  function quoted(item) {
    const [before, own, after] = sides(item);
    return item.lemma ? [[...before].slice(-QUOTED).join(""), own, [...after].slice(0, QUOTED).join("")] : [item.text, "", ""];
  }

  async function load(first) {
    try {
      const { total, items } = await request(`/lines?${new URLSearchParams({ word: word.name, sense: sense.value, text: text.value, first })}`);
      if (!first) put(results, note(`${amount(total, "line")}, the least confident first`));
      const more = h("button", { class: "plain", onclick: () => (more.remove(), load(first + items.length)) }, "More");
      fill(results, {}, [items.map((item) => drawn([...quoted(item), item.confidence, item.id], item.sense, !sense.value)), first + items.length < total && more]);
    } catch (error) {
      put(results, h("p", { class: "warn" }, error.message));
    }
  }

  const onsubmit = (event) => (event.preventDefault(), address.go({ tab: "words", word: word.name, lines: "1", sense: sense.value, holding: text.value }));
  if (asked.lines) load(0);
  return [h("form", { class: "finder", onsubmit }, sense, text, h("button", { class: "plain" }, "Find lines")), results, note("Choose any line to correct it.")];
}
