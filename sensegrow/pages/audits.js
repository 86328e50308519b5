// The report's section on audits: each sense's intervals, and its true counts by group.
const AUDITED_ROWS = 30;
const auditedName = ({ lemma, pos, sense }) => [lemma && [lemma, pos].filter(Boolean).join("."), sense].filter(Boolean).join(" · ");

function shareCell({ low, estimate, high }) {
  if (estimate == null) return "–";
  return [`${percent(estimate, 0)} `, h("span", { class: "soft small" }, `${Math.round(100 * low)} to ${Math.round(100 * high)}`),
    h("div", { class: "interval" }, h("div", { style: `left: ${100 * low}%; width: ${100 * (high - low)}%` }))];
}
const countCell = ({ low, estimate, high }) => [`${count(estimate)} `, h("span", { class: "soft small" }, `${count(low)} to ${count(high)}`)];

function auditTable(senses, noun) {
  const ofMisses = (...cells) => (senses[0]?.recall ? cells.map((cell) => cell()) : []); // an audit of a terminology sees none
  const rows = (some) => table([noun, "precision", ...ofMisses(() => "recall", () => "true count"), "labelled", "answers"],
    some.map((each) => [auditedName(each), shareCell(each.precision), ...ofMisses(() => shareCell(each.recall), () => countCell(each.count)), count(each.labelled), count(each.answers)]));
  if (senses.length <= AUDITED_ROWS) return rows(senses);
  const ranked = senses.toSorted((a, b) => a.precision.high - b.precision.high || b.answers - a.answers);
  const rest = h("details", { ontoggle: () => rest.children.length === 1 && rest.append(rows(ranked.slice(AUDITED_ROWS))) },
    h("summary", {}, `${count(senses.length - AUDITED_ROWS)} more, which may be more precise`));
  return [rows(ranked.slice(0, AUDITED_ROWS)), rest];
}

// Each group has a bar for its interval, a dot for its estimate, and a dash for the model's own count.
function groupChart(cells, field) {
  const ys = ticks(0, Math.max(3, ...cells.map((each) => Math.max(each.count.high, each.labelled))));
  const step = 660 / cells.length, x = (at) => 50 + step * (at + 0.5), y = (value) => 210 - (200 * value) / ys.at(-1);
  const name = (cell) => cell.group || "(none)";
  const longest = Math.min(Math.max(...cells.map((each) => name(each).length)), 14), every = Math.ceil((7 * longest + 10) / step);
  const width = Math.min(0.7 * step, 24);
  const marks = cells.map((cell, at) => svg("g", { class: "group" },
    svg("title", {}, `${name(cell)}: ${count(cell.count.estimate)} (${count(cell.count.low)} to ${count(cell.count.high)}); labelled ${count(cell.labelled)}`),
    svg("rect", { x: x(at) - width / 2, width, y: y(cell.count.high), height: Math.max(y(cell.count.low) - y(cell.count.high), 1), fill: colour(0), opacity: 0.25 }),
    svg("line", { x1: x(at) - width / 2, x2: x(at) + width / 2, y1: y(cell.labelled), y2: y(cell.labelled), stroke: colour(1), "stroke-width": 2 }),
    svg("circle", { cx: x(at), cy: y(cell.count.estimate), r: Math.min(Math.max(width / 2.5, 1), 4), fill: colour(0) }),
    at % every === 0 && svg("text", { x: x(at), y: 226, "text-anchor": "middle" }, name(cell).length > 14 ? `${name(cell).slice(0, 13)}…` : name(cell))));
  const grid = ys.map((each) => [svg("line", { x1: 50, x2: 710, y1: y(each), y2: y(each), stroke: "var(--line)" }),
    svg("text", { x: 42, y: y(each) + 4, "text-anchor": "end" }, short(each))]);
  return svg("svg", { viewBox: "0 0 730 236", class: "by-group", role: "img", "aria-label": `True counts by ${field}` }, grid, marks);
}

function groupCounts({ senses, by }) {
  const bySense = new Map();
  for (const cell of senses.filter((each) => each.group != null)) {
    if (!bySense.has(auditedName(cell))) bySense.set(auditedName(cell), []);
    bySense.get(auditedName(cell)).push(cell);
  }
  if (!bySense.size) return null;
  const chart = h("div", { class: "scroll" }), draw = (name) => put(chart, groupChart(bySense.get(name), by));
  draw(bySense.keys().next().value);
  return [h("h3", { class: "by-title" }, `True counts by ${by}`),
    h("select", { "aria-label": "The sense to chart", onchange: (event) => draw(event.target.value) }, [...bySense.keys()].map((name) => h("option", { value: name }, name))),
    chart, note("The dot is the count corrected for the model's errors, the bar its 95% interval, and the dash what the model labelled.")];
}

function auditScope({ words, labels, round, current }) {
  const earlier = `the earlier ${labels ? "labels" : "model"} of round ${round}`;
  return [current ? (labels ? "the labels" : "what tag gives") : earlier, words.length > 0 && `for ${words.join(", ")}`].filter(Boolean).join(" ");
}

function auditFigure(audit) {
  const { estimate, low, high } = audit.precision;
  return figure(percent(estimate), `right in an audit of ${auditScope(audit)} (${percent(low, 0)} to ${percent(high, 0)})`);
}

function certifiedText({ target, min_confidence, kept }) {
  if (min_confidence == null) return `No confidence is certified for a precision of ${target}.`;
  return `A precision of ${target} is certified from a confidence of ${min_confidence}, which keeps ${percent(kept, 0)}.`;
}

function auditCard(audit, noun) {
  return h("div", { class: "card audit" }, h("h3", {}, `Of ${auditScope(audit)}`),
    note(`${amount(audit.answers, "answer")} about ${amount(audit.rows, "row")}; 95% intervals.`,
      audit.answered_by && ` The figures measure agreement with ${audit.answered_by}.`,
      audit.not_known > 0 && ` ${count(audit.not_known)} of the replies were "do not know" or failed.`,
      audit.labels && audit.senses[0]?.recall && " Recall and counts are among the labelled rows only."),
    audit.target != null && h("p", {}, certifiedText(audit)),
    auditTable(audit.senses.filter((each) => each.group == null), noun), groupCounts(audit));
}
