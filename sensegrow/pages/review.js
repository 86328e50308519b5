const PARTS = { n: "noun", v: "verb", a: "adjective", r: "adverb" };
const tally = h("span", { class: "soft", id: "tally" }), main = h("main"), status = h("p", { id: "status", role: "status", class: "soft small" });
let view, chosen, busy = false;

async function ask(action, said = "") {
  if (busy) return;
  busy = true;
  try {
    const sent = action && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
    const response = await fetch("/state", sent);
    view = await (response.ok ? response : await fetch("/state")).json();
    chosen = Math.max(view.choices.findIndex((each) => each.sense === view.item.sense), 0);
    status.className = response.ok ? "soft small" : "warn";
    put(status, response.ok ? said : `Not saved: ${(await response.json()).error}`);
    draw();
  } catch {
    status.className = "warn";
    put(status, "Not saved: the server does not answer. Earlier decisions are safe; start sensegrow review again.");
  } finally {
    busy = false;
  }
}
const decide = (sense) => view.item && ask({ action: "decide", id: view.item.id, sense }, `Saved: ${view.item.lemma || "that text"} is ${sense ?? "none of these"}.`);
const pick = (number) => view.choices[number] && decide(view.choices[number].sense);
const skip = () => view.item && !view.audit && ask({ action: "skip", id: view.item.id }, "Skipped.");
const undo = () => view.can_undo && ask({ action: "undo" }, "Undone.");
function move(step) {
  chosen = (chosen + step + view.choices.length) % view.choices.length;
  draw();
  main.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
}

function auditCard({ judged, right, low, high }) {
  const result = `${percent(right / judged)} right: ${count(right)} of ${count(judged)}, with a 95% interval of ${percent(low)} to ${percent(high)}`;
  return h("div", { class: "card", id: "audit" }, h("h3", {}, "Precision of the labels"),
    h("p", { class: "soft" }, judged ? result : "These rows are drawn at random. Judge each, and the interval narrows."),
    h("div", { class: "interval" }, h("div", { style: `left: ${100 * low}%; width: ${100 * (high - low)}%` })));
}

function question({ item, choices }) {
  const choice = ({ sense, meaning }, number) =>
    h("button", { class: "choice", "aria-current": String(number === chosen), onclick: () => pick(number) },
      h("kbd", {}, number < 9 ? String(number + 1) : "↓"),
      h("span", {}, h("b", {}, sense), sense === item.sense && h("span", { class: "soft small" }, ` · the model's choice, ${percent(item.confidence, 0)} sure`),
        meaning && h("br"), meaning));
  return [
    h("div", { class: "card" }, item.lemma ? note(`${item.lemma.replaceAll("_", " ")} · ${PARTS[item.pos]}`) : note("Which class is this?"),
      h("p", { id: "sentence", dir: "auto", class: item.lemma ? null : "whole" }, item.lemma ? marked(item) : item.text),
      note([item.source.split("/").at(-1), item.doc_id].filter(Boolean).join(" · "))),
    choices.map(choice),
  ];
}

function draw() {
  const button = (name, key, onclick, disabled, more = {}) => h("button", { onclick, disabled, ...more }, name, " ", h("kbd", {}, key));
  put(tally, `${count(view.decided)} decided · ${count(view.left)} left`);
  put(main, view.audit && auditCard(view.audit),
    view.item ? question(view) : h("div", { class: "card" }, h("h3", {}, "Nothing is left to ask"), h("p", {}, "Run grow again to learn from your decisions.")),
    h("div", { class: "actions" },
      button("Accept", "Enter", () => pick(chosen), !view.item, { class: "main" }), button("None of these", "N", () => decide(null), !view.item),
      !view.audit && button("Skip", "S", skip, !view.item), button("Undo", "U", undo, !view.can_undo)),
    status);
  const sentence = main.querySelector("#sentence"), word = sentence?.querySelector("mark");
  if (word) sentence.scrollTop = word.offsetTop - sentence.offsetTop - sentence.clientHeight / 2;
}

document.addEventListener("keydown", (event) => {
  const keys = { enter: () => pick(chosen), a: () => pick(chosen), n: () => decide(null), s: skip, u: undo, arrowdown: () => move(1), arrowup: () => move(-1) };
  const act = /^[1-9]$/.test(event.key) ? () => pick(event.key - 1) : keys[event.key.toLowerCase()];
  const onButton = event.key === "Enter" && event.target.closest("button");
  if (!act || !view || onButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) act(); // a key that is held must not decide unseen rows
});
document.body.append(h("header", {}, h("div", {}, h("b", {}, "sensegrow review"), tally)), main);
main.append(status);
ask();
