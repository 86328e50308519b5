"""Answer the instances of a gold set, with a model, a baseline or another system's key file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import find
from ..core.errors import InputError
from ..core.parts_of_speech import NOUN, POS
from ..core.reporter import UnusedInput, amount, amount_is
from ..evidence import priors
from ..evidence.gloss_model import fit_gloss_model
from ..evidence.reading import Reading
from ..evidence.votes import Votes
from ..inventory.gold import read_keys
from ..inventory.instances import Gold, Instance, misplaced_targets
from ..inventory.inventory import ANY_POS, OTHER, Inventory, from_wordnet
from ..inventory.occurrences import Occurrences
from ..inventory.senses import find_sense
from ..knowledge.database import KnowledgeBase, as_lemma, is_key
from ..tagging.tagger import Tagger
from ..text.tokens import Spans
from . import baselines


@dataclass(frozen=True)
class Answer:
    id: str
    word: str  # such as bank.n
    gold: tuple[str, ...]
    senses: tuple[str, ...]  # none where the system gave no answer; several share the credit
    confidence: float | None = None
    choices: int | None = None  # the word's senses, if known
    rank: int | None = None  # of the answer among WordNet's senses of the word, from 1
    votes: dict[str, str] = field(default_factory=dict)  # the sense of each rule that voted


def from_key_file(gold: Gold, path: str, unused: UnusedInput | None = None) -> list[Answer]:
    keys = read_keys(path)
    answers = []
    if not any(instance.id in keys for instance in gold.instances):
        raise InputError(
            f'{path} answers none of the gold ids, such as "{gold.instances[0].id}"; is it for another set?'
        )
    names = {each.id for each in gold.instances}
    (unused or UnusedInput()).lose(
        [f'{path}: "{name}" is no instance of the gold; correct its id' for name in keys if name not in names],
        "It is not scored",
    )
    for instance in gold.instances:
        lemma, pos = instance.word
        lemma = lemma or as_lemma(gold.target(instance))
        answers.append(
            Answer(
                instance.id, lemma + ("" if pos is None else f".{POS[pos]}"), instance.senses, keys.get(instance.id, ())
            )
        )
    return answers


@dataclass(frozen=True)
class Answerer:
    """Answers every instance whose word the wordnet has. A word outside the tagger's inventory gets the gloss model."""

    tagger: Tagger
    wordnet: KnowledgeBase
    baseline: str | None = None
    warn: Callable[[str], None] = lambda _: None
    unused: UnusedInput | None = None  # by default, losses are only warned of
    _taken_for_other: Counter[str] = field(default_factory=Counter)

    def answer(self, gold: Gold) -> list[Answer]:
        text, start, stop = gold.tokens(self.tagger.language)
        problems = misplaced_targets(gold, self.wordnet, self.tagger.inventory)
        (self.unused or UnusedInput(self.warn)).lose(list(problems.values()), "It is scored as it stands")
        reading = self.tagger.read(text)
        found = self.tagger.find(reading)
        own = {}
        other = {}
        unasked = []
        unknown = {}
        for number, (instance, at) in enumerate(zip(gold.instances, find(found.start, start), strict=True)):
            lemma, pos = instance.word
            tagged = int(found.group[at]) if at >= 0 else None
            written = as_lemma(gold.target(instance))
            groups = self.tagger.inventory.groups(lemma or written, pos)
            if tagged is not None and (tagged in groups or (lemma is None and self._fits(tagged, pos))):
                own[number] = tagged
            elif groups:
                own[number] = groups[0]
            elif not self.tagger.has_named_senses:
                unasked.append(number)
            elif (entry := self._entry(instance, lemma or written, pos)) is not None:
                other[number] = entry
            else:
                name = (lemma or written) + ("" if pos is None else f".{POS[pos]}")
                unknown[number] = Answer(instance.id, name, instance.senses, ())

        spans = Spans(start, stop, np.arange(len(start)))
        answers = unknown | (self._decide(self.tagger, reading, gold, spans, own, found) if own else {})
        if unasked:
            first = gold.instances[min(unasked)]
            if not own:
                raise InputError(
                    f'{first.place}: the run has no senses of "{gold.target(first)}", or of any other gold word'
                )
            self.warn(f"{amount_is(len(unasked), 'instance')} left out, for words that the run lacks")
        if other:
            entries, groups_of_other = np.unique(list(other.values()), return_inverse=True)
            fallback = self._gloss_tagger(from_wordnet(self.wordnet, entries))
            answers |= self._decide(
                fallback, reading, gold, spans, dict(zip(other, groups_of_other, strict=True)), found[:0]
            )
            ambiguous = int((fallback.inventory.sizes[groups_of_other] > 1).sum())
            if ambiguous:
                self.warn(
                    f"the seed model answers {amount(ambiguous, 'instance')} of words that the run was not grown for"
                )
        if self.wordnet.is_listed and not self.tagger.inventory.custom:
            self._warn_of_gaps(answers, len(unknown))
        if self._taken_for_other:
            names = ", ".join(f"{name} ({count:,})" for name, count in self._taken_for_other.most_common(20))
            self.warn(f'these gold senses are not in the inventory, and count as "{OTHER}": {names}')
            self._taken_for_other.clear()
        return [answers[number] for number in sorted(answers)]

    def _warn_of_gaps(self, answers: dict[int, Answer], unknown: int) -> None:
        def is_held(answer: Answer) -> bool:
            lemma = answer.word.rpartition(".")[0]
            senses = [self.wordnet.find_sense(each, lemma) for each in answer.gold]
            return any(
                str(self.wordnet.lemma[self.wordnet.sense_entry[sense]]) == lemma
                for sense in senses
                if sense is not None
            )

        if lacking := len(answers) - sum(map(is_held, answers.values())):
            self.warn(
                f"the wordnet lacks the gold sense of {lacking:,} of {len(answers):,} instances, which count as wrong; "
                f"it lacks the word itself of {unknown:,}, which get no answer"
            )

    def _fits(self, group: int, pos: int | None) -> bool:
        return pos is None or self.tagger.inventory.pos[group] in (pos, ANY_POS)

    def _entry(self, instance: Instance, lemma: str, pos: int | None) -> int | None:
        entries = [entry for entry in self.wordnet.entries(lemma) if pos in (None, self.wordnet.pos[entry])]
        if not entries and not self.wordnet.is_listed:
            raise InputError(
                f'{instance.place}: "{lemma}" is in neither the inventory nor WordNet; check its lemma and pos'
            )
        return next(iter(entries), None)

    def _gloss_tagger(self, inventory: Inventory) -> Tagger:
        statistics = self.tagger.statistics
        glosses = fit_gloss_model(self.wordnet, self.tagger.lexicon, statistics.vectors, inventory, statistics.frames)
        prior = priors.from_counts(self.wordnet, inventory)
        return Tagger(
            self.tagger.lexicon, self.tagger.statistics, inventory, glosses, prior, discourse=self.tagger.discourse
        )

    def _decide(
        self, tagger: Tagger, reading: Reading, gold: Gold, spans: Spans, groups: dict[int, int], found: Occurrences
    ) -> dict[int, Answer]:
        """Answer the instances in `groups`. The other occurrences in their documents vote too."""
        inventory = tagger.inventory
        asked = spans[np.array(list(groups), np.int64)]
        group = np.array(list(groups.values()), np.int64)
        pos = np.where(inventory.pos[group] == ANY_POS, NOUN, inventory.pos[group])
        rest = found[~asked.cover(len(reading.analysis.text.tokens))[found.start]]
        together = Occurrences(asked.start, asked.stop, group, pos) + rest
        votes: list[dict[str, str]] = [{} for _ in range(len(together))]
        confidence: list[float | None] = [None] * len(asked)
        if self.baseline == "first-sense":
            sense = baselines.first_sense(inventory, together[: len(asked)])
        elif self.baseline == "lesk":
            sense = baselines.lesk(self.wordnet, inventory, reading.analysis.text, together[: len(asked)])
        else:
            order = np.argsort(together.start, kind="stable")
            advice = tagger.advise(reading, together[order])
            decisions = tagger.decide(reading, together[order], advice)
            for failure in advice.failures(tagger.rules):
                self.warn(failure)
            for rule, cast in zip(tagger.rule_weights, [*advice.votes, Votes.of(decisions.collocation)], strict=True):
                for row, name in zip(
                    order[cast.row].tolist(), inventory.sense.take(cast.sense).to_pylist(), strict=True
                ):
                    votes[row][rule] = name
            decisions = decisions[np.argsort(order)[: len(asked)]]
            sense = decisions.sense
            confidence = decisions.confidence.astype(float).round(4).tolist()
        answers = {}
        for row, (number, its_group) in enumerate(groups.items()):
            instance = gold.instances[number]
            senses = inventory.senses(its_group)
            answers[number] = Answer(
                instance.id,
                inventory.name(its_group),
                self._gold(inventory, its_group, instance),
                (str(inventory.sense[sense[row]]),),
                confidence[row],
                choices=senses.stop - senses.start,
                rank=None if inventory.custom else int(sense[row]) - senses.start + 1,
                votes=votes[row],
            )
        return answers

    def _gold(self, inventory: Inventory, group: int, instance: Instance) -> tuple[str, ...]:
        if not self.tagger.has_named_senses:  # the gold's senses are only names of classes
            return instance.senses
        return tuple(self._in_inventory(inventory, group, sense, instance.place) for sense in instance.senses)

    def _in_inventory(self, inventory: Inventory, group: int, written: str, place: str) -> str:
        """A gold sense in the inventory's terms: a WordNet key stands for the sense that it is merged into."""
        senses = inventory.senses(group)
        wordnet = self.wordnet
        names = inventory.sense[senses].to_pylist()
        sense = find_sense(inventory, wordnet, group, written)
        if sense is not None:
            return str(inventory.sense[sense])
        if wordnet.is_listed and not inventory.custom:
            return written
        if is_key(written):
            if wordnet.find_sense(written) is None:
                raise InputError(
                    f'{place}: WordNet {wordnet.version} has no sense "{written}"; is the gold for another version?'
                )
            return OTHER if OTHER in names else written
        if OTHER in names:
            self._taken_for_other[f'"{written}" of {inventory.name(group)}'] += 1
            return OTHER
        fix = (
            f"the inventory has {', '.join(names)}"
            if inventory.custom
            else "give the --run that was grown with these senses"
        )
        raise InputError(f'{place}: "{written}" is no sense of {inventory.name(group)}; {fix}')
