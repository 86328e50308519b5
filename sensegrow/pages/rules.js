// The report's section on rules: how often each voted, and how its votes compare with the others'.
function ruleAnalysis({ rules, gold }) {
  const learned = rules.some((rule) => rule.reliability != null);
  const rows = rules.map((rule) => [rule.name, String(rule.weight), ...(learned ? [percent(rule.reliability, 0)] : []), count(rule.votes), percent(rule.coverage), percent(rule.overlap),
    percent(rule.conflict), percent(rule.followed), ...(gold ? [percent(rule.precision)] : [])]);
  return h("div", { class: "card" },
    table(["rule", "weight", ...(learned ? ["estimated right"] : []), "votes", "coverage", "overlap", "conflict", "followed", ...(gold ? ["right on gold"] : [])], rows),
    rules.filter((rule) => rule.errors).map((rule) => h("p", { class: "warn" }, `${rule.name} failed ${amount(rule.errors, "time")}: ${rule.error}`)),
    h("details", {}, h("summary", {}, "Some votes"),
      rules.map((rule) => rule.examples.map((each) => h("div", { class: "lines" }, note(`${rule.name}: ${each.sense}`), line(each.end ? sides(each) : [flat(each.text)]))))));
}

const rulesSection = (run) => run.rules.length > 0 && ["rules", "Rules", ruleAnalysis(run)];
