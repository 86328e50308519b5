// Answering a question of `review` where a text has any number of classes: tick them, and accept. See review.js for the interface.
const LEAST_PROBABILITY_SHOWN = 0.05;
let ticked = new Set();
let onTop = new Set(); // the classes that lead the list. One that is unticked stays, so that the number keys keep their meaning

function drawTicks() {
  list.querySelectorAll(".choice").forEach((row, number) => row.setAttribute("aria-checked", ticked.has(choices[number].sense)));
  put(answering.summary, h("span", { class: "soft small" }, "Ticked:"), ticked.size ? [...ticked].map((name) => h("b", {}, name)) : h("span", { class: "soft small" }, "no class"));
}

function tick(number) {
  const name = choices[number]?.sense;
  if (name === undefined) return;
  if (!ticked.delete(name)) ticked.add(name);
  if (finder.value) {
    onTop.add(name);
    finder.value = "";
    narrow();
  }
  mark(choices.findIndex(({ sense }) => sense === name));
  drawTicks();
}

const answering = {
  question: "Tick all the classes of this text.",
  none: "No class",
  hint: "Type / and a name; Enter ticks it",
  keys: { " ": () => tick(chosen) },
  summary: h("div", { id: "ticked", class: "chips", "aria-live": "polite" }),
  begin() {
    // An answer that is taken back keeps its ticks, since it mostly needs only one more or one less.
    const undone = view.undone?.item.id === view.item?.id && view.undone?.sense;
    ticked = new Set(classesIn(undone || view.item?.sense).filter((name) => view.choices.some(({ sense }) => sense === name)));
    onTop = new Set([...classesIn(view.item?.sense), ...ticked]);
    put(list);
    drawTicks();
  },
  ordered: () => view.choices.toSorted((a, b) => onTop.has(b.sense) - onTop.has(a.sense)),
  firstMarked: () => -1,
  attributes: (number) => ({ role: "checkbox", "aria-checked": String(ticked.has(choices[number].sense)), onclick: () => tick(number) }),
  remark({ sense, probability }) {
    const likely = probability >= LEAST_PROBABILITY_SHOWN && `${percent(probability, 0)} likely`;
    return [classesIn(view.item.sense).includes(sense) && "the model's choice", likely].filter(Boolean).join(", ");
  },
  pick: tick,
  accept: () => decide(cellOf(ticked)),
  enter: () => (finder.value.trim() ? tick(chosen) : answering.accept()),
};
