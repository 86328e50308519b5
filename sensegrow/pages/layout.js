// What the reports of all tasks share: the header, the sections, following the address, and long lists.

// Draw a report. A section is [id, title, ...content], or false. `follow(asked)` makes the content show what the
// address asks for, and may return the element to scroll to. `ownPage` is an element that can stand in for the sections.
async function showReport(run, { figures, sections, follow, ownPage }) {
  const present = sections.filter(Boolean);
  const tabs = present.map(([tab, title]) => address.link({ tab, class: "" }, title));
  document.title = `${run.name} · sensegrow`;
  document.body.append(
    h("header", {}, h("div", {}, h("b", {}, "sensegrow"), h("nav", {}, tabs),
      run.live && h("div", { class: "tools" }, h("a", { href: withToken("/") }, "Questions"), growControls({ onSeen: () => location.reload() })))),
    h("main", {},
      h("div", { id: "overview" }, h("h1", {}, run.name), h("p", { class: "soft" }, `${run.about} · the labels are machine-made`),
        h("div", { class: "grid figures" }, figures),
        present.map(([id, title, ...content]) => h("section", { id }, h("h2", {}, title), content))),
      ownPage));

  async function followAddress() {
    const asked = address.read();
    const place = history.state;
    const target = await follow(asked);
    const section = present.some(([id]) => id === asked.tab) && document.getElementById(asked.tab);
    if (place) scrollPlace.restore(place);
    else if (target || section) (target || section).scrollIntoView();
    else scrollTo(0, 0);
  }
  history.scrollRestoration = "manual";
  addEventListener("hashchange", followAddress);
  await followAddress();
  let saving;
  addEventListener("scroll", () => (clearTimeout(saving), (saving = setTimeout(scrollPlace.save, 300))), true);
}

// Only the first items of a long list, and a button for more. `draw` gives the elements of some items.
function paged(items, draw, first, moreText = `More, of ${count(items.length)}`) {
  const holder = h("div");
  function show(shown) {
    const more = h("button", { class: "plain more", onclick: () => show(shown + 4 * first) }, moreText);
    put(holder, draw(items.slice(0, shown)), shown < items.length && more);
  }
  show(first);
  return holder;
}

// The charts by round. `rows` and `senses` are the task's names for those.
function growthSection({ rounds }, rows, senses) {
  const judged = byRound("Right on gold", rounds, "gold", true) ?? byRound("Right on --dev", rounds, "dev", true);
  const charts = [byRound(rows, rounds, "rows"), judged ?? byRound(senses, rounds, "senses"), byRound("Mean confidence", rounds, "confidence", true)];
  return rounds.length > 1 && ["growth", "Growth", h("div", { class: "grid" }, charts)];
}

function auditSection({ audits }, noun) {
  const audited = audits.filter((audit) => audit.senses.length);
  return audited.length > 0 && ["audits", "Audits", audited.map((audit) => auditCard(audit, noun))];
}

function calibrationCard({ ranges, calibration_error }) {
  const caption = `On the dashed line, confidence can be taken at its word. Calibration error ${calibration_error?.toFixed(3)}.`;
  return ranges.length > 0 && fill(calibration(ranges), { id: "calibration" }, [note(caption)]);
}
