// The report of a run of words.
const NAMED = 20;
const sum = (words, key) => words.reduce((total, word) => total + word[key], 0);

function headline({ words, audits, gold }) {
  const rows = sum(words, "rows"), labelled = words.filter((word) => word.rows).length, senses = sum(words, "senses"), filled = senses - sum(words, "empty");
  return [
    figure(count(rows), rows === 1 ? "labelled row" : "labelled rows"),
    figure(count(labelled), labelled === 1 ? "word" : "words"),
    figure(count(filled), `of ${amount(senses, "sense")} ${filled === 1 ? "has" : "have"} rows`),
    gold && !gold.clustering && figure(percent(gold.accuracy), `right on ${count(gold.instances)} gold`),
    audits.map(auditFigure),
  ];
}

function weakSpots(run, link) {
  const some = (links, none) => links.length
    ? h("div", { class: "chips" }, links.slice(0, NAMED).map((make) => make()), links.length > NAMED && h("span", {}, `${count(links.length - NAMED)} more`))
    : h("p", {}, none);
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

function againstGold({ gold }, link) {
  const byWord = new Map();
  for (const cell of gold.confusion) byWord.set(cell.word, [...(byWord.get(cell.word) ?? []), cell]);
  const wrong = (cells) => cells.reduce((total, cell) => total + (cell.gold === cell.predicted ? 0 : cell.count), 0);
  const worst = [...byWord].sort((a, b) => wrong(b[1]) - wrong(a[1]));
  const measures = ([name, own]) => [name, ...[own.adjusted_rand_index, own.v_measure, own.paired_f_score, own.b_cubed].map((each) => percent(each))];
  const { system, one_cluster, random } = gold.clustering ?? {};
  const overall = gold.clustering
    ? card("As clusters", table(["", "Rand", "V", "paired F", "B-cubed"], [["induced", system], ["one cluster", one_cluster], ["at random", random]].map(measures)))
    : calibrationCard(gold);
  return h("div", { class: "grid" }, overall,
    card("Most mistakes", worst.slice(0, 1).map(([word, cells]) => [h("p", {}, link(word)), confusionMatrix(cells)]),
      h("div", { class: "chips" }, worst.slice(1, NAMED).map(([word, cells]) => link(word, ` · ${count(wrong(cells))}`)))));
}

loadOverview().then((run) => {
  run.words = run.words.map(([name, rows, senses, empty, accuracy, gold, forms]) => ({ name, rows, senses, empty, accuracy, gold, forms }));
  const words = wordBrowser(run);
  const sections = [
    auditSection(run, "sense"), growthSection(run, "Rows", "Senses with rows"),
    ["words", "Words", words.element, note(`Shares, estimates, doubtful uses and the least confident lines are from ${amount(run.occurrences, "occurrence")} in the newest text.`)],
    run.gold && ["gold", "Gold", againstGold(run, words.link)],
    !run.induced.length && ["weak", "Weak spots", weakSpots(run, words.link)],
    rulesSection(run),
  ];
  async function follow(asked) {
    await words.follow(asked);
    return asked.tab === "words" && asked.word && words.card;
  }
  return showReport(run, { figures: headline(run), sections, follow });
});
