// The page of one class. `report` is what `classReport` returns.
function classFigures({ run, noun }, entry) {
  const measured = (share, source) => share?.estimate != null
    && figure(percent(share.estimate, 0), `precision, measured ${source} (${percent(share.low, 0)} to ${percent(share.high, 0)})`);
  const share = `${percent(entry.texts / run.predicted)} of ${run.is_sample ? `a sample of ${count(run.predicted)}` : "all"}`;
  return h("div", { class: "grid figures" },
    run.predicted > 0 && figure(count(entry.texts), `${noun}${entry.texts === 1 ? "" : "s"}, ${share}`),
    figure(count(entry.rows), `${entry.rows === 1 ? "row" : "rows"} in labels/`),
    entry.estimated != null && figure(`≈ ${percent(entry.estimated, 0)}`, "precision, estimated"),
    measured(entry.audited, "in an audit"), measured(entry.gold, "on gold"),
    entry.gold_recall != null && figure(percent(entry.gold_recall, 0), "recall on gold"));
}

async function classPage(report, label) {
  const entry = report.byLabel.get(label);
  const back = h("p", { class: "back" }, address.link({ tab: "classes", class: "" }, "← All classes"));
  if (!entry) return [back, note(`This report has no class “${label}”.`)];
  const details = await loadDetails(entry.index);
  const quoted = (title, about, examples, rival = entry.rival) => examples.length > 0
    && h("div", { class: `card ${title.toLowerCase()}` }, h("h3", {}, title), lines(about, examples, label, (example) => report.quote(example, label, rival)));
  const confused = pairCards(report, details).filter(Boolean);
  const found = ([text, , , confidence, id], sense) => report.quote([text, confidence, id, sense], sense, entry.rival);
  return [
    back, h("h1", { tabindex: -1 }, breakable(label)), h("p", { dir: "auto" }, entry.description), chips(details.keywords),
    entry.spots.map((spot) => weakSpot({ ...spot, precision: null })), // its estimate is the last round's, and not the model's
    classFigures(report, entry),
    h("h2", {}, "What is in it"), report.run.live && note(`Choose any ${report.noun} to correct it.`),
    !details.typical.length && h("div", { class: "card" }, `The model gives this class none of ${report.scope}, and it has no rows.`),
    h("div", { class: "grid wide" }, quoted("Typical", "Drawn at random from the more confident half.", details.typical), quoted("Doubtful", "The least confident.", details.doubtful),
      classKind.moreCards(details, label, quoted)),
    report.run.live && details.typical.length > 0 && h("div", { class: "card" }, h("h3", {}, "Search the class"),
      note(`In ${report.scope}, and in any other rows.`), classKind.search(report, label, found)),
    confused.length > 0 && [h("h2", {}, "Confused with"), confused],
    classKind.companions(report, details),
  ];
}
