// What the pages of `review` say and offer where an item has one label. label_sets.js has the same names.
const labelText = (sense) => sense ?? "none of these";
const stated = (sense) => `is ${labelText(sense)}`;

function changesCard({ added, dropped, relabelled, words, examples }) {
  if (!added && !dropped && !relabelled) return h("p", {}, "No label changed.");
  return [
    h("p", {}, `${amount(added, "row")} added, ${count(dropped)} dropped, ${count(relabelled)} relabelled.`),
    changesTable(["", "added", "dropped", "relabelled"], words),
    examples.map(([item, was]) => h("div", { class: "lines" }, note(`${was} → ${item.sense}`), h("p", { class: "small", dir: "auto" }, item.lemma ? marked(item) : item.text))),
  ];
}

// The senses to choose from, as [name, gloss]. Many get a finder, and start with the `current` one and its `rival`.
function chooser(senses, current, rival, choose) {
  const isLong = senses.length > CHOICES_WITHOUT_FINDER;
  const ordered = isLong ? [...new Set([...[current, rival].flatMap((sense) => senses.filter(([name]) => name === sense)), ...senses])] : senses;
  const choice = (sense, name, gloss) => h("button", { class: "plain", "aria-current": String(sense === current), onclick: once(() => choose(sense)) },
    h("b", {}, name), saysMore(gloss, name) && h("span", { class: "soft" }, ` ${gloss}`));
  const list = h("div");
  const finder = h("input", { type: "search", placeholder: "Find by name or meaning", "aria-label": "Narrow the choices", oninput: narrow,
    onkeydown: (event) => event.key === "Enter" && finder.value.trim() && (event.preventDefault(), list.querySelector("button")?.click()) });
  function narrow() {
    put(list, matchingChoices(ordered, finder.value, ([name, gloss]) => choice(name, name, gloss)));
  }
  narrow();
  return [isLong && finder, list, choice(null, "None of these")];
}
