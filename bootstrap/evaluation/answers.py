"""Answer the instances of a gold set, with a model, a baseline or another system's key file."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bootstrap import priors
from bootstrap.arrays import find
from bootstrap.corpus.documents import Document
from bootstrap.errors import InputError
from bootstrap.evaluation import baselines
from bootstrap.evaluation.gold import Gold, Instance, read_keys
from bootstrap.inventory.inventory import ANY_POS, Inventory, from_wordnet
from bootstrap.inventory.occurrences import Occurrences
from bootstrap.inventory.table import OTHER
from bootstrap.models.table import Classifier
from bootstrap.seeds import fit_seeds
from bootstrap.tagger import Reading, Tagger
from bootstrap.text.phrases import Spans
from bootstrap.text.prepared import prepare
from bootstrap.wordnet.database import NOUN, POS, WordNet, as_lemma

_KEY_POS = {"1": 0, "2": 1, "3": 2, "4": 3, "5": 2}


@dataclass(frozen=True)
class Answer:
    id: str
    word: str  # such as bank.n
    gold: tuple[str, ...]
    senses: tuple[str, ...]  # none where the system gave no answer; several share the credit
    confidence: float | None = None


def _stated_word(instance: Instance) -> tuple[str | None, int | None]:
    """The gold lemma and part of speech. A sense key states both."""
    lemma, mark, rest = instance.senses[0].partition("%")
    if not mark or instance.lemma not in (None, lemma):
        return instance.lemma, instance.pos
    return lemma, _KEY_POS.get(rest[:1]) if instance.pos is None else instance.pos


def from_key_file(gold: Gold, path: str) -> list[Answer]:
    keys, answers = read_keys(path), []
    if not any(instance.id in keys for instance in gold.instances):
        raise InputError(
            f'{path} answers none of the gold ids, such as "{gold.instances[0].id}"; is it for another set?'
        )
    for instance in gold.instances:
        lemma, pos = _stated_word(instance)
        lemma = lemma or as_lemma(gold.documents[instance.document][instance.start : instance.end])
        answers.append(
            Answer(
                instance.id, lemma + ("" if pos is None else f".{POS[pos]}"), instance.senses, keys.get(instance.id, ())
            )
        )
    return answers


@dataclass(frozen=True)
class Answerer:
    """Gives every instance an answer. A word outside the tagger's inventory gets WordNet's seed model."""

    tagger: Tagger
    wordnet: WordNet
    baseline: str | None = None
    warn: Callable[[str], None] = lambda _: None
    _taken_for_other: Counter[str] = field(default_factory=Counter)

    def answer(self, gold: Gold) -> list[Answer]:
        text = prepare([Document(text) for text in gold.documents])
        reading = self.tagger.read(text)
        places = np.array([(each.document, each.start, each.end) for each in gold.instances]).T
        start, stop = text.token_spans(*places)
        found = self.tagger.find(reading)
        own, other = {}, {}
        for number, (instance, at) in enumerate(zip(gold.instances, find(found.start, start), strict=True)):
            if start[number] >= stop[number]:
                raise InputError(f"{instance.place}: the target holds no word; mark the word itself")
            lemma, pos = _stated_word(instance)
            tagged = int(found.group[at]) if at >= 0 else None
            written = as_lemma(gold.documents[instance.document][instance.start : instance.end])
            groups = self.tagger.inventory.groups(lemma or written, pos)
            if tagged is not None and (tagged in groups or (lemma is None and self._fits(tagged, pos))):
                own[number] = tagged
            elif groups:
                own[number] = groups[0]
            else:
                other[number] = self._entry(instance, lemma or written, pos)

        spans = Spans(start, stop, np.arange(len(start)))
        answers = self._decide(self.tagger, reading, gold, spans, own, found)
        if other:
            entries, groups_of_other = np.unique(list(other.values()), return_inverse=True)
            seeded = self._seed_tagger(from_wordnet(self.wordnet, entries))
            answers |= self._decide(
                seeded, reading, gold, spans, dict(zip(other, groups_of_other, strict=True)), found[:0]
            )
            if ambiguous := int((seeded.inventory.sizes[groups_of_other] > 1).sum()):
                self.warn(
                    f"{ambiguous:,} instances are of words that the run was not grown for; the seed model answers them"
                )
        if self._taken_for_other:
            names = ", ".join(f"{name} ({count:,})" for name, count in self._taken_for_other.most_common(20))
            self.warn(f'these gold senses are not in the inventory, and count as "{OTHER}": {names}')
            self._taken_for_other.clear()
        return [answers[number] for number in range(len(gold.instances))]

    def _fits(self, group: int, pos: int | None) -> bool:
        return pos is None or self.tagger.inventory.pos[group] in (pos, ANY_POS)

    def _entry(self, instance: Instance, lemma: str, pos: int | None) -> int:
        entries = [entry for entry in self.wordnet.entries(lemma) if pos in (None, self.wordnet.pos[entry])]
        if not entries:
            raise InputError(
                f'{instance.place}: "{lemma}" is in neither the inventory nor WordNet; check its lemma and pos'
            )
        return entries[0]

    def _seed_tagger(self, inventory: Inventory) -> Tagger:
        seeds = fit_seeds(self.wordnet, self.tagger.lexicon, self.tagger.language.vectors, inventory)
        prior = priors.from_counts(self.wordnet, inventory)
        return dataclasses.replace(
            self.tagger, inventory=inventory, seeds=seeds, prior=prior, classifier=Classifier(), shared=None, rules=()
        )

    def _decide(
        self, tagger: Tagger, reading: Reading, gold: Gold, spans: Spans, groups: dict[int, int], found: Occurrences
    ) -> dict[int, Answer]:
        """Answer the instances in `groups`. The other occurrences in their documents vote too."""
        inventory, asked = tagger.inventory, spans[np.array(list(groups), np.int64)]
        group = np.array(list(groups.values()), np.int64)
        pos = np.where(inventory.pos[group] == ANY_POS, NOUN, inventory.pos[group])
        rest = found[~asked.cover(len(reading.analysis.text.tokens))[found.start]]
        columns = zip((asked.start, asked.stop, group, pos), (rest.start, rest.stop, rest.group, rest.pos), strict=True)
        together = Occurrences(*map(np.concatenate, columns))
        confidence: list[float | None] = [None] * len(asked)
        if self.baseline == "first-sense":
            sense = baselines.first_sense(inventory, together[: len(asked)])
        elif self.baseline == "lesk":
            sense = baselines.lesk(self.wordnet, inventory, reading.analysis.text, together[: len(asked)])
        else:
            order = np.argsort(together.start, kind="stable")
            decisions = tagger.decide(reading, together[order])[np.argsort(order)[: len(asked)]]
            sense, confidence = decisions.sense, decisions.confidence.astype(float).round(4).tolist()
        answers = {}
        for (number, its_group), name, sure in zip(
            groups.items(), inventory.sense.take(sense).to_pylist(), confidence, strict=True
        ):
            instance = gold.instances[number]
            answers[number] = Answer(
                instance.id, inventory.name(its_group), self._gold(inventory, its_group, instance), (name,), sure
            )
        return answers

    def _gold(self, inventory: Inventory, group: int, instance: Instance) -> tuple[str, ...]:
        return tuple(self._in_inventory(inventory, group, sense, instance.place) for sense in instance.senses)

    def _in_inventory(self, inventory: Inventory, group: int, written: str, place: str) -> str:
        """A gold sense in the inventory's terms: a WordNet key stands for the sense that it is merged into."""
        senses, wordnet = inventory.senses(group), self.wordnet
        names = inventory.sense[senses].to_pylist()
        if written in names:
            return written
        if "%" in written:
            if (key := wordnet.find_sense(written)) is None:
                raise InputError(
                    f'{place}: WordNet {wordnet.version} has no sense "{written}"; is the gold for another version?'
                )
            members = slice(inventory.member_offsets[senses.start], inventory.member_offsets[senses.stop])
            merged = inventory.member_sense[members][wordnet.synset[inventory.member[members]] == wordnet.synset[key]]
            return str(inventory.sense[merged[0]]) if len(merged) else OTHER if OTHER in names else written
        if OTHER in names:
            self._taken_for_other[f'"{written}" of {inventory.name(group)}'] += 1
            return OTHER
        fix = (
            f"the inventory has {', '.join(names)}"
            if inventory.custom
            else "give the --run that was grown with these senses"
        )
        raise InputError(f'{place}: "{written}" is no sense of {inventory.name(group)}; {fix}')
