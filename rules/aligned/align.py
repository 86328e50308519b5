"""Go through a parallel corpus, and note the sense that each sentence's translation picks for its words."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Array, find, value_row_ids
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_pair
from sensegrow.bootstrap.core.matrices import count_matrix
from sensegrow.bootstrap.corpus.decoding import text_blocks
from sensegrow.bootstrap.corpus.languages import guess_language
from sensegrow.bootstrap.corpus.lines import split_lines
from sensegrow.bootstrap.corpus.tables import strict_report
from sensegrow.bootstrap.evidence.model_parts import ModelPart
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.languages import ENGLISH
from sensegrow.bootstrap.text.phrases import Phrases
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts

from ..scope import Scope
from ..sentence_votes import unanimous

_BATCH_LINES = 20_000
_LINES_TO_GUESS = 200
# No foreign morphology is known: a lexicon's word also matches with an ending, or with another in place of its own.
_ENDING = 2
_SHORTEST_STEM = 4
# A translation counts if the word's sentences have it this many times as often as others, or have nearly all its uses.
_LIFT = 5.0
_NEARLY_ALL = 0.6


@dataclass(frozen=True)
class Alignments:
    keys: Array  # sorted hashes of a sentence and a group
    sense: Array


ALIGNMENTS = ModelPart("alignments", Alignments)


@dataclass(frozen=True)
class AlignedText:
    """Vote for the only sense that a word of the sentence's translation can express."""

    alignments: Alignments
    weight: float = 3.0  # a lexicon has gaps: on English and French news, a model judged 20 of 25 such rows right
    name: str = "aligned"

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        found = find(self.alignments.keys, _keys(analysis.text, occurrences))
        return Votes.of(np.append(self.alignments.sense, -1)[found])


def _keys(text: Prepared, occurrences: Occurrences) -> Array:
    return hash_pair(text.sentence_keys[text.sentence[occurrences.start]], occurrences.group)


def _lines(path: str, encoding: str | None) -> Iterator[str]:
    with strict_report(path, "line") as report:
        yield from split_lines(text_blocks(path, encoding, report))


def _require_order(source: str, target: str, language: Language, encoding: str | None) -> None:
    first, second = (
        guess_language(itertools.islice(_lines(each, encoding), _LINES_TO_GUESS)) for each in (source, target)
    )
    if second == language.code and first not in (None, second):
        raise InputError(
            f"--aligned: the run's language is that of {target}, and not of {source}; give that file first"
        )


def _batches(source: str, target: str, language: Language, encoding: str | None) -> Iterator[tuple[Prepared, Prepared]]:
    pairs = itertools.zip_longest(_lines(source, encoding), _lines(target, encoding))
    done = 0
    while batch := list(itertools.islice(pairs, _BATCH_LINES)):
        for number, (one, other) in enumerate(batch, done):
            if None in (one, other) and (one or other or "").strip():
                shorter, longer = (source, target) if one is None else (target, source)
                raise InputError(
                    f"{shorter} ends after {number:,} lines, and {longer} goes on; they must match line by line"
                )
        done += len(batch)
        yield (
            prepare_texts([one or "" for one, _ in batch], language),
            # "l'eau" is two words, though "don't" is one.
            prepare_texts([(other or "").replace("'", " ").replace("’", " ") for _, other in batch]),
        )


class _Foreign:
    """Finds the lexicon's words in translations."""

    def __init__(self, written: list[str]) -> None:
        plain = [word.replace("'", " ").replace("’", " ") for word in written]
        self.phrases, self.number, lengths = Phrases.build(plain, ENGLISH)
        text = prepare_texts(plain)
        single = np.flatnonzero(lengths == 1)
        folded = text.spelling.folded.take(text.tokens.type[text.document_offsets[single]]).to_pylist()
        self._words = dict(zip(folded, self.number[single].tolist(), strict=True))
        self._stems = {
            word[:-_ENDING]: number
            for word, number in sorted(self._words.items())
            if len(word) - _ENDING > _SHORTEST_STEM
        }

    def _word(self, token: str) -> int:
        stems = [token[:cut] for cut in range(len(token) - 1, max(len(token) - _ENDING, _SHORTEST_STEM) - 1, -1)]
        tries = [(self._words, token), *((table, stem) for table in (self._words, self._stems) for stem in stems)]
        return next((table[key] for table, key in tries if key in table), -1)

    def present(self, text: Prepared) -> sparse.csr_array:
        """Ones where a line has a word of the lexicon, shaped (lines, words)."""
        word = np.array([self._word(token) for token in text.spelling.folded.to_pylist()], np.int64)[text.tokens.type]
        single = np.flatnonzero(word >= 0)
        longer = self.phrases.match_longer(text)
        line = text.document[np.concatenate([single, longer.start])]
        word = np.concatenate([word[single], longer.value])
        return count_matrix(line, word, (len(text.documents), len(self.phrases.keys))).sign()


def align(
    source: str, target: str, lexicon: list[tuple[str, int]], tagger: Tagger, scope: Scope, encoding: str | None
) -> Alignments:
    _require_order(source, target, tagger.language, encoding)
    inventory = scope.inventory
    foreign = _Foreign([word for word, _ in lexicon])
    groups = len(inventory.lemma)
    words = len(foreign.phrases.keys)
    sense = np.array([sense for _, sense in lexicon])
    senses_of = count_matrix(foreign.number, sense, (words, len(inventory.sense)))
    can_translate = count_matrix(inventory.sense_group[sense], foreign.number, (groups, words)).sign()
    matches = []
    word_lines = np.zeros(words)
    group_lines = np.zeros(groups)
    total = 0
    for text, translation in _batches(source, target, tagger.language, encoding):
        found = tagger.find(tagger.read(text))
        present = foreign.present(translation)
        keys, first = np.unique(_keys(text, found), return_index=True)
        found = found[first]
        both = present[text.document[found.start]] * can_translate[found.group]
        row = value_row_ids(both.indptr)
        matches.append((keys[row], found.group[row].astype(np.int64), both.indices))
        word_lines += present.sum(axis=0)
        group_lines += np.bincount(found.group, minlength=groups)
        total += len(text.documents)
    if not matches:
        raise InputError(f"{source} is empty; --aligned takes two files, with a sentence on each line")
    key, group, word = map(np.concatenate, zip(*matches, strict=True))
    _, pair, together = np.unique(group * words + word, return_inverse=True, return_counts=True)
    belongs = together[pair] / word_lines[word] >= np.minimum(_LIFT * group_lines[group] / total, _NEARLY_ALL)
    expressed = senses_of[word[belongs]]
    row = value_row_ids(expressed.indptr)
    own = inventory.sense_group[expressed.indices] == group[belongs][row]
    keys, senses = unanimous(key[belongs][row[own]], expressed.indices[own])
    return Alignments(keys, senses.astype(np.int32))
