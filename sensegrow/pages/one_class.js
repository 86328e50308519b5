// What the report of classes says and shows where a text has one class. several_classes.js has the same names.
const classKind = {
  word: "classes", // by which the server finds a text to correct
  keptNoun: ({ noun }) => noun,
  judgedNoun: "answer",
  goldColumn: null,
  estimateName: "precision of the model, estimated",
  mistakeNote: "",
  cutoffQuestion: ({ noun }) => `If you accept unseen each ${noun} from some confidence up, how many are kept, and how many of those are right?`,
  confidenceOf: ({ run }) => (run.of_pairs ? ["sentences predict"] : ["tag", "sentences predict"]),
  quoted: (text) => text,
  corrected: (label) => label,
  goldFigures: ({ gold }) => figure(percent(gold.accuracy), `right on ${count(gold.instances)} gold`),
  noClassResult: [h("code", {}, "tag"), " abstains on them. If they matter, add a class for them."],
  noClassLines: "Drawn at random.",
  withoutPairs: () => false,
  moreCards: () => [],
  companions: () => false,
  search: (report, label, drawn) => lineSearch(report.word, drawn, { noun: report.noun, sense: label }),
};
