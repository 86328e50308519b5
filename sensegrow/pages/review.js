// The page of questions. What depends on how many labels an item has is in `answering`, from one_choice.js or several_choices.js:
// its wording; `begin` for a new question; the choices' order, `attributes` and `remark`; and what a key or a click does.
const PARTS = { n: "noun", v: "verb", a: "adjective", r: "adverb" };
const KEYS = 9;
const UNDONE_CHARACTERS = 80; // of the text that an undo names
const tally = h("span", { class: "soft", id: "tally" }), main = h("main"), status = h("p", { id: "status", role: "status", class: "soft small" });
const list = h("div", { id: "choices" });
const finder = h("input", { id: "finder", type: "search", placeholder: answering.hint, "aria-label": "Narrow the choices", oninput: narrow });
let view, choices = [], chosen, busy = false;

function say(text, isWarning) {
  status.className = isWarning ? "warn" : "soft small";
  put(status, text);
}

function show(next) {
  const isNew = !view || next.item?.id !== view.item?.id;
  view = next;
  if (isNew) {
    finder.value = "";
    answering.begin();
    choices = answering.ordered();
    chosen = answering.firstMarked();
  }
  draw();
}

function undoneText({ kind, item, sense }) {
  const [before, word, after] = item.lemma ? sides(item) : ["", "", item.text];
  const excerpt = [...flat(before)].slice(-UNDONE_CHARACTERS / 2).join("") + word + [...flat(after)].slice(0, word ? UNDONE_CHARACTERS / 2 : UNDONE_CHARACTERS).join("");
  const quoted = `“${excerpt}${excerpt.length < flat(item.text).length ? "…" : ""}”`;
  if (kind === "skip") return "Undone: the skip.";
  return `Undone: your ${kind === "correction" ? "correction in the report" : "answer"}, that ${quoted} ${stated(sense)}.`;
}

async function ask(action, said = "") {
  if (busy) return;
  busy = true;
  try {
    show(await request("/state", action));
    say(view.undone ? undoneText(view.undone) : said);
    if (action) refreshUnlearned();
  } catch (error) {
    await request("/state").then(show, () => {});
    say(`Not saved: ${error.message}.${error.message === NO_SERVER ? "" : " Nothing else is lost; you can try again."}`, true);
  } finally {
    busy = false;
  }
}
const decide = (sense) => view.item && ask({ action: "decide", id: view.item.id, sense }, `Saved: ${view.item.lemma || "that text"} ${stated(sense)}.`);
const skip = () => view.item && !view.audit && ask({ action: "skip", id: view.item.id }, "Skipped.");
const undo = () => view.next_undo && ask({ action: "undo" });

function mark(number) {
  chosen = number;
  [...list.querySelectorAll(".choice")].forEach((each, at) => each.setAttribute("aria-current", at === chosen));
  list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}
function move(step) {
  mark((Math.max(chosen + step, -1) + choices.length) % choices.length || 0);
  if (list.contains(document.activeElement)) list.children[chosen].focus();
}
function narrow() {
  choices = bestMatches(answering.ordered(), finder.value, ({ sense }) => [sense], ({ meaning }) => meaning);
  drawChoices();
  list.scrollTop = 0;
  mark(finder.value.trim() ? 0 : answering.firstMarked());
}

function auditCard({ judged, right, low, estimate, high }) {
  const result = `${count(right)} of ${count(judged)} are right. Weighted for the sampling, that is ${percent(estimate)}, with a 95% interval of ${percent(low)} to ${percent(high)}`;
  return h("div", { class: "card", id: "audit" }, h("h3", {}, "Precision of the labels"),
    h("p", { class: "soft" }, judged ? result : "These rows are drawn at random. Judge each, and the interval narrows."),
    h("div", { class: "interval" }, h("div", { style: `left: ${100 * low}%; width: ${100 * (high - low)}%` })));
}

function drawChoices() {
  function choice({ sense, meaning }, number) {
    const remark = answering.remark(choices[number]);
    return h("button", { class: "choice", ...answering.attributes(number), onfocus: (event) => event.target.matches(":focus-visible") && mark(number) },
      h("kbd", {}, number < KEYS ? String(number + 1) : "↓"),
      h("span", {}, h("b", {}, sense), Boolean(remark) && h("span", { class: "soft small" }, ` · ${remark}`), saysMore(meaning, sense) && [h("br"), h("span", { class: "meaning" }, meaning)]));
  }
  put(list, choices.map(choice), view.item && !choices.length && note("Nothing matches."));
}

function heading(item) {
  if (item.matches) return h("p", { id: "about-name" }, h("b", {}, `Does “${sides(item)[1]}” count as a name?`), ` The corpus has it ${amount(item.matches, "time")}. Choose what it usually means there.`);
  return note(item.lemma ? `${item.lemma.replaceAll("_", " ")} · ${PARTS[item.pos]}` : answering.question);
}

function question({ item, choices }) {
  return [
    h("div", { class: "card" }, heading(item),
      h("p", { id: "sentence", dir: "auto", class: item.lemma ? null : "whole" }, item.lemma ? marked(item) : item.text),
      note([item.source.split("/").at(-1), item.doc_id, !item.sense && `the model's choice is ${labelText(null)}`].filter(Boolean).join(" · "))),
    choices.length > KEYS && finder,
  ];
}

function draw() {
  const button = (name, key, act, disabled, more = {}) => h("button", { onclick: once(act), disabled, ...more }, name, " ", h("kbd", {}, key));
  put(tally, `${count(view.decided)} decided · ${count(view.left)} left`);
  drawChoices();
  const wasTyping = document.activeElement === finder && finder.value; // a new question has emptied it
  put(main, view.audit && auditCard(view.audit),
    view.item ? question(view) : h("div", { class: "card" }, h("h3", {}, "Nothing is left to ask"), h("p", {}, view.audit && "The report has the audit's result, and Ctrl-C prints it in the terminal. ", "Grow again to learn from your decisions.")),
    list, view.item && answering.summary, status,
    h("div", { class: "actions" },
      button("Accept", "Enter", answering.accept, !view.item, { class: "main" }), button(answering.none, "N", () => decide(null), !view.item),
      !view.audit && button("Skip", "S", skip, !view.item), button(view.next_undo === "correction" ? "Undo correction" : "Undo", "U", undo, !view.next_undo)));
  if (wasTyping) finder.focus();
  list.scrollTop = 0;
  mark(chosen);
  const sentence = main.querySelector("#sentence"), word = sentence?.querySelector("mark");
  if (word) sentence.scrollTop = word.offsetTop - sentence.offsetTop - sentence.clientHeight / 2;
}

function actionOf({ key, target }) {
  const always = { enter: answering.enter, arrowdown: () => move(1), arrowup: () => move(-1) };
  const letters = { ...answering.keys, a: answering.accept, n: () => decide(null), s: skip, u: undo, "/": () => finder.focus() };
  // A dialog's button may keep the focus for a moment after it has closed.
  const pressesButton = ["Enter", " "].includes(key) && target.closest("button:not([role=checkbox], dialog *), a");
  if (target.closest("dialog[open]") || pressesButton) return null;
  if (target === finder) return key === "Escape" ? () => finder.blur() : always[key.toLowerCase()];
  return /^[1-9]$/.test(key) ? () => answering.pick(key - 1) : { ...always, ...letters }[key.toLowerCase()];
}

document.addEventListener("keydown", (event) => {
  const act = actionOf(event);
  if (!act || !view || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) act(); // a key that is held must not decide unseen rows
});
const reportLink = h("a", { href: withToken("/report"), onclick: () => say("Writing the report. For a large run, that takes a while the first time.") }, "Report");
// New labels bring new questions, but never in the place of one that is being answered.
const growing = growControls({ onGrown: () => view?.item || ask(), onSeen: () => ask() });
document.body.append(
  h("header", {}, h("div", {}, h("b", {}, "sensegrow review"), tally, h("div", { class: "tools" }, reportLink, growing))),
  main);
main.append(status);
ask();
