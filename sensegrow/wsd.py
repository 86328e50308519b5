"""A drop-in replacement for `nltk.wsd.lesk` that disambiguates with WordNet's seed model."""

import shutil
import tempfile
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sensegrow.bootstrap.core.machine import cache_folder
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.corpus.documents import encodable
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.knowledge.compiler import open_reader
from sensegrow.bootstrap.knowledge.database import KnowledgeBase, as_lemma
from sensegrow.bootstrap.knowledge.sources import default_folder
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts
from sensegrow.bootstrap.text.tokens import Spans
from sensegrow.rules import load_tagger

_NLTK_LOCK = threading.Lock()  # NLTK's WordNet reader is not thread-safe
LemmaPos = tuple[str, int]


def _cached_wordnet_files() -> Path:
    """Return the cache's folder of WordNet's database files, and copy them there on the first call."""
    folder = cache_folder() / "wordnet-files"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            copy = shutil.copytree(default_folder(Path(scratch), False, lambda _: None), Path(scratch, "copy"))
            shutil.copymode(folder.parent, copy)  # the copy of a read-only folder could not be moved
            if not folder.exists():
                copy.rename(folder)
    return folder


@cache
def _reader() -> Any:
    """Return a WordNet reader: NLTK's own if it loads, so that our synsets are the same objects as the caller's."""
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
        return wordnet
    except (LookupError, OSError, ValueError):  # it is absent or partial, or NLTK refuses its files for being links
        return open_reader(_cached_wordnet_files())


@cache
def _model() -> tuple[Tagger, KnowledgeBase]:
    model = dictionary_model()
    return load_tagger(model), model.load(WORDNET)


class _LocatedWord(NamedTuple):
    start: int  # in tokens
    stop: int
    word: LemmaPos


def _entries(wordnet: KnowledgeBase, lemma: str, pos: int) -> list[int]:
    return [entry for entry in wordnet.entries(lemma) if wordnet.pos[entry] == pos]


def _locate(text: Prepared, units: Spans, word: str, lemmas: set[LemmaPos]) -> _LocatedWord | None:
    """Return the token span of `word` in a sentence, with the one of `lemmas` that it has there, or None.

    `units` are the spans that the analyser matched to dictionary entries, and their lemma is preferred. Failing that, a
    token spelled as the word gets the lemma that is most frequent in WordNet.
    """
    _, wordnet = _model()

    def frequency(lemma_pos: LemmaPos) -> int:
        return sum(int(wordnet.count[wordnet.senses(entry)].sum()) for entry in _entries(wordnet, *lemma_pos))

    matches = []
    for start, stop, entry in sorted(zip(units.start.tolist(), units.stop.tolist(), units.value.tolist(), strict=True)):
        lemma_pos = (str(wordnet.lemma[entry]), int(wordnet.pos[entry]))
        if lemma_pos in lemmas:
            matches.append(_LocatedWord(start, stop, lemma_pos))
    tokens = text.spelling.folded.take(text.tokens.type).to_pylist()
    if not matches:
        commonest = max(sorted(lemmas), key=frequency)
        matches = [
            _LocatedWord(index, index + 1, commonest) for index, token in enumerate(tokens) if token == word.lower()
        ]
    exact = [match for match in matches if "_".join(tokens[match.start : match.stop]) == as_lemma(word)]
    return next(iter(exact or matches), None)


def _synset_scores(sentence: str, word: str, lemmas: set[LemmaPos]) -> dict[str, float]:
    """Score the synsets of a word in a sentence, by name. Only those of the lemma that fits the sentence are scored."""
    tagger, wordnet = _model()
    for text in (sentence, f"{sentence} {word.replace('_', ' ')}"):  # NLTK's callers may leave the word out
        prepared = prepare_texts([text])
        reading = tagger.read(prepared)
        target = _locate(prepared, reading.analysis.units, word, lemmas)
        if target:
            break
    else:
        return {}
    lemma, pos = target.word
    entry = _entries(wordnet, lemma, pos)[0]
    names = wordnet.name.take(wordnet.synset[wordnet.senses(entry)]).to_pylist()
    groups = tagger.inventory.groups(lemma, pos)
    if not groups:
        return dict.fromkeys(names, 0.0)
    others = tagger.find(reading)
    others = others[(others.stop <= target.start) | (others.start >= target.stop)]
    occurrences = others + Occurrences(*np.array([[target.start], [target.stop], groups[:1], [pos]]))
    order = np.argsort(occurrences.start, kind="stable")
    occurrences = occurrences[order]
    target_row = int(order.argmax())  # it was the last before sorting
    scores = tagger.weigh(reading, occurrences, tagger.advise(reading, occurrences))
    return dict(zip(names, tagger.with_discourse(scores, occurrences).of(target_row).tolist(), strict=True))


def _main_pos(pos: str) -> str:
    return pos.replace("s", "a")  # an adjective satellite is an adjective


def lesk(
    context_sentence: Iterable[str],
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Any] | None = None,
    lang: str = "eng",
) -> Any:
    """Return the NLTK synset that WordNet's seed model chooses for a word in a sentence, or None if it has none.

    >>> lesk("I went to the bank to deposit money .".split(), "bank", "n")
    Synset('depository_financial_institution.n.01')

    The sentence is tokens or a string. Adjective satellites count as adjectives. Only English is understood.
    """
    if lang != "eng":
        raise ValueError(f'lang="{lang}": only English has a seed model; induce works for other languages')
    with _NLTK_LOCK:
        _, wordnet = _model()
        lemma = as_lemma(ambiguous_word)
        offered = _reader().synsets(lemma) if synsets is None else synsets
        choices = [synset for synset in offered if not pos or _main_pos(synset.pos()) == _main_pos(pos)]
        tags = {_main_pos(synset.pos()) for synset in choices}
        base_forms = {(form, POS.index(tag)) for tag in tags for form in _reader()._morphy(lemma, tag)}
    lemmas = {lemma_pos for lemma_pos in base_forms if _entries(wordnet, *lemma_pos)}
    if len(choices) < 2 or not lemmas:
        return next(iter(choices), None)
    sentence = context_sentence if isinstance(context_sentence, str) else " ".join(context_sentence)
    scores = _synset_scores(encodable(sentence.replace("_", " ")), ambiguous_word, lemmas)
    return max(choices, key=lambda synset: scores.get(synset.name(), -np.inf))
