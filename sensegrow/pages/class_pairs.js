// The pairs of classes that the model confuses. `report` is what `classReport` returns.
const PAIRS_AT_FIRST = 8;

// A pair opens to show both descriptions, each with the texts that the model gave to that class.
function pairBlock(report, { sides: [one, other] }, isMistake, isOpen) {
  function side(own, rival) {
    const title = isMistake ? `${report.texts(own.texts)} given this class in place of ${rival.label}`
      : `${report.texts(own.texts)} given this class, with ${rival.label} second`;
    return h("div", {}, h("h3", {}, report.link(own.label)), h("p", {}, report.byLabel.get(own.label)?.description ?? "The run has no such class."),
      lines(title, own.examples, own.label, (example, label) => report.quote(example, label, rival.label)));
  }
  const sides = h("div", { class: "sides" });
  const drawSides = () => sides.children.length || put(sides, side(one, other), side(other, one));
  if (isOpen) drawSides();
  return h("details", { class: "pair", open: isOpen && "", ontoggle: drawSides },
    h("summary", {}, h("span", { class: "soft small" }, report.texts(one.texts + other.texts)), breakable(one.label), h("span", { class: "soft" }, " and "), breakable(other.label)),
    sides);
}

// One card for the known mistakes and one for the model's own doubts, of the whole run or of one class.
function pairCards(report, { mistaken, doubted }) {
  const { run } = report;
  const listed = (pairs, isMistake) => paged(pairs, (some) => some.map((pair, at) => pairBlock(report, pair, isMistake, at === 0)), PAIRS_AT_FIRST, "More of the commonest");
  const { source, answers } = run.mistakes_from;
  const judged = {
    gold: `the ${count(answers)} gold ${report.noun}s`,
    audit: `the audit's ${amount(answers, "answer")}`,
    review: `your ${amount(answers, "decision")}, as the model was before each`,
  }[source];
  return [
    mistaken.length > 0 && h("div", { class: "card mistaken" }, h("h3", {}, "Taken for each other ", basis("measured")),
      note(`The commonest mistakes among ${judged}.`, classKind.mistakeNote), listed(mistaken, true)),
    doubted.length > 0 && h("div", { class: "card doubted" }, h("h3", {}, "Hard to choose between ", basis("estimated")),
      note(`The commonest best two classes of the ${report.noun}s with a confidence under ${run.sure}, counted in ${report.scope}. Mistakes that the model is sure of do not show here.`),
      listed(doubted, false)),
  ];
}
