const colour = (number) => `var(--c${number % 8})`;
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;

// Round values that enclose the range.
function ticks(low, high) {
  const rough = (high - low || high || 1) / 3, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough * 0.999);
  const first = Math.floor(low / step + 1e-9), last = Math.max(Math.ceil(high / step - 1e-9), first + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

function frame(title, xs, ys, xName, xText, yText, draw, height = 150) {
  const x = (value) => 46 + (260 * (value - xs[0])) / (xs.at(-1) - xs[0] || 1);
  const y = (value) => height - 32 - ((height - 42) * (value - ys[0])) / (ys.at(-1) - ys[0]);
  const grid = ys.map((each) => [
    svg("line", { x1: 46, x2: 306, y1: y(each), y2: y(each), stroke: "var(--line)" }),
    svg("text", { x: 38, y: y(each) + 4, "text-anchor": "end" }, yText(each)),
  ]);
  const labels = xs.map((each) => svg("text", { x: x(each), y: height - 16, "text-anchor": "middle" }, xText(each)));
  const name = svg("text", { x: 176, y: height - 2, "text-anchor": "middle" }, xName);
  const picture = svg("svg", { viewBox: `0 0 322 ${height}`, role: "img", "aria-label": title }, grid, labels, name, draw(x, y));
  return h("div", { class: "card" }, h("h3", {}, title), picture);
}

const path = (points, x, y, more = {}) =>
  svg("polyline", { points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), fill: "none", stroke: colour(0), "stroke-width": 2, ...more });
const spot = (cx, cy, r, label) => svg("circle", { cx, cy, r, fill: colour(0) }, svg("title", {}, label));

function byRound(title, rounds, key, isShare) {
  const points = rounds.filter((each) => each[key] != null && (key !== "confidence" || each.rows)).map((each) => [each.round, each[key]]);
  if (!points.length) return null;
  const values = points.map((each) => each[1]), [low, high] = [Math.min(...values), Math.max(...values)];
  const ys = isShare ? ticks(Math.max(low - 0.02, 0), Math.min(high + 0.02, 1)) : ticks(0, Math.max(high, 3));
  const last = rounds.at(-1).round, xs = last > 6 ? ticks(0, last) : rounds.map((each) => each.round);
  return frame(title, xs, ys, "round", String, isShare ? (each) => percent(each, 0) : short, (x, y) => [
    path(points, x, y),
    points.slice(-40).map(([round, value]) => spot(x(round), y(value), 3.5, `round ${round}: ${isShare ? percent(value) : count(value)}`)),
  ]);
}

function calibration(ranges) {
  const steps = [0, 0.25, 0.5, 0.75, 1], text = (each) => percent(each, 0), most = Math.max(...ranges.map((each) => each[0]));
  return frame("Share right, by confidence", steps, steps, "confidence", text, text, (x, y) => [
    path([[0, 0], [1, 1]], x, y, { stroke: "var(--soft)", "stroke-width": 1, "stroke-dasharray": "4 4" }),
    path(ranges.map((each) => each.slice(1)), x, y),
    ranges.map(([size, sure, right]) => spot(x(sure), y(right), 2.5 + 5 * Math.sqrt(size / most), `${percent(right)} of ${count(size)}`)),
  ], 240);
}

// Both axes have one scale, so that distances are true to the projection.
function clusterMap(word) {
  if (!word.points.length) return null;
  if (!word.has_true_map) return note("The map of an earlier release is left out, since it overstated how far apart the clusters are. Induce into a new folder to get one.");
  const [width, height] = ["x", "y"].map((axis) => Math.max(...word.points.map((point) => point[axis])));
  const scale = Math.min(460 / width, 300 / height, 460);
  const caption = note("Each dot is a context, placed by the first two principal components. Clusters that overlap here may still differ on others. Point at a dot to read it.");
  const dots = word.points.map((point) => {
    const show = () => put(caption, marked(point.snippet));
    const place = { cx: 240 + scale * (point.x - width / 2), cy: 10 + scale * point.y, r: 4.5, opacity: 0.75 };
    return svg("circle", { ...place, fill: colour(point.sense), onpointerenter: show, onclick: show });
  });
  const names = word.senses.map((sense, number) =>
    h("span", {}, h("span", { class: "dot", style: `background: ${colour(number)}` }), ` ${sense.name}`));
  return [h("div", { class: "chips legend" }, names), svg("svg", { viewBox: `0 0 480 ${scale * height + 20}`, id: "map", role: "img", "aria-label": `Map of the contexts of ${word.lemma}` }, dots), caption];
}

const table = (headers, rows) =>
  h("div", { class: "scroll" }, h("table", {}, h("tr", {}, headers.map((each) => h("th", {}, each))),
    rows.map((row) => h("tr", {}, row.map((cell) => (cell?.tagName === "TD" ? cell : h("td", {}, cell)))))));

function confusionMatrix(cells) {
  const senses = [...new Set(cells.flatMap((each) => [each.gold, each.predicted]).filter(Boolean))];
  const rows = senses.map((gold, number) => {
    const own = cells.filter((each) => each.gold === gold), total = own.reduce((sum, each) => sum + each.count, 0);
    return [`${number + 1} · ${gold}`, ...senses.map((predicted) => {
      const size = own.find((each) => each.predicted === predicted)?.count ?? 0;
      const shade = `color-mix(in srgb, ${colour(gold === predicted ? 0 : 6)} ${(45 * size) / (total || 1)}%, transparent)`;
      return h("td", { style: `background: ${shade}`, class: size ? null : "soft" }, count(size));
    })];
  });
  return h("div", { class: "confusion" }, table(["gold", ...senses.map((_, number) => `as ${number + 1}`)], rows));
}
