"""Seeds: the occurrences that a person labelled, in a `--seeds` file or in `review`, resolved against the inventory."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints, find, ranges
from ..core.errors import InputError
from ..core.hashing import hash_pair
from ..core.parts_of_speech import NOUN, POS
from ..core.reporter import UnusedInput, amount_is
from ..corpus.documents import Document
from ..knowledge.database import KnowledgeBase, as_lemma, is_key, lemma_named
from ..text.language import Language
from ..text.prepared import Prepared, prepare
from ..text.tokens import Spans
from .instances import Gold, Instance, misplaced_targets
from .inventory import ANY_POS, OTHER, Inventory
from .occurrences import Occurrences
from .senses import find_sense, sense_hint
from .verdicts import KeptFields, Verdict, kept_lists


class ExampleOrigin(IntEnum):
    """How a labelled example was obtained."""

    SEED = 0  # from the seeds file
    REVIEWED = 1  # shown by `review`, and given a sense
    REJECTED = 2  # reviewed as none of the word's senses; its `sense` only identifies the word
    PICKED = 3  # picked out for review by a person, mostly because its label was wrong


def _origins_or_seed(stored: Ints | None, count: int) -> Ints:
    """Return the stored origins, or all `SEED` for a file of a release that stored none."""
    return np.zeros(count, np.int8) if stored is None else stored


@dataclass(frozen=True)
class ExampleIndex:
    """The seeds indexed by sentence hash, without their text. It recognises a seed in any copy of its sentence."""

    sentence: Ints  # (seeds,) sorted hashes
    place: Ints  # (seeds,) the offset of the first token in its sentence
    length: Ints  # (seeds,) in tokens
    sense: Ints  # (seeds,)
    pos: Ints  # (seeds,)
    lesson: Ints | None = None  # the stored name of `origins`

    @property
    def origins(self) -> Ints:
        """The `ExampleOrigin` of each seed."""
        return _origins_or_seed(self.lesson, len(self.sense))

    @property
    def dedup_keys(self) -> Ints:
        """Each seed's deduplication key: a hash of its sentence and its token offset, as for a corpus occurrence."""
        return hash_pair(self.sentence, self.place)

    def find(self, text: Prepared, inventory: Inventory) -> tuple[Occurrences, Ints]:
        """Return the occurrences of seeds in a text, and the index of the seed that each matches."""
        first = np.searchsorted(self.sentence, text.sentence_keys, "left")
        counts = np.searchsorted(self.sentence, text.sentence_keys, "right") - first
        seed = ranges(first, counts)
        start = np.repeat(text.sentence_offsets[:-1], counts) + self.place[seed]
        group = inventory.sense_group[self.sense[seed]]
        return Occurrences(start, start + self.length[seed], group, self.pos[seed]), seed

    def among(self, text: Prepared, inventory: Inventory, occurrences: Occurrences) -> Occurrences:
        """Return `occurrences` plus the seeds found in `text`, in text order. A seed replaces any that it overlaps."""
        seeds, _ = self.find(text, inventory)
        covered = np.append(0, np.cumsum(Spans(seeds.start, seeds.stop, seeds.group).cover(len(text.tokens))))
        merged = occurrences[covered[occurrences.start] == covered[occurrences.stop]] + seeds
        return merged[np.argsort(merged.start, kind="stable")]


@dataclass(frozen=True)
class Examples:
    """The seeds with the text of their documents, in text order."""

    source: str
    text: pa.Array  # (documents,)
    doc_id: pa.Array  # (documents,)
    start: Ints  # (seeds,) the first token, counted over all documents
    stop: Ints  # (seeds,) one past the last
    sense: Ints  # (seeds,)
    pos: Ints  # (seeds,)
    # (seeds,) null unless the seed was copied from a run's labels, in which case it keeps that row's corpus location
    label_id: pa.Array
    label_source: pa.Array
    label_doc_start: pa.Array
    lesson: Ints | None = None  # the stored name of `origins`
    label_kept: pa.Array | None = None  # (seeds,) lists of the values of `--keep`, null where they are not known

    @property
    def origins(self) -> Ints:
        """The `ExampleOrigin` of each seed."""
        return _origins_or_seed(self.lesson, len(self.sense))

    def without_rejected(self) -> "Examples":
        """Drop the examples that a reviewer marked as none of their word's senses."""
        rows = np.flatnonzero(self.origins != ExampleOrigin.REJECTED)
        columns = ["start", "stop", "sense", "pos", "label_id", "label_source", "label_doc_start", "lesson"]
        return replace(self, **{name: getattr(self, name).take(rows) for name in columns})

    def with_kept(self, kept: KeptFields) -> "Examples":
        """Attach the corpus fields that `--keep` names to the seeds that were copied from a run's output labels."""
        return replace(self, label_kept=kept_lists(kept, self.label_id))

    def read(self, inventory: Inventory, language: Language, kept_fields: int = 0) -> tuple[Prepared, Occurrences]:
        """Return the seeds' tokenised documents, each with `kept_fields` null metadata fields, and the seeds' spans."""
        documents = [
            Document(text, self.source, doc_id, (None,) * kept_fields)
            for text, doc_id in zip(self.text.to_pylist(), self.doc_id.to_pylist(), strict=True)
        ]
        occurrences = Occurrences(self.start, self.stop, inventory.sense_group[self.sense], self.pos)
        return prepare(documents, language), occurrences

    def index(self, inventory: Inventory, language: Language) -> ExampleIndex:
        """Index the seeds by sentence hash. A seed that runs past the end of its sentence is cut there."""
        text, _ = self.read(inventory, language)
        sentence = text.sentence[self.start]
        keys = text.sentence_keys[sentence]
        offset = self.start - text.sentence_offsets[sentence]
        length = np.minimum(self.stop, text.sentence_offsets[sentence + 1]) - self.start
        order = np.lexsort((offset, keys))
        return ExampleIndex(*(column[order] for column in (keys, offset, length, self.sense, self.pos, self.origins)))


def resolve_examples(
    gold: Gold,
    verdicts: Sequence[Verdict],
    source: str,
    inventory: Inventory,
    wordnet: KnowledgeBase,
    language: Language,
    find_words: Callable[[Prepared], Occurrences],
    unused: UnusedInput,
) -> Examples | None:
    """Map the seeds in `gold` and the review decisions to senses of the inventory. Return None if none is left.

    A repeated seed counts once, seeds that conflict are dropped, and a review decision overrides a seed. `unused` is
    told of every seed that is left out.
    """
    gold, origins = _with_verdicts(gold, verdicts, inventory, wordnet, unused.note)
    if not gold.instances:
        return None
    text, start, stop = gold.tokens(language)
    occurrences = find_words(text)
    dedup_keys = text.dedup_keys(start).tolist()
    seeds: dict[int, tuple[int, int]] = {}  # by deduplication key: the first instance, and its sense
    disputed: dict[int, str] = {}
    misplaced = misplaced_targets(gold, wordnet, inventory)
    no_target = []
    several = []
    overruled = []
    for number, (instance, occurrence) in enumerate(zip(gold.instances, find(occurrences.start, start), strict=True)):
        if number in misplaced:
            continue
        lemmas = [str(inventory.lemma[occurrences.group[occurrence]])] if occurrence >= 0 else []
        sense = _resolve_sense(instance, [*lemmas, as_lemma(gold.target(instance))], inventory, wordnet)
        if sense is None:
            no_target.append(_no_target_message(gold, instance))
            continue
        if len(set(instance.senses)) > 1:
            several.append(f'{instance.place}: a seed has one sense, so only "{instance.senses[0]}" is used; keep one')
        first, first_sense = seeds.setdefault(dedup_keys[number], (number, sense))
        if origins[number] == ExampleOrigin.SEED and (first_sense != sense or origins[first] == ExampleOrigin.REJECTED):
            problem = f"{instance.place}: {gold.instances[first].place} gives the same occurrence another sense"
            if origins[first] == ExampleOrigin.SEED:
                disputed.setdefault(dedup_keys[number], f"{problem}; keep one")
            else:
                overruled.append(f"{problem}; correct the seed, or delete it")
    if not seeds:
        raise InputError(f"{source}: no seed is of a target word. {[*misplaced.values(), *no_target][0]}")
    unused.lose(list(disputed.values()), "Both seeds are left out")
    for problems in (list(misplaced.values()), no_target, overruled):
        unused.lose(problems, "The seed is left out")
    unused.lose(several)
    undisputed = [seed for key, seed in seeds.items() if key not in disputed]
    if not undisputed:
        return None

    rows, senses = np.array(sorted(undisputed, key=lambda seed: start[seed[0]]), np.int32).T
    instances = [gold.instances[row] for row in rows]
    stated_pos = np.array([NOUN if instance.word[1] is None else instance.word[1] for instance in instances], np.int8)
    group_pos = inventory.pos[inventory.sense_group[senses]]
    label_id, label_source, label_doc_start = zip(*_label_locations(instances), strict=True)
    return Examples(
        source=source,
        text=pa.array(gold.documents, pa.string()),
        doc_id=pa.array(gold.doc_ids, pa.string()),
        start=start[rows].astype(np.int32),
        stop=stop[rows].astype(np.int32),
        sense=senses.copy(),
        pos=np.where(group_pos == ANY_POS, stated_pos, group_pos),
        label_id=pa.array(label_id, pa.string()),
        label_source=pa.array(label_source, pa.string()),
        label_doc_start=pa.array(label_doc_start, pa.int64()),
        lesson=np.array(origins, np.int8)[rows],
    )


def _with_verdicts(
    gold: Gold, verdicts: Sequence[Verdict], inventory: Inventory, wordnet: KnowledgeBase, warn: Callable[[str], None]
) -> tuple[Gold, list[ExampleOrigin]]:
    """Return `gold` with the review decisions prepended, newest first for precedence, and each instance's origin."""
    texts = list(gold.documents)
    doc_ids = list(gold.doc_ids)
    instances = []
    origins = []
    for verdict in sorted(verdicts, key=lambda verdict: verdict.time, reverse=True):
        item = verdict.item
        pos = POS.index(item.pos)
        groups = inventory.groups(item.lemma, pos)
        if not groups:
            continue
        names = inventory.sense[inventory.senses(groups[0])].to_pylist()
        name = verdict.sense or (OTHER if OTHER in names else names[0])
        if find_sense(inventory, wordnet, groups[0], name) is None:
            continue
        place = f"review/{item.id}.json"
        label = (item.source, item.doc_start or 0)
        instances.append(Instance(item.id, len(texts), item.start, item.end, item.lemma, pos, (name,), place, label))
        if verdict.sense or name == OTHER:
            origins.append(ExampleOrigin.PICKED if verdict.drawn == "picked" else ExampleOrigin.REVIEWED)
        else:
            origins.append(ExampleOrigin.REJECTED)
        texts.append(item.text)
        doc_ids.append(item.doc_id)
    skipped = len(verdicts) - len(instances)
    if skipped:
        warn(f"{amount_is(skipped, 'decision')} kept from review but not used, for senses that the inventory now lacks")
    return Gold(texts, doc_ids, instances + gold.instances), origins + [ExampleOrigin.SEED] * len(gold.instances)


def _resolve_sense(instance: Instance, guesses: list[str], inventory: Inventory, wordnet: KnowledgeBase) -> int | None:
    """Return the inventory's sense that an instance names, or None if its word is not a target.

    `guesses` are the lemmas to try if the instance states none. A sense that does not exist raises an `InputError`.
    """
    stated_lemma, pos = instance.word
    written = instance.senses[0]
    lemmas = [stated_lemma] if stated_lemma else guesses
    groups = [group for lemma in lemmas for group in inventory.groups(lemma, pos)]
    for group in groups:
        sense = find_sense(inventory, wordnet, group, written)
        if sense is not None:
            return sense
    if is_key(written) and wordnet.find_sense(written) is None:
        raise InputError(
            f'{instance.place}: WordNet {wordnet.version} has no sense "{written}"; '
            f'see "sensegrow senses {lemma_named(written)}"'
        )
    if groups:
        raise InputError(
            f'{instance.place}: "{written}" is no sense of {inventory.name(groups[0])}; '
            f"{sense_hint(inventory, groups[0])}"
        )
    return None


def _no_target_message(gold: Gold, instance: Instance) -> str:
    lemma, pos = instance.word
    word = (lemma or gold.target(instance)) + ("" if pos is None else f".{POS[pos]}")
    return f'{instance.place}: "{word}" is not a target word; check the row, or add it to --words or the inventory'


def _label_locations(instances: list[Instance]) -> list[tuple[object, ...]]:
    """Return (id, source, doc_start) for each instance copied from a run's output with a unique id; else Nones."""
    id_counts = Counter(instance.id for instance in instances)
    return [
        (instance.id, *instance.label) if instance.label and id_counts[instance.id] == 1 else (None, None, None)
        for instance in instances
    ]
