"""Predict the senses of a gold set's instances with a model or a baseline, or read them from a key file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Ints, find
from ..core.errors import InputError
from ..core.parts_of_speech import NOUN, POS
from ..core.reporter import UnusedInput, amount, amount_is
from ..evidence import gloss_model
from ..evidence.gloss_model import fit_gloss_model
from ..evidence.scoring import Reading
from ..evidence.votes import Votes
from ..inventory.gold import read_keys
from ..inventory.instances import Gold, Instance, misplaced_targets
from ..inventory.inventory import ANY_POS, OTHER, Inventory, from_wordnet
from ..inventory.occurrences import Occurrences
from ..inventory.senses import find_sense
from ..knowledge.database import KnowledgeBase, as_lemma, is_key
from ..tagging.tagger import Tagger
from ..text.prepared import Prepared
from ..text.tokens import Spans

BASELINES = ("first-sense", "lesk")


@dataclass(frozen=True)
class Answer:
    """A system's prediction for one gold instance, with the gold senses to score it against."""

    id: str
    word: str  # such as bank.n
    gold: tuple[str, ...]
    senses: tuple[str, ...]  # none where the system gave no answer; several share the credit
    confidence: float | None = None
    choices: int | None = None  # the number of the word's senses, if known
    rank: int | None = None  # of the answer among WordNet's senses of the word, from 1
    votes: dict[str, str] = field(default_factory=dict)  # the sense of each rule that voted


def _word_name(lemma: str, pos: int | None) -> str:
    return lemma if pos is None else f"{lemma}.{POS[pos]}"


def answers_from_key_file(gold: Gold, path: str, unused: UnusedInput | None = None) -> list[Answer]:
    """Read another system's predictions for a gold set from a key file, and report ids that the gold lacks."""
    keys = read_keys(path)
    if not any(instance.id in keys for instance in gold.instances):
        raise InputError(
            f'{path} answers none of the gold ids, such as "{gold.instances[0].id}"; is it for another set?'
        )
    gold_ids = {instance.id for instance in gold.instances}
    (unused or UnusedInput()).lose(
        [f'{path}: "{name}" is no instance of the gold; correct its id' for name in keys if name not in gold_ids],
        "It is not scored",
    )
    answers = []
    for instance in gold.instances:
        lemma, pos = instance.word
        word = _word_name(lemma or as_lemma(gold.target(instance)), pos)
        answers.append(Answer(instance.id, word, instance.senses, keys.get(instance.id, ())))
    return answers


def _lesk_senses(wordnet: KnowledgeBase, inventory: Inventory, text: Prepared, occurrences: Occurrences) -> Ints:
    """Choose for each occurrence the sense whose definition shares most words with its sentence (Lesk 1986).

    Words are compared as written, and ties go to the earlier sense.
    """

    def definition(sense: int) -> list[str]:
        members = inventory.member[inventory.member_offsets[sense] : inventory.member_offsets[sense + 1]]
        texts = [str(inventory.description[sense]), *wordnet.definition.take(wordnet.synset[members]).to_pylist()]
        return " ".join(texts).split()

    spellings = text.tokens.spellings.to_pylist()
    chosen = []
    for sentence, group in zip(text.sentence[occurrences.start], occurrences.group, strict=True):
        start, stop = text.sentence_offsets[sentence : sentence + 2]
        context = {spellings[token_type] for token_type in text.tokens.type[start:stop]}
        senses = range(*inventory.sense_offsets[group : group + 2])
        overlaps = [len(context.intersection(definition(sense))) for sense in senses]
        chosen.append(senses[int(np.argmax(overlaps))])
    return np.array(chosen, np.int64)


@dataclass(frozen=True)
class _Routes:
    """The indices of a gold set's instances, divided by which model, if any, can predict their senses."""

    by_tagger: dict[int, int] = field(default_factory=dict)  # each with its group in the tagger's inventory
    by_seed_model: dict[int, int] = field(default_factory=dict)  # each with its entry in the wordnet
    unanswered: dict[int, Answer] = field(default_factory=dict)  # the wordnet lacks their word
    left_out: list[int] = field(default_factory=list)  # an induced run lacks their word


@dataclass(frozen=True)
class Answerer:
    """Predicts the senses of a gold set's instances with a tagger, or with one of `BASELINES`.

    A word that is in the wordnet but not in the tagger's inventory is answered by the gloss model and the prior.
    """

    tagger: Tagger
    wordnet: KnowledgeBase
    baseline: str | None = None
    warn: Callable[[str], None] = lambda _: None
    unused: UnusedInput | None = None  # by default, losses are only warned of
    _mapped_to_other: Counter[str] = field(default_factory=Counter)

    def answer(self, gold: Gold) -> list[Answer]:
        """Return a prediction for each gold instance, in order. A run of `induce` omits the words that it lacks."""
        text, start, stop = gold.tokens(self.tagger.language)
        problems = misplaced_targets(gold, self.wordnet, self.tagger.inventory)
        (self.unused or UnusedInput(self.warn)).lose(list(problems.values()), "It is scored as it stands")
        reading = self.tagger.read(text)
        detected = self.tagger.find(reading)
        routes = self._route(gold, detected, start)
        spans = Spans(start, stop, np.arange(len(start)))
        answers = dict(routes.unanswered)
        if routes.by_tagger:
            answers |= self._decide(self.tagger, reading, gold, spans, routes.by_tagger, detected)
        if routes.left_out:
            first = gold.instances[routes.left_out[0]]
            if not routes.by_tagger:
                raise InputError(
                    f'{first.place}: the run has no senses of "{gold.target(first)}", or of any other gold word'
                )
            self.warn(f"{amount_is(len(routes.left_out), 'instance')} left out, for words that the run lacks")
        if routes.by_seed_model:
            entries, groups = np.unique(list(routes.by_seed_model.values()), return_inverse=True)
            fallback = self._seed_tagger(from_wordnet(self.wordnet, entries))
            group_of_instance = dict(zip(routes.by_seed_model, groups, strict=True))
            answers |= self._decide(fallback, reading, gold, spans, group_of_instance, detected[:0])
            ambiguous = int((fallback.inventory.sizes[groups] > 1).sum())
            if ambiguous:
                self.warn(
                    f"the seed model answers {amount(ambiguous, 'instance')} of words that the run was not grown for"
                )
        if self.wordnet.is_listed and not self.tagger.inventory.custom:
            self._warn_of_missing_senses(answers, len(routes.unanswered))
        if self._mapped_to_other:
            names = ", ".join(f"{name} ({count:,})" for name, count in self._mapped_to_other.most_common(20))
            self.warn(f'these gold senses are not in the inventory, and count as "{OTHER}": {names}')
            self._mapped_to_other.clear()
        return [answers[index] for index in sorted(answers)]

    def _route(self, gold: Gold, detected: Occurrences, starts: Ints) -> _Routes:
        """Decide which model predicts each gold instance.

        `detected` are the occurrences that the tagger found by itself. `starts` has each instance's first token.
        """
        routes = _Routes()
        for index, (instance, row) in enumerate(zip(gold.instances, find(detected.start, starts), strict=True)):
            gold_lemma, pos = instance.word
            lemma = gold_lemma or as_lemma(gold.target(instance))
            groups = self.tagger.inventory.groups(lemma, pos)
            group = int(detected.group[row]) if row >= 0 else None
            if group is not None and (group in groups or (gold_lemma is None and self._allows_pos(group, pos))):
                routes.by_tagger[index] = group
            elif groups:
                routes.by_tagger[index] = groups[0]
            elif not self.tagger.has_named_senses:
                routes.left_out.append(index)
            elif self.wordnet.is_partial:
                raise InputError(
                    f'{instance.place}: this exported model knows only its own words, and not "{lemma}"; '
                    "leave the row out, or evaluate the run itself"
                )
            elif (entry := self._wordnet_entry(instance, lemma, pos)) is not None:
                routes.by_seed_model[index] = entry
            else:
                routes.unanswered[index] = Answer(instance.id, _word_name(lemma, pos), instance.senses, ())
        return routes

    def _warn_of_missing_senses(self, answers: dict[int, Answer], unanswered: int) -> None:
        def has_gold_sense(answer: Answer) -> bool:
            lemma = answer.word.rpartition(".")[0]
            senses = [self.wordnet.find_sense(name, lemma) for name in answer.gold]
            entries = [self.wordnet.sense_entry[sense] for sense in senses if sense is not None]
            return any(str(self.wordnet.lemma[entry]) == lemma for entry in entries)

        missing = len(answers) - sum(map(has_gold_sense, answers.values()))
        if missing:
            self.warn(
                f"the wordnet lacks the gold sense of {missing:,} of {len(answers):,} instances, which count as wrong; "
                f"it lacks the word itself of {unanswered:,}, which get no answer"
            )

    def _allows_pos(self, group: int, pos: int | None) -> bool:
        return pos is None or self.tagger.inventory.pos[group] in (pos, ANY_POS)

    def _wordnet_entry(self, instance: Instance, lemma: str, pos: int | None) -> int | None:
        entries = [entry for entry in self.wordnet.entries(lemma) if pos in (None, self.wordnet.pos[entry])]
        if not entries and not self.wordnet.is_listed:
            raise InputError(
                f'{instance.place}: "{lemma}" is in neither the inventory nor WordNet; check its lemma and pos'
            )
        return next(iter(entries), None)

    def _seed_tagger(self, inventory: Inventory) -> Tagger:
        lexicon = self.tagger.lexicon
        statistics = self.tagger.statistics
        glosses = fit_gloss_model(self.wordnet, lexicon, statistics.vectors, inventory, statistics.frames)
        prior = gloss_model.prior_from_counts(self.wordnet, inventory)
        return Tagger(lexicon, statistics, inventory, glosses, prior, discourse=self.tagger.discourse)

    def _decide(
        self, tagger: Tagger, reading: Reading, gold: Gold, spans: Spans, groups: dict[int, int], detected: Occurrences
    ) -> dict[int, Answer]:
        """Answer some gold instances. `groups` maps their indices to their words in the tagger's inventory.

        The `detected` occurrences around them are decided too, for the one-sense-per-discourse vote.
        """
        inventory = tagger.inventory
        text = reading.analysis.text
        targets = spans[np.array(list(groups), np.int64)]
        target_groups = np.array(list(groups.values()), np.int64)
        pos = np.where(inventory.pos[target_groups] == ANY_POS, NOUN, inventory.pos[target_groups])
        others = detected[~targets.cover(len(text.tokens))[detected.start]]
        occurrences = Occurrences(targets.start, targets.stop, target_groups, pos) + others
        votes: list[dict[str, str]] = [{} for _ in range(len(occurrences))]
        confidences: list[float | None] = [None] * len(targets)
        if self.baseline == "first-sense":
            predicted = inventory.sense_offsets[target_groups]
        elif self.baseline == "lesk":
            predicted = _lesk_senses(self.wordnet, inventory, text, occurrences[: len(targets)])
        else:
            order = np.argsort(occurrences.start, kind="stable")
            advice = tagger.advise(reading, occurrences[order])
            decisions = tagger.decide(reading, occurrences[order], advice)
            for failure in advice.failures(tagger.rules):
                self.warn(failure)
            all_votes = [*advice.votes, Votes.of(decisions.collocation)]
            for rule, rule_votes in zip(tagger.rule_weights, all_votes, strict=True):
                names = inventory.sense.take(rule_votes.sense).to_pylist()
                for row, name in zip(order[rule_votes.row].tolist(), names, strict=True):
                    votes[row][rule] = name
            decisions = decisions[np.argsort(order)[: len(targets)]]
            predicted = decisions.sense
            confidences = decisions.confidence.astype(float).round(4).tolist()
        answers = {}
        for row, (index, group) in enumerate(groups.items()):
            instance = gold.instances[index]
            senses = inventory.senses(group)
            answers[index] = Answer(
                instance.id,
                inventory.name(group),
                self._gold_senses(inventory, group, instance),
                (str(inventory.sense[predicted[row]]),),
                confidences[row],
                choices=senses.stop - senses.start,
                rank=None if inventory.custom else int(predicted[row]) - senses.start + 1,
                votes=votes[row],
            )
        return answers

    def _gold_senses(self, inventory: Inventory, group: int, instance: Instance) -> tuple[str, ...]:
        if not self.tagger.has_named_senses:  # clusters are compared with the gold's names as they are
            return instance.senses
        return tuple(self._inventory_name(inventory, group, sense, instance.place) for sense in instance.senses)

    def _inventory_name(self, inventory: Inventory, group: int, gold_sense: str, location: str) -> str:
        """Translate a gold sense to the inventory's name for it. A WordNet key maps to the sense that includes it."""
        wordnet = self.wordnet
        sense = find_sense(inventory, wordnet, group, gold_sense)
        if sense is not None:
            return str(inventory.sense[sense])
        if wordnet.is_listed and not inventory.custom:
            return gold_sense
        names = inventory.sense[inventory.senses(group)].to_pylist()
        if is_key(gold_sense):
            if wordnet.find_sense(gold_sense) is None:
                raise InputError(
                    f'{location}: WordNet {wordnet.version} has no sense "{gold_sense}"; '
                    "is the gold for another version?"
                )
            return OTHER if OTHER in names else gold_sense
        if OTHER in names:
            self._mapped_to_other[f'"{gold_sense}" of {inventory.name(group)}'] += 1
            return OTHER
        if inventory.custom:
            fix = f"the inventory has {', '.join(names)}"
        else:
            fix = "give the --run that was grown with these senses"
        raise InputError(f'{location}: "{gold_sense}" is no sense of {inventory.name(group)}; {fix}')
