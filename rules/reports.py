"""Reports for people: how each rule performs (after Ratner et al. 2017), and a word's decision list as text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.features import COLLOCATIONS, template_names
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.learners.decision_list import entry_class, entry_strength
from sensegrow.bootstrap.run.findings import Findings, RuleExample
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.prepared import prepare_texts


@dataclass(frozen=True)
class RuleReport:
    """The statistics of one rule. Coverage, overlap and conflict are shares of all the occurrences."""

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


def analyse_rules(findings: Findings, answers: Sequence[Answer] | None = None) -> list[RuleReport]:
    """Report each rule's coverage, overlap and conflict, and its precision if `answers` on a gold set are given."""
    reports = []
    occurrences = max(findings.occurrences, 1)
    for rule in findings.rules:
        voted_on = [answer for answer in answers or () if rule.name in answer.votes]
        is_right = [answer.votes[rule.name] in answer.gold for answer in voted_on]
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
                gold_votes=None if answers is None else len(is_right),
                precision=sum(is_right) / len(is_right) if is_right else None,
                examples=rule.examples,
                reliability=rule.reliability,
            )
        )
    return reports


@dataclass(frozen=True)
class Collocation:
    """A readable entry of a decision list: a context that predicts a sense."""

    strength: float  # log odds
    context: str  # such as "river _", or "loan nearby"
    sense: str


def decision_list(tagger: Tagger, group: int, labels: pa.Table) -> list[Collocation]:
    """Return a word's decision list, strongest entry first.

    Features are stored as hashes, so they are named by finding them in the sentences of `labels`, the word's rows.
    An entry that none of those sentences has is left out.
    """
    hashes, _, entries = tagger.classifier.weights(group)
    if not entries.any() or len(labels) == 0:
        return []
    text = prepare_texts(labels["text"].combine_chunks(), tagger.language)
    start, stop = text.token_spans(np.arange(len(labels)), labels["start"].to_numpy(), labels["end"].to_numpy())
    reader = tagger.read(text).reader
    collocations = []
    contexts = reader.contexts(start, stop)
    features = np.hstack([contexts.local[:, :COLLOCATIONS], contexts.words])
    seen, first = np.unique(features, return_index=True)
    for index in np.flatnonzero((entries > 0) & np.isin(hashes, seen)):
        row, column = divmod(first[np.searchsorted(seen, hashes[index])], features.shape[1])
        if column < COLLOCATIONS:
            context = template_names(text, start[row], stop[row])[column]
        else:
            token = reader.word_tokens(start[row], stop[row])[column - COLLOCATIONS]
            context = f"{text.spelling.folded[text.tokens.type[token]]} nearby"
        sense = tagger.inventory.sense[tagger.inventory.sense_offsets[group] + entry_class(entries[index])]
        collocations.append(Collocation(float(entry_strength(entries[index])), context, str(sense)))
    return sorted(collocations, key=lambda entry: (-entry.strength, entry.context))
