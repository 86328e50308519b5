// What the report of classes says and shows where a text has any number of classes. one_class.js has the same names.

function goldF1({ gold, gold_recall: recall }) {
  if (!gold && recall == null) return null;
  return gold?.estimate && recall ? (2 * gold.estimate * recall) / (gold.estimate + recall) : 0;
}

const classKind = {
  word: "", // by which the server finds a text to correct, whatever its classes
  keptNoun: () => "label",
  judgedNoun: "label",
  // A class can be precise and yet miss most of its texts, so the gold ranks by F1.
  goldColumn: { key: "f1", title: "F1", basis: "on gold", value: goldF1, cell: (entry) => percent(goldF1(entry), 0) },
  estimateName: "precision of the given labels, estimated",
  mistakeNote: " A text counts if it wrongly got one class and missed the other.",
  cutoffQuestion: () => "A label is one class of one text, and is given from a confidence of 0.40. If you accept unseen each label from some confidence up, how many are kept, and how many of those are right?",
  confidenceOf: () => ["tag"],
  quoted: (text, classes) => [text, Boolean(classes) && h("span", { class: "its-classes" }, labelText(classes))],
  corrected: (label, classes) => classes, // a decision states all of a text's classes
  goldFigures: ({ gold }) => [
    figure(percent(gold.f1), `micro F1 on gold (precision ${percent(gold.precision, 0)}, recall ${percent(gold.recall, 0)})`),
    figure(percent(gold.accuracy), `of ${amount(gold.instances, "gold text")} have just the right classes`),
  ],
  noClassResult: [h("code", {}, "tag"), " gives them no label. They may need none, a new class, or a better description of one."],
  noClassLines: "Drawn at random, with the confidence that they have none.",

  withoutPairs({ run }) {
    const { answers } = run.mistakes_from;
    const command = (text) => h("code", {}, `sensegrow ${text}`);
    return h("div", { class: "card" },
      h("p", {}, "Two classes are confused when a text wrongly gets one and misses the other. Classes that share texts may both be right, so only answers can show it."),
      answers ? note(`There is no such text among the ${amount(answers, "answer")} so far.`)
        : note("Give some with ", command("review"), ", ", command("audit"), " or ", command("report --gold"), "."));
  },

  // `card(title, about, examples, rival)` draws some texts of a class's page.
  moreCards: (details, label, card) => [card("Nearly", "The likeliest of the texts that did not get this class.", details.near_misses, label)],

  companions: (report, { companions }) => companions.length > 0 && [h("h2", {}, "Often given with"),
    h("div", { class: "card companions" }, note("The other classes that its texts get, and how many get each. That is no mistake in itself."),
      h("div", { class: "chips" }, companions.map(([label, texts]) => h("span", {}, report.link(label), ` · ${count(texts)}`))))],

  search: (report, label, drawn) => lineSearch({ name: label }, drawn, { noun: report.noun, sense: "" }),
};
