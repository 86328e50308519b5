"""Senses from parallel text: a word's translation picks its sense (Diab and Resnik 2002).

`read_lexicon` says which foreign words can express which senses, `align` looks them up in the parallel corpus once,
and the rule `AlignedText` then votes wherever one of that corpus's sentences is met.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Ints, find, value_row_ids
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_pair
from sensegrow.bootstrap.core.matrices import count_matrix
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.corpus.decoding import text_blocks
from sensegrow.bootstrap.corpus.languages import guess_language
from sensegrow.bootstrap.corpus.lines import split_lines
from sensegrow.bootstrap.corpus.tables import Columns, read_table, read_text, strict_report
from sensegrow.bootstrap.evidence.model_parts import ModelPart
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.senses import find_sense, member_synsets, sense_hint
from sensegrow.bootstrap.knowledge.database import is_key, lemma_named
from sensegrow.bootstrap.knowledge.offsets import synsets_at
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tagging.targets import parse_word
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.languages import ENGLISH
from sensegrow.bootstrap.text.phrases import Phrases
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts

from .context_rules import unanimous
from .scope import Scope

_WORDNET_LINE = re.compile(r"^(\d{8}-[nvasr])\t(?:[\w-]+:)?lemma\t(.+?)\s*$", re.MULTILINE)
_COLUMNS = Columns(read=("sense", "translation", "lemma"), lists=("translation",))
_BATCH_LINES = 20_000
_LINES_TO_GUESS = 200
# No foreign morphology is known: a lexicon's word also matches with an ending, or with another in place of its own.
_LONGEST_ENDING = 2
_SHORTEST_STEM = 4
# A foreign word counts as a target's translation if it is `_LIFT` times as frequent in the target's lines as in all
# lines, or if the share `_NEARLY_ALL` of its own lines have the target.
_LIFT = 5.0
_NEARLY_ALL = 0.6


def _of_synsets(words: Iterable[tuple[str, int]], scope: Scope) -> list[tuple[str, int]]:
    """Map (word, synset) pairs to (word, inventory sense) pairs."""
    senses = member_synsets(scope.wordnet, scope.inventory).T.tocsr()
    return [
        (word, sense)
        for word, synset in words
        for sense in senses.indices[senses.indptr[synset] : senses.indptr[synset + 1]].tolist()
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
    """Return (English word, inventory sense) pairs, from the synsets that a non-English wordnet takes from English."""
    wordnet = scope.wordnet
    synsets = np.zeros(0, int) if wordnet.borrowed.is_english is None else np.flatnonzero(wordnet.borrowed.is_english)
    words = zip(wordnet.words.take(synsets).to_pylist(), synsets.tolist(), strict=True)
    return _of_synsets(((word.replace("_", " "), synset) for lemmas, synset in words for word in lemmas), scope)


def _from_table(path: str, scope: Scope, unused: UnusedInput | None) -> list[tuple[str, int]]:
    inventory = scope.inventory
    pairs = []
    for row in read_table(path, _COLUMNS, unused):
        written = row.required("sense")
        word = row.text("lemma") or (lemma_named(written) if is_key(written) else row.required("lemma"))
        row.required("translation")
        groups = inventory.groups(*parse_word(word))
        if groups:
            senses = {find_sense(inventory, scope.wordnet, group, written) for group in groups} - {None}
            if not senses and scope.wordnet.find_sense(written) is None:
                raise row.error(f'"{written}" is no sense of {word}; {sense_hint(inventory, groups[0])}')
            pairs += [(foreign, sense) for foreign in row.items("translation") for sense in senses if sense is not None]
    return pairs


def read_lexicon(path: str | None, scope: Scope, unused: UnusedInput | None = None) -> list[tuple[str, int]]:
    """Read a bilingual lexicon, from a wordnet tab file or a table, as (translation, inventory sense) pairs.

    With no `path`, the translations are the English words in the run's non-English wordnet. `unused` warns of table
    entries that are not used.
    """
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


@dataclass(frozen=True)
class Alignments:
    """The sense that a translation implies, for each (sentence, target word) of a parallel corpus that has one."""

    keys: Ints  # (pairs,) sorted hashes of a sentence and a group
    sense: Ints  # (pairs,)


ALIGNMENTS = ModelPart("alignments", Alignments)


@dataclass(frozen=True)
class AlignedText:
    """Vote for the only sense that a word of the sentence's translation can express."""

    alignments: Alignments
    weight: float = 3.0  # a lexicon has gaps: on English and French news, a model judged 20 of 25 such rows right
    name: str = "aligned"

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        index = find(self.alignments.keys, _sentence_group_keys(analysis.text, occurrences))
        return Votes.of(np.append(self.alignments.sense, -1)[index])


def _sentence_group_keys(text: Prepared, occurrences: Occurrences) -> Ints:
    return hash_pair(text.sentence_keys[text.sentence[occurrences.start]], occurrences.group)


def _lines(path: str, encoding: str | None) -> Iterator[str]:
    with strict_report(path, "line") as report:
        yield from split_lines(text_blocks(path, encoding, report))


def _require_order(source: str, target: str, language: Language, encoding: str | None) -> None:
    first = guess_language(itertools.islice(_lines(source, encoding), _LINES_TO_GUESS))
    second = guess_language(itertools.islice(_lines(target, encoding), _LINES_TO_GUESS))
    if second == language.code and first not in (None, second):
        raise InputError(
            f"--aligned: the run's language is that of {target}, and not of {source}; give that file first"
        )


def _split_at_apostrophes(foreign: str) -> str:
    return foreign.replace("'", " ").replace("’", " ")  # "l'eau" is two words, though "don't" is one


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
        text = prepare_texts([one or "" for one, _ in batch], language)
        yield text, prepare_texts([_split_at_apostrophes(other or "") for _, other in batch])


class _ForeignWords:
    """Finds a bilingual lexicon's foreign words in the translated lines."""

    def __init__(self, written: list[str]) -> None:
        plain = [_split_at_apostrophes(word) for word in written]
        self.phrases, self.phrase_ids, lengths = Phrases.build(plain, ENGLISH)
        text = prepare_texts(plain)
        single = np.flatnonzero(lengths == 1)
        folded = text.spelling.folded.take(text.tokens.type[text.document_offsets[single]]).to_pylist()
        self._words = dict(zip(folded, self.phrase_ids[single].tolist(), strict=True))
        self._stems = {
            word[:-_LONGEST_ENDING]: number
            for word, number in sorted(self._words.items())
            if len(word) - _LONGEST_ENDING > _SHORTEST_STEM
        }

    def _word(self, token: str) -> int:
        shortest = max(len(token) - _LONGEST_ENDING, _SHORTEST_STEM)
        stems = [token[:cut] for cut in range(len(token) - 1, shortest - 1, -1)]
        tries = [(self._words, token), *((table, stem) for table in (self._words, self._stems) for stem in stems)]
        return next((table[key] for table, key in tries if key in table), -1)

    def present(self, text: Prepared) -> sparse.csr_array:
        """Return a (lines, lexicon words) matrix with a one where a line has the word."""
        word = np.array([self._word(token) for token in text.spelling.folded.to_pylist()], np.int64)[text.tokens.type]
        single = np.flatnonzero(word >= 0)
        longer = self.phrases.match_longer(text)
        line = text.document[np.concatenate([single, longer.start])]
        word = np.concatenate([word[single], longer.value])
        return count_matrix(line, word, (len(text.documents), len(self.phrases.keys))).sign()


def align(
    source: str, target: str, lexicon: list[tuple[str, int]], tagger: Tagger, scope: Scope, encoding: str | None
) -> Alignments:
    """Infer the senses of the target words in the file `source` from `target`, its line-by-line translation."""
    _require_order(source, target, tagger.language, encoding)
    inventory = scope.inventory
    foreign = _ForeignWords([word for word, _ in lexicon])
    groups = len(inventory.lemma)
    words = len(foreign.phrases.keys)
    sense = np.array([sense for _, sense in lexicon])
    senses_of = count_matrix(foreign.phrase_ids, sense, (words, len(inventory.sense)))
    can_translate = count_matrix(inventory.sense_group[sense], foreign.phrase_ids, (groups, words)).sign()
    matches = []
    word_lines = np.zeros(words)
    group_lines = np.zeros(groups)
    line_count = 0
    for text, translation in _batches(source, target, tagger.language, encoding):
        occurrences = tagger.find(tagger.read(text))
        present = foreign.present(translation)
        keys, first = np.unique(_sentence_group_keys(text, occurrences), return_index=True)
        occurrences = occurrences[first]
        translated = present[text.document[occurrences.start]] * can_translate[occurrences.group]
        row = value_row_ids(translated.indptr)
        matches.append((keys[row], occurrences.group[row].astype(np.int64), translated.indices))
        word_lines += present.sum(axis=0)
        group_lines += np.bincount(occurrences.group, minlength=groups)
        line_count += len(text.documents)
    if not matches:
        raise InputError(f"{source} is empty; --aligned takes two files, with a sentence on each line")
    key, group, word = map(np.concatenate, zip(*matches, strict=True))
    _, pair, together = np.unique(group * words + word, return_inverse=True, return_counts=True)
    min_share = np.minimum(_LIFT * group_lines[group] / line_count, _NEARLY_ALL)
    is_translation = together[pair] / word_lines[word] >= min_share
    expressed = senses_of[word[is_translation]]
    row = value_row_ids(expressed.indptr)
    is_of_group = inventory.sense_group[expressed.indices] == group[is_translation][row]
    keys, senses = unanimous(key[is_translation][row[is_of_group]], expressed.indices[is_of_group])
    return Alignments(keys, senses.astype(np.int32))
