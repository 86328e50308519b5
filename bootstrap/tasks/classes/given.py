"""The user's supervision for text classification: the table of classes, the seeds, and the review decisions."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints, Mask
from ...core.errors import InputError
from ...core.hashing import to_hex
from ...core.reporter import UnusedInput, amount_is
from ...corpus.tables import Columns, Row, read_table
from ...evidence.model_parts import WORDNET, ModelPart
from ...inventory.inventory import OTHER, Inventory, single_list
from ...inventory.verdicts import Item, Verdict, sides_of
from ...tagging.model import Model
from ...text.language import Language
from ...text.prepared import prepare_texts
from ..sentences.tables import CLASSIFY, MOST_LABELS, Items, LabelScheme, normalise_label, text_columns
from ..sentences.units import document_dedup_keys
from .mining import pair_dedup_keys

_COLUMNS = Columns(read=("label", "description", "examples", "cues"), lists=("examples", "cues"))
_MAX_CHARACTERS = 10_000  # of a description, an example or a cue


@dataclass(frozen=True)
class ClassEntry:
    """One row of a user's table of classes."""

    label: str
    description: str = ""
    examples: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()

    @property
    def is_rest(self) -> bool:
        """Whether this is the catch-all class, for texts that fit no other. Only its label, "other", decides that."""
        return self.label.casefold() == OTHER


def read_classes(path: str, unused: UnusedInput) -> list[ClassEntry]:
    """Read a table of classes, sorted by label."""
    rows = read_table(path, _COLUMNS, unused)
    first_rows = dict[str, int]()
    classes = []
    if len(rows) > MOST_LABELS:
        raise InputError(f"{path} has {len(rows):,} classes, and a run takes at most {MOST_LABELS:,}; merge some")
    for row in rows:
        entry = ClassEntry(
            row.required("label"), " ".join(row.text("description").split()), *map(row.items, _COLUMNS.lists)
        )
        first = first_rows.setdefault(normalise_label(entry.label), row.number)
        if first != row.number:
            raise row.error(f'the label "{entry.label}" is in row {first} too; merge the rows, or rename one')
        if not (entry.description or entry.examples or entry.cues or entry.is_rest):
            row.required("description")
        if max(map(len, (entry.description, *entry.examples, *entry.cues))) > _MAX_CHARACTERS:
            raise row.error(f"a description, example or cue has over {_MAX_CHARACTERS:,} characters; shorten it")
        classes.append(entry)
    if all(entry.is_rest for entry in classes):
        raise InputError(f'{path} has no class but "{OTHER}"; add a row for each class that you look for')
    return sorted(classes, key=lambda entry: entry.label)


def with_catch_all(classes: list[ClassEntry]) -> list[ClassEntry]:
    """Add the class `other` to a lone class, in the order of their labels."""
    return sorted([*classes, ClassEntry(OTHER)], key=lambda entry: entry.label) if len(classes) == 1 else classes


def is_word_in(model: Model) -> Callable[[str], bool]:
    """Return a test of whether a class's name has a word, and so describes it. With no dictionary, letters will do."""
    wordnet = model.load(WORDNET)
    is_listed = wordnet.entries if len(wordnet.key) else str.isalpha
    return lambda name: any((len(word) > 2 or not word.isascii()) and is_listed(word) for word in name.lower().split())


def as_inventory(classes: Sequence[ClassEntry]) -> Inventory:
    """Build an inventory whose senses are these classes, in a single group with an empty lemma."""
    described = [entry.description or ("whatever fits no other class" if entry.is_rest else "") for entry in classes]
    examples = pa.array([entry.examples for entry in classes], pa.list_(pa.string()))
    cues = pa.array([entry.cues for entry in classes], pa.list_(pa.string()))
    return single_list(pa.array([entry.label for entry in classes]), pa.array(described), examples, cues)


class Role(IntEnum):
    """The purpose of a text that the user supplied, such as seed or description. Roles are compared by order."""

    SEED = 0
    REVIEWED = 1
    EXAMPLE = 2  # this and the later roles are not written to the labels
    DESCRIPTION = 3
    NAME = 4  # a label, where nothing else describes the classes
    REJECTED = 5  # of none of the classes


@dataclass(frozen=True)
class _GivenText:
    sides: tuple[str, ...]
    label: int
    role: Role
    source: str = ""
    item: Item | None = None  # the reviewed item, which has its location in the corpus
    place: str = ""  # the file and the row, for messages
    picked: bool = False


def _side_keys(given: Sequence[_GivenText], language: Language) -> list[Ints]:
    """Return the deduplication keys of the texts, or of the pairs' first texts and of their second."""
    sides = zip(*(text.sides for text in given), strict=True)
    return [document_dedup_keys(prepare_texts(list(side), language)) for side in sides]


@dataclass(frozen=True)
class GivenTexts:
    """The texts or pairs that a person gave, as parallel arrays: seeds, reviewed texts, examples and descriptions."""

    text: pa.Array
    text_b: pa.Array  # empty unless they are pairs
    label: Ints  # (texts,) class indices
    role: Ints  # (texts,) each a `Role`
    repeat: Ints  # (texts,) deduplication keys
    id: pa.Array
    source: pa.Array
    doc_id: pa.Array
    doc_start: pa.Array
    kept: pa.Array | None = None  # lists of the values of `--keep`, null where they are not known
    picked: Mask | None = None  # the stored name of `is_picked`

    @property
    def is_picked(self) -> Mask:
        """Which texts a person chose to review after seeing their labels, mostly for being wrong."""
        return np.zeros(len(self.label), bool) if self.picked is None else self.picked

    @property
    def is_labelled(self) -> Mask:
        """Which texts are instances of their class, and not descriptions of it or rejected."""
        return self.role <= Role.EXAMPLE

    @property
    def fixed_keys(self) -> Ints:
        """The sorted deduplication keys of the texts whose label a person has fixed, so that no round labels them."""
        return np.unique(self.repeat[(self.role <= Role.REVIEWED) | (self.role == Role.REJECTED)])

    @property
    def items(self) -> Items:
        return Items(tuple(side.to_pylist() for side in (self.text, self.text_b) if len(side)))


GIVEN_TEXTS = ModelPart("seeds", GivenTexts)


def _as_arrays(given: Sequence[_GivenText], language: Language) -> GivenTexts:
    sides = [[text.sides[side] for text in given] for side in range(len(given[0].sides))]
    joined = prepare_texts([" | ".join(text.sides) for text in given], language)
    text_ids = to_hex(document_dedup_keys(joined)).to_pylist()
    keys = _side_keys(given, language)
    return GivenTexts(
        pa.array(sides[0], pa.string()),
        pa.array(sides[1] if len(sides) > 1 else [], pa.string()),
        np.array([text.label for text in given], np.int64),
        np.array([text.role for text in given], np.int8),
        keys[0] if len(keys) == 1 else pair_dedup_keys(*keys),
        pa.array([text.item.id if text.item else text_id for text, text_id in zip(given, text_ids, strict=True)]),
        pa.array([text.source for text in given], pa.string()),
        pa.array([text.item and text.item.doc_id for text in given], pa.string()),
        pa.array([text.item and text.item.doc_start for text in given], pa.int64()),
        picked=np.array([text.picked for text in given]),
    )


def _described(classes: Sequence[ClassEntry], is_word: Callable[[str], bool]) -> Iterator[_GivenText]:
    """Yield each class's examples, description and cues.

    If no class has a description or cues, and every label is made of words, the labels serve as descriptions.
    """
    for label, entry in enumerate(classes):
        yield from (_GivenText((example,), label, Role.EXAMPLE) for example in entry.examples)
        about = filter(None, () if entry.is_rest else (entry.description, ", ".join(entry.cues)))
        yield from (_GivenText((text,), label, Role.DESCRIPTION) for text in about)
    names = {label: re.sub(r"[_\W]+", " ", entry.label) for label, entry in enumerate(classes) if not entry.is_rest}
    if not any(entry.description or entry.cues for entry in classes) and all(map(is_word, names.values())):
        yield from (_GivenText((name,), label, Role.NAME) for label, name in names.items())


def _of_seeds(rows: Sequence[Row], task: LabelScheme) -> Iterator[_GivenText]:
    for row, label in zip(rows, task.targets(rows).tolist(), strict=True):
        yield _GivenText(tuple(map(row.required, text_columns(task.name))), label, Role.SEED, row.path, place=row.place)


def _of_verdicts(verdicts: Sequence[Verdict], task: LabelScheme, unused: UnusedInput) -> list[_GivenText]:
    given = []
    for verdict in sorted(verdicts, key=lambda verdict: verdict.time):
        sides = sides_of(verdict.item)
        if verdict.sense in (None, *task.labels) and len(sides) == len(text_columns(task.name)):
            label = task.labels.index(verdict.sense) if verdict.sense else 0
            role = Role.REVIEWED if verdict.sense else Role.REJECTED
            given.append(
                _GivenText(sides, label, role, verdict.item.source, verdict.item, picked=verdict.drawn == "picked")
            )
    left = len(verdicts) - len(given)
    if left:
        unused.note(f"{amount_is(left, 'decision')} kept from review but not used, for classes that the run now lacks")
    return given


def _by_text(given: Sequence[_GivenText], language: Language) -> list[list[int]]:
    """Group the indices of equal texts or pairs, ignoring case and spacing. The order within a pair counts."""
    keys = [side.tolist() for side in _side_keys(given, language)]
    groups: dict[tuple[int, ...], list[int]] = {}
    for index, key in enumerate(zip(*keys, strict=True)):
        groups.setdefault(key, []).append(index)
    return list(groups.values())


def _standing(
    seeds: Sequence[_GivenText], decisions: Sequence[_GivenText], language: Language, unused: UnusedInput
) -> list[_GivenText]:
    """Keep one label for each text: its last review decision, or else its seed. Conflicting seeds are all dropped."""
    given = [*seeds, *decisions]
    standing = []
    disputed = []
    overruled = []
    for indices in _by_text(given, language):
        last = given[indices[-1]]
        earlier_seeds = [given[index] for index in indices[:-1] if given[index].role == Role.SEED]
        others = [seed for seed in earlier_seeds if seed.label != last.label or last.role == Role.REJECTED]
        if last.role == Role.SEED and others:
            disputed.append(f"{last.place}: {others[0].place} gives the same text another label; keep one")
            continue
        standing.append(indices[-1])
        overruled += [f"{seed.place}: review gave this text another label; correct the seed" for seed in others]
    unused.lose(disputed, "Both seeds are left out")
    unused.lose(overruled, "The seed is left out")
    return [given[index] for index in sorted(standing)]


@dataclass(frozen=True)
class ClassSupervision:
    """The user's supervision for text classification: the table of classes, the seeds and the review decisions."""

    classes: Sequence[ClassEntry]
    seeds: Sequence[Row]
    verdicts: Sequence[Verdict]
    language: Language

    def texts(self, task: LabelScheme, is_word: Callable[[str], bool], unused: UnusedInput) -> GivenTexts:
        """Merge the seeds, the review decisions and the classes' descriptions and examples into one set of texts.

        Conflicts are reported to `unused`. If nothing was reviewed, raise `InputError` when they leave a class no text.
        """
        seeds = list(_of_seeds(self.seeds, task))
        decisions = _of_verdicts(self.verdicts, task, unused)
        given = _standing(seeds, decisions, self.language, unused)
        if task.name == CLASSIFY:
            given += _described(self.classes, is_word)
        known = {text.label for text in given}
        bare = next((seed for seed in seeds if seed.label not in known), None)
        if bare and not decisions:
            raise InputError(
                f'{bare.place}: every seed of "{task.labels[bare.label]}" has its text again with another label; '
                "give each text one"
            )
        return _as_arrays(given, self.language)
