"""How much each rule covers, how the rules get on, and how often each is right (after Ratner et al. 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.run.findings import Findings, RuleExample


@dataclass(frozen=True)
class RuleReport:
    """Coverage, overlap and conflict are shares of all the occurrences."""

    name: str
    weight: float
    votes: int
    coverage: float
    overlap: float  # it votes, and so does another rule
    conflict: float  # it votes, and another rule votes for another sense
    followed: float | None  # the share of its votes that became the decision
    errors: int
    error: str
    gold_votes: int | None
    precision: float | None
    examples: Sequence[RuleExample]
    reliability: float | None  # the estimated share of right votes, where the weight was learned


def analyse(findings: Findings, answers: Sequence[Answer] | None = None) -> list[RuleReport]:
    """A report for each rule. `answers`, to a gold set, give its precision."""
    reports = []
    occurrences = max(findings.occurrences, 1)
    for rule in findings.rules:
        judged = [each.votes[rule.name] in each.gold for each in answers or () if rule.name in each.votes]
        reports.append(
            RuleReport(
                name=rule.name,
                weight=rule.weight,
                votes=rule.votes,
                coverage=rule.votes / occurrences,
                overlap=rule.overlap / occurrences,
                conflict=rule.conflict / occurrences,
                followed=rule.followed / rule.votes if rule.votes else None,
                errors=rule.errors,
                error=rule.error,
                gold_votes=None if answers is None else len(judged),
                precision=sum(judged) / len(judged) if judged else None,
                examples=rule.examples,
                reliability=rule.reliability,
            )
        )
    return reports
