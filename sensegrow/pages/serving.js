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

function changesCard({ added, dropped, relabelled, words, examples }) {
  if (!added && !dropped && !relabelled) return h("p", {}, "No label changed.");
  const row = (tag, cells) => h("tr", {}, cells.map((each) => h(tag, {}, typeof each === "number" ? count(each) : each)));
  return [
    h("p", {}, `${amount(added, "row")} added, ${count(dropped)} dropped, ${count(relabelled)} relabelled.`),
    h("div", { class: "scroll" }, h("table", {}, row("th", ["", "added", "dropped", "relabelled"]), words.map((each) => row("td", each)))),
    examples.map(([item, was]) => h("div", { class: "lines" }, note(`${was} → ${item.sense}`), h("p", { class: "small", dir: "auto" }, item.lemma ? marked(item) : item.text))),
  ];
}

// The button, and its dialog. `grown` is called when the dialog is closed on new labels.
function growButton(grown) {
  let state = "idle";
  const dialog = h("dialog", { id: "growth-result", "aria-label": "Growing again", onclose: () => state === "done" && grown() });
  const button = h("button", { id: "grow", class: "plain", onclick: once(() => follow({ action: "grow" })) }, "Grow again");
  const titles = { growing: "Growing…", done: "What changed", failed: "Growing failed; the labels and your decisions are kept" };

  function show(growth) {
    const isNews = growth.state !== state;
    state = growth.state;
    put(button, state === "growing" ? "Growing…" : "Grow again");
    if (!isNews) return;
    put(dialog, h("h3", {}, titles[state]), state === "growing" && [h("progress"), note("You can close this and go on.")],
      h("div", { class: "result" }, growth.changes && changesCard(growth.changes), growth.messages.map((each) => h("p", { class: "warn small" }, each))),
      h("button", { class: "plain", autofocus: "", onclick: () => dialog.close() }, "Close"));
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("button").focus();
  }

  async function follow(action) {
    if (state === "growing") return dialog.showModal();
    try {
      if (action) await request("/state", action);
      show({ state: "growing", messages: [] });
      while (state === "growing") {
        await new Promise((resolve) => setTimeout(resolve, 400));
        show(await request("/growth"));
      }
    } catch (error) {
      state = "idle";
      show({ state: "failed", messages: [error.message] });
    }
  }

  document.body.append(dialog);
  request("/growth").then((growth) => growth.state === "growing" && follow(), () => {});
  return button;
}
