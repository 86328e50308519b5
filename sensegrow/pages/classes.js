// The report of a run of classes: an overview, and a page for each class.
// What depends on how many classes a text has is in `classKind`, from one_class.js or several_classes.js.

// What the parts of the report share: the data, the wording, links to classes, and quoting a text.
function classReport(run) {
  const byLabel = new Map(run.classes.map((entry, index) => [entry.label, Object.assign(entry, { index, spots: [] })]));
  for (const spot of run.weak_spots) for (const label of spot.senses) byLabel.get(label)?.spots.push(spot);
  const noun = run.of_pairs ? "pair" : "text";
  const texts = (number) => amount(number, noun);
  const scope = run.is_sample ? `a random sample of ${texts(run.predicted)}` : `the run's ${texts(run.predicted)}`;
  const word = { name: classKind.word, senses: run.classes.map((entry) => [entry.label, entry.description]) };
  const link = (label) => (byLabel.has(label) ? address.link({ class: label, lines: "", holding: "" }, breakable(label)) : breakable(label));

  // `rival` is the class that a correction most likely gives it.
  function quote([text, confidence, id, classes], label, rival) {
    const flattened = run.of_pairs ? text.split("\n\n").map(flat).join("\n↳ ") : flat(text);
    const shown = line([classKind.quoted(flattened, classes), "", "", confidence]);
    return run.live && id ? correctable(shown, id, classKind.corrected(label, classes), word, rival) : shown;
  }
  return { run, byLabel, noun, texts, scope, word, link, quote };
}

function classHeadline({ run, noun }) {
  const rows = run.classes.reduce((total, entry) => total + entry.rows, 0);
  const filled = run.classes.filter((entry) => entry.rows).length;
  const estimated = run.cutoffs[0]?.estimated;
  return [
    figure(count(rows), rows === 1 ? "labelled row" : "labelled rows"),
    figure(count(filled), `of ${amount(run.classes.length, "class", "classes")} ${filled === 1 ? "has" : "have"} rows`),
    estimated != null && figure(estimatedCell(estimated), classKind.estimateName),
    run.unlisted.texts > 0 && figure(percent(run.unlisted.texts / run.predicted), `of the ${run.is_sample ? "sampled " : ""}${noun}s fit no class`),
    run.gold && classKind.goldFigures(run),
    run.audits.map(auditFigure),
  ];
}

function unlistedCard(report) {
  const { unlisted, classes, predicted } = report.run;
  const quoted = (title) => lines(title, unlisted.examples, "", (example) => report.quote(example, ""));
  if (unlisted.texts) {
    return h("div", { class: "card" },
      h("p", {}, `The model finds no class for ${count(unlisted.texts)} of ${report.scope} (${percent(unlisted.texts / predicted)}), and `, classKind.noClassResult),
      chips(unlisted.keywords), quoted(classKind.noClassLines));
  }
  const other = classes.find((entry) => entry.label.toLowerCase() === "other");
  const found = other ? ["The class ", report.link(other.label), ` takes what fits no other: ${count(other.texts)} of ${report.scope}.`]
    : unlisted.is_detected ? `The model finds a class for each of ${report.scope}.` : `This model gives every ${report.noun} a class: it cannot tell that one fits none.`;
  return h("div", { class: "card" }, h("p", {}, found), quoted(`The ${report.noun}s that it is least sure of. A missing class may show here.`));
}

loadOverview().then((run) => {
  const report = classReport(run);
  const classes = classTable(report);
  const pairs = pairCards(report, run).filter(Boolean);
  const confused = pairs.length ? pairs : classKind.withoutPairs(report);
  const ownPage = h("div", { id: "class-page" });

  // The overview is only hidden behind a class's page, so that Back finds it as it was left.
  async function follow(asked) {
    const page = asked.class && (await classPage(report, asked.class));
    if (asked.class !== address.read().class) return; // the reader has gone on meanwhile
    classes.follow(asked);
    put(ownPage, page);
    document.getElementById("overview").hidden = Boolean(page);
    document.title = [asked.class, run.name, "sensegrow"].filter(Boolean).join(" · ");
    ownPage.querySelector("h1")?.focus({ preventScroll: true });
    return page && document.body;
  }
  const sections = [
    ["classes", "Classes", classes.element],
    confused && ["confused", "Confused", confused],
    run.predicted > 0 && !run.of_pairs && ["unlisted", "No class", unlistedCard(report)],
    run.cutoffs.length > 0 && ["cutoffs", "Cut-offs", h("div", { class: "beside" }, cutoffCard(report), run.gold && calibrationCard(run.gold))],
    auditSection(run, "class"), rulesSection(run), growthSection(run, "Rows", "Classes with rows"),
  ];
  return showReport(run, { figures: classHeadline(report), sections, follow, ownPage });
});
