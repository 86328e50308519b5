// Answering a question of `review` where an item has one label: choosing it decides. See review.js for the interface.
const answering = {
  question: "Which class is this?",
  none: "None of these",
  hint: "Type / and a part of a name or meaning",
  keys: {},
  summary: null,
  begin() {},
  ordered: () => view.choices,
  firstMarked: () => choices.findIndex(({ sense }) => sense === view.item.sense),
  attributes: (number) => ({ onclick: once(() => answering.pick(number)) }),
  remark: ({ sense }) => sense === view.item.sense && `the model's choice, ${percent(view.item.confidence, 0)} sure`,
  // No choice is marked where the model gave no sense, and accepting that is "none of these".
  pick: (number) => (number < 0 ? decide(null) : choices[number] && decide(choices[number].sense)),
  accept: () => answering.pick(chosen),
  enter: () => answering.pick(chosen),
};
