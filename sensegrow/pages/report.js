const NAMED = 20;
const sum = (words, key) => words.reduce((total, word) => total + word[key], 0);

function headline({ words, audits, gold, of_texts }) {
  const rows = sum(words, "rows"), labelled = words.filter((word) => word.rows).length, senses = sum(words, "senses"), filled = senses - sum(words, "empty");
  return h("div", { class: "grid figures" },
    figure(count(rows), rows === 1 ? "labelled row" : "labelled rows"),
    !of_texts && figure(count(labelled), labelled === 1 ? "word" : "words"),
    figure(count(filled), `of ${of_texts ? amount(senses, "class", "classes") : amount(senses, "sense")} ${filled === 1 ? "has" : "have"} rows`),
    gold && !gold.clustering && figure(percent(gold.accuracy), `right on ${count(gold.instances)} gold`),
    audits.map(auditFigure));
}

function growth({ rounds, of_texts }) {
  const judged = byRound("Right on gold", rounds, "gold", true) ?? byRound("Right on --dev", rounds, "dev", true);
  return h("div", { class: "grid" }, byRound("Rows", rounds, "rows"), judged ?? byRound(`${of_texts ? "Classes" : "Senses"} with rows`, rounds, "senses"),
    byRound("Mean confidence", rounds, "confidence", true));
}

function weakSpots(run, link) {
  const some = (links, none) => links.length
    ? h("div", { class: "chips" }, links.slice(0, NAMED).map((make) => make()), links.length > NAMED && h("span", {}, `${count(links.length - NAMED)} more`))
    : h("p", {}, none);
  if (run.of_texts) return h("div", { class: "card" }, run.weak_spots.length ? run.weak_spots.map((spot) => weakSpot(spot)) : h("p", {}, "None was found."));
  const spots = run.weak_spots.length > 0 && card("Where growing did not work",
    run.weak_spots.slice(0, NAMED).map((spot) => weakSpot(spot, link(spot.word))),
    run.weak_spots.length > NAMED && note(`${count(run.weak_spots.length - NAMED)} more are shown with their words.`));
  return [spots, h("div", { class: "grid" },
    card("Senses with no rows", note("They may not occur. If they do, give them seeds or a rule."),
      some(run.words.filter((word) => word.empty).map((word) => () => link(word.name, ` · ${word.empty}`)), "Every sense has rows.")),
    card("Words that drifted", note("A sense began to take over another, so the word gains no more rows."),
      some(run.frozen.map((each) => () => link(each.word)), "No word drifted.")),
    run.withheld.length > 0 && card("Often left out", note("Names, or uses that no sense fits. Give these words senses of your own for them."),
      some(run.withheld.map((each) => () => link(each.word, ` · ${percent((each.names + each.no_fit) / each.occurrences, 0)}`)))))];
}

function ruleAnalysis({ rules, gold }) {
  const learned = rules.some((rule) => rule.reliability != null);
  const rows = rules.map((rule) => [rule.name, String(rule.weight), ...(learned ? [percent(rule.reliability, 0)] : []), count(rule.votes), percent(rule.coverage), percent(rule.overlap),
    percent(rule.conflict), percent(rule.followed), ...(gold ? [percent(rule.precision)] : [])]);
  return h("div", { class: "card" },
    table(["rule", "weight", ...(learned ? ["estimated right"] : []), "votes", "coverage", "overlap", "conflict", "followed", ...(gold ? ["right on gold"] : [])], rows),
    rules.filter((rule) => rule.errors).map((rule) => h("p", { class: "warn" }, `${rule.name} failed ${amount(rule.errors, "time")}: ${rule.error}`)),
    h("details", {}, h("summary", {}, "Some votes"),
      rules.map((rule) => rule.examples.map((each) => h("div", { class: "lines" }, note(`${rule.name}: ${each.sense}`), line(each.end ? sides(each) : [each.text]))))));
}

function commonMistakes(cells) {
  const wrong = cells.filter((each) => each.gold !== each.predicted).sort((a, b) => b.count - a.count).slice(0, NAMED);
  return table(["gold", "taken for", "texts"], wrong.map((each) => [each.gold, each.predicted, count(each.count)]));
}

function againstGold({ gold, of_texts }, link) {
  const byWord = new Map();
  for (const cell of gold.confusion) byWord.set(cell.word, [...(byWord.get(cell.word) ?? []), cell]);
  const wrong = (cells) => cells.reduce((total, cell) => total + (cell.gold === cell.predicted ? 0 : cell.count), 0);
  const worst = [...byWord].sort((a, b) => wrong(b[1]) - wrong(a[1]));
  const measures = ([name, own]) => [name, ...[own.adjusted_rand_index, own.v_measure, own.paired_f_score, own.b_cubed].map((each) => percent(each))];
  const { system, one_cluster, random } = gold.clustering ?? {};
  const overall = gold.clustering
    ? card("As clusters", table(["", "Rand", "V", "paired F", "B-cubed"], [["induced", system], ["one cluster", one_cluster], ["at random", random]].map(measures)))
    : gold.ranges.length > 0 && fill(calibration(gold.ranges), { id: "calibration" }, [note(`On the dashed line, confidence can be taken at its word. Calibration error ${gold.calibration_error.toFixed(3)}.`)]);
  return h("div", { class: "grid" }, overall,
    card("Most mistakes", worst.slice(0, 1).map(([word, cells]) => of_texts ? commonMistakes(cells) : [h("p", {}, link(word)), confusionMatrix(cells)]),
      h("div", { class: "chips" }, worst.slice(1, NAMED).map(([word, cells]) => link(word, ` · ${count(wrong(cells))}`)))));
}

data("overview").then(async (run) => {
  run.words = run.words.map(([name, rows, senses, empty, accuracy, gold, forms]) => ({ name, rows, senses, empty, accuracy, gold, forms }));
  if (run.live) decisions = await request("/decisions");
  const words = wordBrowser(run);
  const audited = run.audits.filter((audit) => audit.senses.length);
  const sections = [
    audited.length > 0 && ["audits", "Audits", audited.map((audit) => auditCard(audit, run.of_texts ? "class" : "sense"))],
    run.rounds.length > 1 && ["growth", "Growth", growth(run)],
    run.of_texts ? ["words", "Classes", words.card]
      : ["words", "Words", words.element, note(`Shares, estimates and the least confident lines are from ${amount(run.occurrences, "occurrence")} in the newest text.`)],
    run.gold && ["gold", "Gold", againstGold(run, words.link)],
    !run.induced.length && ["weak", "Weak spots", weakSpots(run, words.link)],
    run.rules.length > 0 && ["rules", "Rules", ruleAnalysis(run)],
  ].filter(Boolean);
  document.title = `${run.name} · sensegrow`;
  document.body.append(
    h("header", {}, h("div", {}, h("b", {}, "sensegrow"), sections.map(([tab, title]) => address.link({ tab }, title)),
      run.live && [h("a", { href: withToken("/") }, "Questions"), growButton(() => location.reload())])),
    h("main", {}, h("h1", {}, run.name), h("p", { class: "soft" }, `${run.about} · the labels are machine-made`), headline(run),
      sections.map(([id, title, ...content]) => h("section", { id }, h("h2", {}, title), content))));

  async function follow() {
    const asked = address.read();
    await words.follow(asked);
    const section = sections.some(([id]) => id === asked.tab) && document.getElementById(asked.tab);
    if (section) (asked.tab === "words" && asked.word ? words.card : section).scrollIntoView();
    else scrollTo(0, 0);
  }
  history.scrollRestoration = "manual";
  addEventListener("hashchange", follow);
  await follow();
});
