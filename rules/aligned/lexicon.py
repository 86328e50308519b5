"""Read a bilingual lexicon: which foreign words can express which senses."""

import re
from collections.abc import Iterable

import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.corpus.tables import Columns, read_table, read_text
from sensegrow.bootstrap.inventory.senses import find_sense, member_synsets, sense_hint
from sensegrow.bootstrap.knowledge.database import is_key, lemma_named
from sensegrow.bootstrap.knowledge.offsets import synsets_at
from sensegrow.bootstrap.tagging.targets import parse_word

from ..scope import Scope

_WORDNET_LINE = re.compile(r"^(\d{8}-[nvasr])\t(?:[\w-]+:)?lemma\t(.+?)\s*$", re.MULTILINE)
_COLUMNS = Columns(read=("sense", "translation", "lemma"), lists=("translation",))


def _of_synsets(words: Iterable[tuple[str, int]], scope: Scope) -> list[tuple[str, int]]:
    """Pairs of a word and a sense of the inventory, from pairs of a word and a synset."""
    senses = member_synsets(scope.wordnet, scope.inventory).T.tocsr()
    return [
        (word, sense)
        for word, at in words
        for sense in senses.indices[senses.indptr[at] : senses.indptr[at + 1]].tolist()
    ]


def _from_offsets(path: str, lines: list[tuple[str, str]], scope: Scope) -> list[tuple[str, int]]:
    synsets = synsets_at(scope.wordnet, (name for name, _ in lines))
    if synsets is None:
        raise InputError(
            f"{path}: its offsets are not those of WordNet {scope.wordnet.version}; "
            "give a lexicon for that release, or the lexicon's release with --wordnet"
        )
    return _of_synsets(((word, synsets[name]) for name, word in lines if name in synsets), scope)


def _from_english(scope: Scope) -> list[tuple[str, int]]:
    """The English words of the synsets that a wordnet of another language borrows."""
    wordnet = scope.wordnet
    synsets = np.zeros(0, int) if wordnet.borrowed.is_english is None else np.flatnonzero(wordnet.borrowed.is_english)
    words = zip(wordnet.words.take(synsets).to_pylist(), synsets.tolist(), strict=True)
    return _of_synsets(((word.replace("_", " "), synset) for own, synset in words for word in own), scope)


def _from_table(path: str, scope: Scope, unused: UnusedInput | None) -> list[tuple[str, int]]:
    inventory = scope.inventory
    pairs = []
    for row in read_table(path, _COLUMNS, unused):
        written = row.required("sense")
        word = row.text("lemma") or (lemma_named(written) if is_key(written) else row.required("lemma"))
        row.required("translation")
        if groups := inventory.groups(*parse_word(word)):
            senses = {find_sense(inventory, scope.wordnet, group, written) for group in groups} - {None}
            if not senses and scope.wordnet.find_sense(written) is None:
                raise row.error(f'"{written}" is no sense of {word}; {sense_hint(inventory, groups[0])}')
            pairs += [(each, sense) for each in row.items("translation") for sense in senses if sense is not None]
    return pairs


def read_lexicon(path: str | None, scope: Scope, unused: UnusedInput | None = None) -> list[tuple[str, int]]:
    """Pairs of a translation and a sense of the inventory: from a tab file, a table, or else the wordnet's English."""
    if path is None:
        pairs = _from_english(scope)
    elif not path.lower().endswith((".parquet", ".xlsx")) and (lines := _WORDNET_LINE.findall(read_text(path))):
        pairs = _from_english(scope) or _from_offsets(path, lines, scope)
    else:
        pairs = _from_table(path, scope, unused)
    if not pairs:
        raise InputError(
            f"{path or 'the wordnet'} translates no sense of the target words; add some, or leave out --aligned"
        )
    return pairs
