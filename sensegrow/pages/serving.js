// What both pages of `review` share: asking the server, and growing again.
const NO_SERVER = "the server does not answer. Earlier decisions are safe; start sensegrow review again";

const TOKEN = new URLSearchParams(location.search).get("token");
const withToken = (path) => `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams({ token: TOKEN })}`;

async function request(path, action) {
  const sent = action && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
  const response = await fetch(withToken(path), sent).catch(() => Promise.reject(new Error(NO_SERVER)));
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// A page holds text. So it is emptied when the run starts to forget some, and loaded anew when that is done.
async function watchForgetting(times) {
  const now = await request("/forgetting").catch(() => ({ times }));
  if (now.is_under_way) put(document.body, h("main", {}, note("The run is forgetting some text. This page goes on when that is done.")));
  else if (times !== undefined && now.times !== times) return location.reload();
  setTimeout(watchForgetting, 2000, now.is_under_way ? -1 : now.times);
}
watchForgetting();

function changesTable(headings, rows) {
  const row = (tag, cells) => h("tr", {}, cells.map((each) => h(tag, {}, typeof each === "number" ? count(each) : each)));
  return h("div", { class: "scroll" }, h("table", {}, row("th", headings), rows.map((each) => row("td", each))));
}

// The ids of the decisions that the run has yet to learn from. The window gets an event when they have been read anew.
let unlearned = new Set();
async function refreshUnlearned() {
  unlearned = new Set(await request("/unlearned").catch(() => unlearned));
  dispatchEvent(new Event("unlearned"));
}

function growthDialog({ state, changes, messages }) {
  const titles = { growing: "Growing…", done: "What changed", failed: "Growing failed; the labels and your decisions are kept" };
  const waiting = state === "done" && unlearned.size > 0
    && h("p", { class: "warn" }, `Kept, but not yet learned: ${amount(unlearned.size, "decision")} made since it began. Grow again for that.`);
  return [h("h3", {}, titles[state]), state === "growing" && [h("progress"), note("You can close this and go on. What you decide meanwhile is kept for the next time.")],
    waiting, h("div", { class: "result" }, changes && changesCard(changes), messages.map((each) => h("p", { class: "warn small" }, each)))];
}

// The count of unlearned decisions, and the button that grows. Its dialog opens only on a click, so it never takes the
// keyboard from someone who is typing. `onGrown` is called when there are new labels, and `onSeen` when the dialog that
// tells of them is closed.
function growControls({ onGrown = () => {}, onSeen }) {
  const names = { idle: "Grow again", growing: "Growing…", done: "See changes", failed: "See the error" };
  let growth = { state: "idle" };
  const content = h("div");
  const dialog = h("dialog", { id: "growth-result", "aria-label": "Growing again", onclose: closed }, content,
    h("button", { class: "plain", autofocus: "", onclick: () => dialog.close() }, "Close"));
  const button = h("button", { id: "grow", class: "plain", onclick: once(clicked) }, names.idle);
  const waiting = h("span", { id: "unlearned", class: "soft small" });

  function show(next) {
    growth = next;
    put(button, names[growth.state]);
    button.classList.toggle("news", ["done", "failed"].includes(growth.state));
    if (growth.state !== "idle") put(content, growthDialog(growth));
  }

  function clicked() {
    button.blur(); // or closing the dialog would give the focus back to it, and Enter would press it again
    if (growth.state === "idle") follow({ action: "grow" });
    else show(growth); // the count of unlearned decisions may have changed
    dialog.showModal();
  }

  function closed() {
    const { state } = growth;
    if (state !== "growing") show({ state: "idle" });
    if (state === "done") onSeen();
  }

  async function follow(action) {
    show({ state: "growing", messages: [] });
    try {
      if (action) await request("/state", action);
      let latest = growth;
      while (latest.state === "growing") {
        await new Promise((resolve) => setTimeout(resolve, 400));
        latest = await request("/growth");
      }
      await refreshUnlearned();
      show(latest);
      if (latest.state === "done") onGrown();
    } catch (error) {
      show({ state: "failed", messages: [error.message] });
    }
  }

  addEventListener("unlearned", () => put(waiting, unlearned.size > 0 && `${count(unlearned.size)} not yet learned`));
  document.body.append(dialog);
  refreshUnlearned();
  request("/growth").then(({ state }) => state === "growing" && follow(), () => {});
  return [waiting, button];
}
