const NAMED = 20;
const figure = (value, name) => h("div", { class: "card" }, h("b", {}, value), h("span", { class: "soft small" }, name));
const card = (title, ...children) => h("div", { class: "card" }, h("h3", {}, title), children);
const sum = (words, place) => words.reduce((total, word) => total + word[place], 0);

function headline({ words, audit, gold, of_texts }) {
  return h("div", { class: "grid figures" },
    figure(count(sum(words, 1)), "labelled rows"),
    !of_texts && figure(count(words.filter((word) => word[1]).length), "words"),
    figure(count(sum(words, 2) - sum(words, 3)), `of ${count(sum(words, 2))} ${of_texts ? "classes" : "senses"} have rows`),
    gold && !gold.clustering && figure(percent(gold.accuracy), `right on ${count(gold.instances)} gold`),
    audit.judged > 0 && figure(percent(audit.right / audit.judged), `right in an audit (${percent(audit.low, 0)} to ${percent(audit.high, 0)})`));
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
      some(run.words.filter((word) => word[3]).map((word) => () => link(word[0], ` · ${word[3]}`)), "Every sense has rows.")),
    card("Words that drifted", note("A sense began to take over another, so the word gains no more rows."),
      some(run.frozen.map((each) => () => link(each.word)), "No word drifted.")),
    run.withheld.length > 0 && card("Often left out", note("Names, or uses that WordNet lacks. Give these words senses of your own."),
      some(run.withheld.map((each) => () => link(each.word, ` · ${percent((each.names + each.no_fit) / each.occurrences, 0)}`)))))];
}

function ruleAnalysis({ rules, gold }) {
  const learned = rules.some((rule) => rule.reliability != null);
  const rows = rules.map((rule) => [rule.name, String(rule.weight), ...(learned ? [percent(rule.reliability, 0)] : []), count(rule.votes), percent(rule.coverage), percent(rule.overlap),
    percent(rule.conflict), percent(rule.followed), ...(gold ? [percent(rule.precision)] : [])]);
  return h("div", { class: "card" },
    table(["rule", "weight", ...(learned ? ["estimated right"] : []), "votes", "coverage", "overlap", "conflict", "followed", ...(gold ? ["right on gold"] : [])], rows),
    rules.filter((rule) => rule.errors).map((rule) => h("p", { class: "warn" }, `${rule.name} failed ${count(rule.errors)} times: ${rule.error}`)),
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
  const words = wordBrowser(run);
  const sections = [
    run.rounds.length > 1 && ["growth", "Growth", growth(run)],
    run.of_texts ? ["words", "Classes", words.card]
      : ["words", "Words", words.element, note(`Shares and the least confident lines are from ${count(run.occurrences)} occurrences in the newest text.`)],
    run.gold && ["gold", "Gold", againstGold(run, words.link)],
    !run.induced.length && ["weak", "Weak spots", weakSpots(run, words.link)],
    run.rules.length > 0 && ["rules", "Rules", ruleAnalysis(run)],
  ].filter(Boolean);
  document.title = `${run.name} · sensegrow`;
  document.body.append(
    h("header", {}, h("div", {}, h("b", {}, "sensegrow"), sections.map(([id, title]) => h("a", { href: `#${id}` }, title)))),
    h("main", {}, h("h1", {}, run.name), h("p", { class: "soft" }, `${run.about} · the labels are machine-made`), headline(run),
      sections.map(([id, title, ...content]) => h("section", { id }, h("h2", {}, title), content))));
  await words.show(run.words[0]?.[0]);
});
