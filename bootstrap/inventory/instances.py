"""Sense-annotated instances in their documents, and a check that each one marks the word that it claims to."""

import difflib
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Ints
from ..core.errors import InputError
from ..core.parts_of_speech import POS
from ..corpus.documents import Document
from ..knowledge.database import KnowledgeBase, as_lemma, is_key, lemma_named, pos_of_key
from ..text.language import Language
from ..text.languages import ENGLISH, PLAIN
from ..text.prepared import Prepared, prepare
from .inventory import Inventory

_MIN_SIMILARITY = 0.75  # difflib's ratio, which "colour", "grey" and "centre" reach with "color", "gray" and "center"
_WORD = re.compile(r"[^\W_]+")
_CONTRACTIONS = {"be": ("s", "re", "m"), "have": ("s", "ve", "d"), "not": ("n t",)}


@dataclass(frozen=True)
class Instance:
    """One annotated occurrence: a character span of a document, and its gold senses."""

    id: str
    document: int  # index into `Gold.documents`
    start: int  # in characters of the document
    end: int
    lemma: str | None
    pos: int | None
    senses: tuple[str, ...]  # any one of them is correct
    place: str  # the file and the row, for messages
    label: tuple[str, int] | None = None  # its `source` and `doc_start`, if it was copied from a run's labels

    @property
    def is_row(self) -> bool:
        """Whether the instance is a row of a table, and not from XML or `review`."""
        return self.place.rpartition(", ")[2].startswith("row ")

    @property
    def word(self) -> tuple[str | None, int | None]:
        """The gold lemma and part of speech. A WordNet sense key supplies whichever the instance does not state."""
        key = self.senses[0]
        if not is_key(key) or self.lemma not in (None, lemma_named(key)):
            return self.lemma, self.pos
        return lemma_named(key), pos_of_key(key) if self.pos is None else self.pos


class TokenisedGold(NamedTuple):
    """The tokenised documents of an annotated data set, and the token span of each instance."""

    text: Prepared
    start: Ints  # (instances,) the first token
    stop: Ints  # (instances,) one past the last


@dataclass(frozen=True)
class Gold:
    """A sense-annotated data set: documents, and the instances that are marked in them."""

    documents: list[str]
    doc_ids: list[str | None]
    instances: list[Instance]

    def target(self, instance: Instance) -> str:
        """Return the text that an instance marks."""
        return self.documents[instance.document][instance.start : instance.end]

    def tokens(self, language: Language = ENGLISH) -> TokenisedGold:
        """Tokenise the documents and find each instance's tokens. Raise an `InputError` if one covers no token."""
        text = prepare([Document(document) for document in self.documents], language)
        spans = np.array([(instance.document, instance.start, instance.end) for instance in self.instances])
        start, stop = text.token_spans(*spans.T)
        wordless = np.flatnonzero(start >= stop)
        if len(wordless):
            raise InputError(f"{self.instances[wordless[0]].place}: the target holds no word; mark the word itself")
        return TokenisedGold(text, start, stop)


def misplaced_targets(gold: Gold, wordnet: KnowledgeBase, inventory: Inventory | None = None) -> dict[int, str]:
    """Return a message, by instance index, for each table row whose span is misaligned or is not a form of its lemma.

    Instances from XML or `review` are not checked: they have no offsets that a person could get wrong.
    """
    listed: dict[str, set[str]] = defaultdict(set)
    if inventory is not None:
        for form, group in inventory.exact.with_groups():
            listed[str(inventory.lemma[group])].add(form)
    problems = {}
    for number, instance in enumerate(gold.instances):
        if not instance.is_row:
            continue
        lemma, _ = instance.word
        marked = gold.target(instance)
        target = _widen_to_words(gold, instance)
        if lemma in (as_lemma(target), as_lemma(marked)):
            continue
        if _is_misaligned(marked, target):
            what = f'a piece of "{target.strip()}"' if lemma is None else f'no form of "{lemma}"'
            problems[number] = (
                f'{instance.place}: the target "{marked}" is {what}; '
                "mark whole words (start and end count code points from 0)"
            )
            continue
        if lemma is None or wordnet.language.code == PLAIN.code:  # the target's possible forms are not known
            continue
        bases = {lemma, lemma.partition("_")[0]}  # a phrasal verb may be split: "[[rolling]] it up"
        inflected = (form for base in bases for pos in range(len(POS)) for form in wordnet.forms(base, pos))
        forms = {*inflected, *listed[lemma], *_CONTRACTIONS.get(lemma, ())}
        if not _may_be_form_of(target, lemma, forms, wordnet, was_widened=target != marked):
            problems[number] = (
                f'{instance.place}: the target "{marked}" is no form of "{lemma}"; correct the lemma '
                "or the target (start and end count code points from 0), or list it in the inventory's forms"
            )
    return problems


def _widen_to_words(gold: Gold, instance: Instance) -> str:
    """Return an instance's target, extended at both ends to include the rest of any word that it cuts."""
    text = gold.documents[instance.document]
    start = instance.start
    end = instance.end
    while start > 0 and text[start - 1 : start + 1].isalnum():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalnum():
        end += 1
    return text[start:end]


def _is_misaligned(marked: str, widened: str) -> bool:
    """Return whether a span cuts a word and also includes a space or punctuation, as shifted offsets do.

    A span that only omits a plural ending, such as "[[hot dog]]s", is fine.
    """
    widened = widened.strip()
    is_cut = widened not in {marked.strip() + ending for ending in ("", "s", "es")}
    return is_cut and bool(re.search(r"[\s.,;:!?]", widened))


def _may_be_form_of(target: str, lemma: str, forms: set[str], wordnet: KnowledgeBase, was_widened: bool) -> bool:
    """Return whether a target could be one of a lemma's `forms`.

    The test is lenient, because people do mark spelling variants, compounds and abbreviations.
    """
    words = _folded_words(target)
    spellings = {"".join(_folded_words(form)) for form in forms}
    joined = "".join(words)
    if joined in spellings:
        return True
    if was_widened and len(words) > 1:  # shifted offsets take in a piece of the next word
        return False
    parts = _folded_words(lemma)
    if any(joined.startswith(spelling) or joined.endswith(spelling) for spelling in spellings if len(spelling) > 3):
        return True
    if set(words) & {*spellings, *parts}:
        return True
    if len(parts) > 1 and joined.removesuffix("s") == "".join(part[0] for part in parts):
        return True
    is_similar = bool(difflib.get_close_matches(joined, spellings, 1, _MIN_SIMILARITY))
    return is_similar and not _is_unrelated_word(joined, lemma, wordnet)


def _folded_words(text: str) -> list[str]:
    """Split a text into case-folded words without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _WORD.findall("".join(letter for letter in letters if not unicodedata.combining(letter)))


def _is_unrelated_word(word: str, lemma: str, wordnet: KnowledgeBase) -> bool:
    """Return whether `word` is in WordNet but shares no synset with `lemma`: true of band/bank, not of grey/gray."""

    def synsets(spelling: str) -> set[int]:
        return {wordnet.synset[sense] for entry in wordnet.entries(spelling) for sense in wordnet.senses(entry)}

    word_synsets = synsets(word)
    return bool(word_synsets) and not word_synsets & synsets(lemma)
