"""`nltk.wsd.lesk`, with our answers."""

import shutil
import tempfile
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sensegrow.bootstrap.core.machine import cache_folder
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.corpus.documents import encodable
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.knowledge.compiler import open_reader
from sensegrow.bootstrap.knowledge.database import KnowledgeBase, as_lemma
from sensegrow.bootstrap.knowledge.sources import default_folder
from sensegrow.bootstrap.tagging.cache import dictionary_model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.prepared import prepare_texts
from sensegrow.rules import load_tagger

_NLTK = threading.Lock()  # its reader is not safe in threads


def _own_copy() -> Path:
    """WordNet's database files, in the cache."""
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
    """NLTK's own WordNet if it loads, so that synsets are the ones that the caller has."""
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
        return wordnet
    except (LookupError, OSError, ValueError):  # it is absent or partial, or NLTK refuses its files for being links
        return open_reader(_own_copy())


@cache
def _model() -> tuple[Tagger, KnowledgeBase]:
    model = dictionary_model()
    return load_tagger(model), model.load(WORDNET)


def _scores(sentence: str, word: str, lemmas: set[tuple[str, int]]) -> dict[str, float]:
    """Scores by synset name, for the one of the word's lemmas and parts of speech that the sentence suggests."""
    (tagger, wordnet) = _model()
    inventory = _model()[0].inventory
    for text in (sentence, f"{sentence} {word.replace('_', ' ')}"):  # NLTK's callers may leave the word out
        prepared = prepare_texts([text])
        reading = tagger.read(prepared)
        units = reading.analysis.units
        found = tagger.find(reading)
        spans = [
            (start, stop, read)
            for start, stop, entry in sorted(
                zip(units.start.tolist(), units.stop.tolist(), units.value.tolist(), strict=True)
            )
            if (read := (str(wordnet.lemma[entry]), int(wordnet.pos[entry]))) in lemmas
        ]
        folded = prepared.spelling.folded.take(prepared.tokens.type).to_pylist()
        commonest = max(sorted(lemmas), key=lambda each: _count(wordnet, *each))
        spans = spans or [(at, at + 1, commonest) for at, each in enumerate(folded) if each == word.lower()]
        if spans:
            break
    else:
        return {}
    start, stop, (lemma, pos) = next(
        (each for each in spans if "_".join(folded[each[0] : each[1]]) == as_lemma(word)), spans[0]
    )
    entry = next(each for each in wordnet.entries(lemma) if wordnet.pos[each] == pos)
    names = wordnet.name.take(wordnet.synset[wordnet.senses(entry)]).to_pylist()
    groups = inventory.groups(lemma, pos)
    if not groups:
        return dict.fromkeys(names, 0.0)
    found = found[(found.stop <= start) | (found.start >= stop)] + Occurrences(
        *np.array([[start], [stop], groups[:1], [pos]])
    )
    order = np.argsort(found.start, kind="stable")
    found = found[order]
    scores = tagger.weigh(reading, found, tagger.advise(reading, found))
    return dict(zip(names, tagger.with_discourse(scores, found).of(int(order.argmax())).tolist(), strict=True))


def _count(wordnet: KnowledgeBase, lemma: str, pos: int) -> int:
    return sum(
        int(wordnet.count[wordnet.senses(each)].sum()) for each in wordnet.entries(lemma) if wordnet.pos[each] == pos
    )


def lesk(
    context_sentence: Iterable[str],
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Any] | None = None,
    lang: str = "eng",
) -> Any:
    """The NLTK synset of a word in a sentence, by WordNet's gloss model; None if the word has none.

    >>> lesk("I went to the bank to deposit money .".split(), "bank", "n")
    Synset('depository_financial_institution.n.01')

    The sentence is tokens or a string. Adjective satellites count as adjectives. Only English is understood.
    """
    if lang != "eng":
        raise ValueError(f'lang="{lang}": only English has a seed model; induce works for other languages')
    with _NLTK:
        _, wordnet = _model()
        offered = _reader().synsets(as_lemma(ambiguous_word)) if synsets is None else synsets
        choices = [each for each in offered if not pos or each.pos().replace("s", "a") == pos.replace("s", "a")]
        parts = {choice.pos().replace("s", "a") for choice in choices}
        forms = {
            (form, POS.index(part)) for part in parts for form in _reader()._morphy(as_lemma(ambiguous_word), part)
        }
    lemmas = {(form, part) for form, part in forms if part in wordnet.pos[list(wordnet.entries(form))]}
    if len(choices) < 2 or not lemmas:
        return next(iter(choices), None)
    sentence = context_sentence if isinstance(context_sentence, str) else " ".join(context_sentence)
    scores = _scores(encodable(sentence.replace("_", " ")), ambiguous_word, lemmas)
    return max(choices, key=lambda each: scores.get(each.name(), -np.inf))
