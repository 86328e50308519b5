// Quoted text: a concordance line [before, word, after, confidence], or a whole text with an empty word.
function line([before, word, after, confidence]) {
  const aside = h("span", { title: confidence == null ? null : "confidence" }, confidence?.toFixed(2));
  if (!word) return h("span", { class: "line whole" }, h("span", { dir: "auto" }, before), aside);
  return h("span", { class: "line" }, h("span", {}, flat(before)), h("mark", {}, word), h("span", {}, flat(after)), aside);
}

// Some lines under a title. `drawn` gives the element of a line that has this sense.
const lines = (title, own, sense, drawn) => own.length > 0 && h("div", { class: "lines" }, note(title), own.map((each) => drawn(each, sense)));

const chips = (words) => words.length > 0 && h("div", { class: "chips" }, words.map((word) => h("span", {}, word)));

const weakSpot = (spot, word) => h("p", { class: "spot" },
  word && [word, ": "], h("span", { class: "warn" }, spot.problem),
  spot.precision != null && ` (estimated precision ${percent(spot.precision, 0)})`, `; ${spot.next_step}`);
