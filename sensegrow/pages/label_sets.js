// What the pages of `review` say and offer where a text has any number of classes. one_label.js has the same names.
const stated = (cell) => `has ${labelText(cell)}`;

function changesCard({ added, dropped, texts, classes, examples }) {
  if (!texts) return h("p", {}, "No label changed.");
  function example([text, before, after]) {
    const only = (own, other, sign) => classesIn(own).filter((name) => !classesIn(other).includes(name)).map((name) => `${sign} ${name}`);
    const difference = [...only(after, before, "+"), ...only(before, after, "−")].join(", ");
    return h("div", { class: "lines" }, note(h("b", {}, difference), ` · now ${labelText(after)}`), h("p", { class: "small", dir: "auto" }, text));
  }
  return [
    h("p", {}, `The classes of ${amount(texts, "text")} changed: ${amount(added, "row")} added, ${count(dropped)} dropped.`),
    changesTable(["", "added", "dropped"], classes), examples.map(example),
  ];
}

// The classes to tick, as [name, description]. Those of the cell `current` are ticked and first, and `choose` gets the whole new cell.
function chooser(classes, current, rival, choose) {
  const ticked = new Set(classesIn(current).filter((name) => classes.some(([own]) => own === name)));
  const onTop = new Set([...ticked, rival]);
  const summary = h("span", { class: "small", "aria-live": "polite" });
  const save = () => choose(cellOf(ticked));
  const drawSummary = () => put(summary, labelText(cellOf(ticked)));

  function tick(name, row) {
    if (!ticked.delete(name)) ticked.add(name);
    row.setAttribute("aria-checked", ticked.has(name));
    drawSummary();
    if (!finder.value) return;
    onTop.add(name);
    finder.value = "";
    narrow();
    if (document.activeElement !== finder) list.firstChild.focus({ preventScroll: true });
  }

  const row = ([name, description]) => h("button", { class: "plain", role: "checkbox", "aria-checked": String(ticked.has(name)), onclick: (event) => tick(name, event.currentTarget) },
    h("b", {}, name), saysMore(description, name) && h("span", { class: "soft" }, ` ${description}`));
  function narrow() {
    const ordered = classes.toSorted(([a], [b]) => onTop.has(b) - onTop.has(a));
    put(list, matchingChoices(ordered, finder.value, row));
    list.scrollTop = 0;
  }
  function onkeydown(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (finder.value.trim()) list.querySelector("button")?.click();
    else if (!event.repeat) save();
  }
  const list = h("div", { onkeydown });
  const finder = h("input", { type: "search", placeholder: "Find a class; Enter ticks it", "aria-label": "Narrow the choices", oninput: narrow, onkeydown });
  narrow();
  drawSummary();
  return [classes.length > CHOICES_WITHOUT_FINDER && finder, list,
    h("p", { class: "saving" }, h("button", { class: "plain main", onclick: once(save) }, "Save"), summary)];
}
