"""The examples that a person labelled: `--seeds`, and the decisions of `review`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, find, ranges
from ..core.errors import InputError
from ..core.hashing import chain
from ..core.parts_of_speech import NOUN, POS
from ..core.reporter import amount_is
from ..core.unused import Unused
from ..corpus.documents import Document
from ..knowledge.database import KnowledgeBase, as_lemma
from ..knowledge.keys import is_key, lemma_named
from ..text.language import Language
from ..text.prepared import Prepared, prepare
from ..text.spans import Spans
from .instances import Gold, Instance
from .inventory import ANY_POS, OTHER, Inventory
from .misplaced import misplaced
from .occurrences import Occurrences
from .senses import find_sense, sense_hint
from .verdicts import KeptFields, Verdict, kept_lists


class ExampleOrigin(IntEnum):
    SEED = 0
    REVIEWED = 1
    REJECTED = 2  # none of the word's senses; its `sense` only names the word
    PICKED = 3  # reviewed because a person saw it and chose to, mostly for being wrong


def _origins(stored: Array | None, count: int) -> Array:
    return np.zeros(count, np.int8) if stored is None else stored


@dataclass(frozen=True)
class ExampleIndex:
    """The seeds without their text: enough to know their sentences wherever they stand."""

    sentence: Array  # sorted hashes
    place: Array  # of the first token in the sentence
    length: Array
    sense: Array
    pos: Array
    lesson: Array | None = None  # the stored name of `origins`

    @property
    def origins(self) -> Array:
        return _origins(self.lesson, len(self.sense))

    @property
    def repeats(self) -> Array:
        """A hash of each seed's sentence and its place there, equal to `Places.repeats`."""
        return chain(self.sentence, self.place)

    def find(self, text: Prepared, inventory: Inventory) -> tuple[Occurrences, Array]:
        """The seeds' occurrences in a text, and which seed each is."""
        first, stop = (np.searchsorted(self.sentence, text.sentence_keys, side) for side in ("left", "right"))
        seed = ranges(first, stop - first)
        start = np.repeat(text.sentence_offsets[:-1], stop - first) + self.place[seed]
        group = inventory.sense_group[self.sense[seed]]
        return Occurrences(start, start + self.length[seed], group, self.pos[seed]), seed

    def among(self, text: Prepared, inventory: Inventory, found: Occurrences) -> Occurrences:
        """The occurrences of `found`, with the seeds in place of whatever they overlap."""
        own, _ = self.find(text, inventory)
        covered = np.append(0, np.cumsum(Spans(own.start, own.stop, own.group).cover(len(text.tokens))))
        together = found[covered[found.start] == covered[found.stop]] + own
        return together[np.argsort(together.start, kind="stable")]


@dataclass(frozen=True)
class Examples:
    """The seeds in their documents, in text order."""

    source: str
    text: pa.Array  # (documents,)
    doc_id: pa.Array  # (documents,)
    start: Array  # (seeds,) a token
    stop: Array
    sense: Array
    pos: Array
    # (seeds,) null unless the seed was a row of some labels, whose place in the corpus it then keeps
    label_id: pa.Array
    label_source: pa.Array
    label_doc_start: pa.Array
    lesson: Array | None = None  # the stored name of `origins`
    label_kept: pa.Array | None = None  # (seeds,) lists of the values of `--keep`, null where they are not known

    @property
    def origins(self) -> Array:
        return _origins(self.lesson, len(self.sense))

    def without_rejected(self) -> "Examples":
        rows = np.flatnonzero(self.origins != ExampleOrigin.REJECTED)
        columns = "start", "stop", "sense", "pos", "label_id", "label_source", "label_doc_start", "lesson"
        return replace(self, **{name: getattr(self, name).take(rows) for name in columns})

    def with_kept(self, kept: KeptFields) -> "Examples":
        return replace(self, label_kept=kept_lists(kept, self.label_id))

    def read(self, inventory: Inventory, language: Language, kept_fields: int = 0) -> tuple[Prepared, Occurrences]:
        documents = zip(self.text.to_pylist(), self.doc_id.to_pylist(), strict=True)
        text = prepare([Document(each, self.source, name, (None,) * kept_fields) for each, name in documents], language)
        return text, Occurrences(self.start, self.stop, inventory.sense_group[self.sense], self.pos)

    def index(self, inventory: Inventory, language: Language) -> ExampleIndex:
        text, _ = self.read(inventory, language)
        sentence = text.sentence[self.start]
        place = self.start - text.sentence_offsets[sentence]
        length = np.minimum(self.stop, text.sentence_offsets[sentence + 1]) - self.start
        order = np.lexsort((place, text.sentence_keys[sentence]))
        return ExampleIndex(
            *(each[order] for each in (text.sentence_keys[sentence], place, length, self.sense, self.pos, self.origins))
        )


def _sense(instance: Instance, lemmas: list[str], inventory: Inventory, wordnet: KnowledgeBase) -> int | None:
    """The inventory's sense that an instance names, or None if its word is no target."""
    (lemma, pos) = instance.word
    written = instance.senses[0]
    groups = [group for each in ([lemma] if lemma else lemmas) for group in inventory.groups(each, pos)]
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


def _no_target(gold: Gold, instance: Instance) -> str:
    lemma, pos = instance.word
    word = (lemma or gold.target(instance)) + ("" if pos is None else f".{POS[pos]}")
    return f'{instance.place}: "{word}" is not a target word; check the row, or add it to --words or the inventory'


def _with_verdicts(
    gold: Gold, verdicts: Sequence[Verdict], inventory: Inventory, wordnet: KnowledgeBase, warn: Callable[[str], None]
) -> tuple[Gold, list[ExampleOrigin]]:
    """The decisions, newest first, and then the seeds, with their origins. Of two for one place, the first stands."""
    texts = list(gold.documents)
    doc_ids = list(gold.doc_ids)
    instances = []
    origins = []
    for verdict in sorted(verdicts, key=lambda each: each.time, reverse=True):
        item = verdict.item
        pos = POS.index(verdict.item.pos)
        for group in inventory.groups(item.lemma, pos)[:1]:
            names = inventory.sense[inventory.senses(group)].to_pylist()
            name = verdict.sense or (OTHER if OTHER in names else names[0])
            if find_sense(inventory, wordnet, group, name) is not None:
                span = (len(texts), item.start, item.end)
                label = (item.source, item.doc_start or 0)
                instances.append(Instance(item.id, *span, item.lemma, pos, (name,), f"review/{item.id}.json", label))
                reviewed = ExampleOrigin.PICKED if verdict.drawn == "picked" else ExampleOrigin.REVIEWED
                origins.append(reviewed if verdict.sense or name == OTHER else ExampleOrigin.REJECTED)
                texts.append(item.text)
                doc_ids.append(item.doc_id)
    if unused := len(verdicts) - len(instances):
        warn(f"{amount_is(unused, 'decision')} kept from review but not used, for senses that the inventory now lacks")
    return Gold(texts, doc_ids, instances + gold.instances), origins + [ExampleOrigin.SEED] * len(gold.instances)


def resolve_examples(
    gold: Gold,
    verdicts: Sequence[Verdict],
    source: str,
    inventory: Inventory,
    wordnet: KnowledgeBase,
    language: Language,
    find_words: Callable[[Prepared], Occurrences],
    unused: Unused,
) -> Examples | None:
    """Give each seed its sense in the inventory. A repeated seed counts once, and seeds that conflict not at all."""
    gold, origins = _with_verdicts(gold, verdicts, inventory, wordnet, unused.note)
    if not gold.instances:
        return None
    text, start, stop = gold.tokens(language)
    found = find_words(text)
    repeats = text.repeats(start).tolist()
    seeds: dict[int, tuple[int, int]] = {}
    disputed: dict[int, str] = {}
    elsewhere = misplaced(gold, wordnet, inventory)
    no_target = []
    several = []
    overruled = []
    for number, (instance, at) in enumerate(zip(gold.instances, find(found.start, start), strict=True)):
        if number in elsewhere:
            continue
        lemmas = [str(inventory.lemma[found.group[at]])] if at >= 0 else []
        sense = _sense(instance, [*lemmas, as_lemma(gold.target(instance))], inventory, wordnet)
        if sense is None:
            no_target.append(_no_target(gold, instance))
            continue
        if len(set(instance.senses)) > 1:
            several.append(f'{instance.place}: a seed has one sense, so only "{instance.senses[0]}" is used; keep one')
        first, its_sense = seeds.setdefault(repeats[number], (number, sense))
        if not origins[number] and (its_sense != sense or origins[first] == ExampleOrigin.REJECTED):
            problem = f"{instance.place}: {gold.instances[first].place} gives the same occurrence another sense"
            if origins[first]:
                overruled.append(f"{problem}; correct the seed, or delete it")
            else:
                disputed.setdefault(repeats[number], f"{problem}; keep one")
    if not seeds:
        raise InputError(f"{source}: no seed is of a target word. {[*elsewhere.values(), *no_target][0]}")
    unused.lose(list(disputed.values()), "Both seeds are left out")
    for problems in (list(elsewhere.values()), no_target, overruled):
        unused.lose(problems, "The seed is left out")
    unused.lose(several)
    seeds = {repeat: seed for repeat, seed in seeds.items() if repeat not in disputed}
    if not seeds:
        return None
    rows, senses = np.array(sorted(seeds.values(), key=lambda seed: start[seed[0]]), np.int32).T
    stated = np.array([NOUN if (pos := gold.instances[row].word[1]) is None else pos for row in rows], np.int8)
    pos = inventory.pos[inventory.sense_group[senses]]
    texts = pa.array(gold.documents, pa.string()), pa.array(gold.doc_ids, pa.string())
    spans = start[rows].astype(np.int32), stop[rows].astype(np.int32)
    own = [gold.instances[row] for row in rows]
    uses = Counter(each.id for each in own)
    labels = zip(
        *((each.id, *each.label) if each.label and uses[each.id] == 1 else (None,) * 3 for each in own), strict=True
    )
    ids, sources, starts = map(pa.array, labels, (pa.string(), pa.string(), pa.int64()))
    own_origins = np.array(origins, np.int8)[rows]
    return Examples(
        source, *texts, *spans, senses.copy(), np.where(pos == ANY_POS, stated, pos), ids, sources, starts, own_origins
    )
