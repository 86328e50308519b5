// The table of confidence cut-offs, and the marks that tell an estimate from a measurement.
const basis = (kind) => h("span", { class: `basis ${kind}` }, kind);
const estimatedCell = (share) => (share == null ? "–" : `≈ ${percent(share, 0)}`);
const measuredCell = (share) => (share ? shareCell(share) : "–");

// What the reader should know about the table's figures, and how to get better ones.
function cutoffNotes({ run, noun, scope }) {
  const { audit } = run;
  const command = (text) => h("code", {}, text);
  const estimated = run.is_calibrated ? "It is the model's own mean confidence, which no answer has checked."
    : "It is the model's own mean confidence, which is not calibrated in this run and may be far too high.";
  const advice = run.of_pairs ? ["To measure it, give labelled pairs to ", command("sensegrow report RUN --gold FILE"), "."]
    : [run.audits.length > 0 && "No audit so far is of this model's predictions. ", "Before you route by it, measure it: ", command("sensegrow audit RUN --precision 0.9"), "."];
  const judge = audit?.answered_by ? ` It is agreement with ${audit.answered_by}.` : "";
  return [
    run.predicted > 0 && h("p", { class: "small" }, basis("estimated"), ` From ${scope}. ${estimated} `, !audit && !run.gold && advice),
    audit && h("p", { class: "small" }, basis("measured"), ` From an audit's ${amount(audit.answers, "answer")} about ${noun}s drawn at random, with 95% intervals.${judge} `,
      audit.target == null ? ["Each interval holds by itself; for a cut-off with a guarantee, add ", command("--precision"), " to the audit."] : h("b", {}, certifiedText(audit))),
    run.gold && h("p", { class: "small" }, basis("measured"), ` On ${count(run.gold.instances)} gold ${noun}s, with 95% intervals, which hold if the gold is a random sample.`),
  ];
}

function cutoffCard(report) {
  const { run } = report;
  const heading = (title, kind, source) => [title, h("small", {}, basis(kind)), source && h("small", {}, source)];
  const measured = (share) => [measuredCell(share), " ", share.judged > 0 && h("small", { class: "soft" }, amount(share.judged, classKind.judgedNoun))];
  const kept = (row) => (run.predicted ? [percent(row.kept), " ", h("small", { class: "soft" }, count(row.texts))] : percent(row.gold.judged / run.gold?.instances || null));
  const columns = [
    ["confidence", (row) => (row.confidence ? `≥ ${row.confidence.toFixed(2)}` : "any")],
    [[`${classKind.keptNoun(report)}s kept`, run.is_sample && h("small", {}, "in the sample")], kept],
    run.predicted > 0 && [heading("precision", "estimated"), (row) => estimatedCell(row.estimated)],
    run.audit && [heading("precision", "measured", run.gold && "by audit"), (row) => measured(row.audited)],
    run.gold && [heading("precision", "measured", "on gold"), (row) => measured(row.gold)],
  ].filter(Boolean);
  const use = classKind.confidenceOf(report).map((command, at) => [at > 0 && " and ", h("code", {}, command)]);
  const isEstimateMinor = run.predicted > 0 && (run.audit || run.gold); // a phone has no room for it beside a measurement
  return h("div", { class: isEstimateMinor ? "card minor-estimate" : "card" },
    h("p", {}, classKind.cutoffQuestion(report), " The confidence is that of ", use, "."),
    table(columns.map(([title]) => title), run.cutoffs.map((row) => columns.map(([, cell]) => cell(row)))), cutoffNotes(report));
}
