// The table of classes, which can be sorted and filtered. `report` is what `classReport` returns.
const CLASSES_AT_FIRST = 20;

// A class that the gold has, and that the model never gives, ranks with the least precise.
const goldPrecision = (entry) => entry.gold?.estimate ?? entry.gold_recall;

// The columns after the name. `value` is what a column is sorted by, and `descending` its first direction.
function classColumns(report) {
  const { run } = report;
  const hasEstimates = run.predicted > 0;
  return [
    run.gold && classKind.goldColumn,
    run.gold && { key: "gold", title: "precision", basis: "on gold", isMinor: Boolean(classKind.goldColumn), value: goldPrecision, cell: (entry) => measuredCell(entry.gold) },
    run.gold && { key: "recall", title: "recall", basis: "on gold", isMinor: true, value: (entry) => entry.gold_recall, cell: (entry) => percent(entry.gold_recall, 0) },
    hasEstimates && { key: "estimated", title: "precision", basis: "estimated", isMinor: Boolean(run.gold), value: (entry) => entry.estimated, cell: (entry) => estimatedCell(entry.estimated) },
    run.audit && { key: "audited", title: "precision", basis: "by audit", isMinor: true, value: (entry) => entry.audited?.estimate, cell: (entry) => measuredCell(entry.audited) },
    hasEstimates && { key: "texts", title: `${report.noun}s`, basis: run.is_sample && "in the sample", descending: true, value: (entry) => entry.texts, cell: (entry) => count(entry.texts) },
    { key: "rows", title: "rows", isMinor: hasEstimates, descending: hasEstimates, value: (entry) => entry.rows, cell: (entry) => count(entry.rows) },
  ].filter(Boolean);
}

// Classes that lack the figure come last in either direction.
function sortedClasses(entries, column, isReversed) {
  const sign = Boolean(column.descending) === isReversed ? 1 : -1;
  if (column.key === "name") return entries.toSorted((a, b) => sign * a.label.localeCompare(b.label));
  const known = entries.filter((entry) => column.value(entry) != null);
  const unknown = entries.filter((entry) => column.value(entry) == null);
  return [...known.sort((a, b) => sign * (column.value(a) - column.value(b))), ...unknown];
}

function classTable(report) {
  const { run } = report;
  const figures = classColumns(report);
  const columns = [{ key: "name", title: "class" }, ...figures];
  const hasRivals = run.classes.some((entry) => entry.rival);
  const filters = {
    "": ["All classes", () => true],
    weak: ["With a weak spot", (entry) => entry.spots.length > 0],
    empty: ["With no rows", (entry) => !entry.rows],
    ...(run.predicted > 0 && { unused: [`With no ${report.noun}s`, (entry) => !entry.texts] }),
  };
  const change = (changes) => (address.note(changes), follow(address.read()));
  const search = h("input", { id: "search", type: "search", placeholder: "Find a class", "aria-label": "Find a class by its name or description",
    oninput: () => change({ q: search.value }), onkeydown: (event) => event.key === "Enter" && body.querySelector("td a")?.click() });
  const filter = h("select", { "aria-label": "Which classes", onchange: () => change({ only: filter.value }) },
    Object.entries(filters).map(([value, [name]]) => h("option", { value }, name)));
  const body = h("div", { id: "class-table" });
  let drawnFor;

  function heading(column, sorting, isReversed) {
    const isSorted = column === sorting;
    const isDescending = Boolean(column.descending) !== isReversed;
    function onclick() {
      change({ sort: column.key, reverse: isSorted && !isReversed ? "1" : "" });
      body.querySelector("[aria-sort] button").focus({ preventScroll: true });
    }
    return h("th", { class: column.isMinor ? "minor" : null, "aria-sort": isSorted && (isDescending ? "descending" : "ascending") },
      h("button", { onclick }, column.title, isSorted && (isDescending ? " ↓" : " ↑"), column.basis && h("small", {}, column.basis)));
  }

  function row(entry) {
    const description = saysMore(entry.description, entry.label) && h("div", { class: "soft small description" }, entry.description);
    return h("tr", {}, h("td", {}, report.link(entry.label), description),
      figures.map((column) => h("td", { class: column.isMinor ? "minor" : null }, column.cell(entry))),
      hasRivals && h("td", { class: "minor rival" }, entry.rival && report.link(entry.rival)));
  }

  // The table is drawn anew only for another search or order, so that Back finds it as it was left.
  function follow({ q = "", only = "", sort = "", reverse = "" }) {
    const wanted = JSON.stringify([q, only, sort, reverse]);
    if (wanted === drawnFor) return;
    drawnFor = wanted;
    search.value = q;
    filter.value = Object.hasOwn(filters, only) ? only : "";
    const sorting = columns.find((column) => column.key === sort) ?? figures[0];
    const sorted = sortedClasses(run.classes.filter(filters[filter.value][1]), sorting, Boolean(reverse));
    const found = bestMatches(sorted, q, (entry) => [entry.label], (entry) => entry.description);
    const headings = () => h("tr", {}, columns.map((column) => heading(column, sorting, Boolean(reverse))), hasRivals && h("th", { class: "minor rival" }, "confused with"));
    put(body, found.length ? paged(found, (some) => h("table", {}, headings(), some.map(row)), CLASSES_AT_FIRST) : note("No class matches."));
  }

  const explained = run.predicted > 0
    ? `The ${report.noun}s of a class are those that the model gives it, of ${report.scope}; its rows are those in labels/. An estimate is the model's mean confidence, and for a single class that can be far off.`
    : `This run stores no ${report.noun}s to predict, so only its rows are counted.`;
  const unused = run.predicted > 0 ? run.classes.filter((entry) => !entry.texts).length : 0;
  const warning = unused > 0 && h("p", { class: "warn" }, `The model gives no ${report.noun}${run.is_sample ? " of the sample" : ""} to `, address.link({ tab: "classes", only: "unused", q: "" }, amount(unused, "class", "classes")), ".");
  return { element: h("div", { class: "card" }, warning, h("div", { class: "finder two" }, search, filter), body, note(explained)), follow };
}
