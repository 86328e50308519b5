"""Find the rows of an examples table whose target is another word than their lemma, or no word at all."""

import difflib
import re
import unicodedata
from collections import defaultdict

from ..core.parts_of_speech import POS
from ..knowledge.database import KnowledgeBase, as_lemma
from ..text.languages import PLAIN
from .instances import Gold, Instance
from .inventory import Inventory

_ALIKE = 0.75  # difflib's ratio, which "colour", "grey" and "centre" reach with "color", "gray" and "center"
_WORD = re.compile(r"[^\W_]+")
_CONTRACTED = {"be": ("s", "re", "m"), "have": ("s", "ve", "d"), "not": ("n t",)}


def _words(written: str) -> list[str]:
    """The words of a text, without case and accents."""
    letters = unicodedata.normalize("NFKD", written.casefold())
    return _WORD.findall("".join(letter for letter in letters if not unicodedata.combining(letter)))


def _whole_words(gold: Gold, instance: Instance) -> tuple[str, bool]:
    """The target with the rest of any word that it cuts, and whether it cuts one."""
    text = gold.documents[instance.document]
    start = instance.start
    end = instance.end
    while start > 0 and text[start - 1 : start + 1].isalnum():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalnum():
        end += 1
    return text[start:end], (start, end) != (instance.start, instance.end)


def _has_slipped(marked: str, whole_words: str) -> bool:
    """Whether a span cuts a word and also takes in a space or a stop. "[[hot dog]]s" only leaves out an ending."""
    whole_words = whole_words.strip()
    is_cut = whole_words not in {marked.strip() + ending for ending in ("", "s", "es")}
    return is_cut and bool(re.search(r"[\s.,;:!?]", whole_words))


def _listed_forms(inventory: Inventory | None) -> dict[str, set[str]]:
    forms: dict[str, set[str]] = defaultdict(set)
    if inventory is not None:
        for form, groups in zip(inventory.exact.written.to_pylist(), inventory.exact.group.tolist(), strict=True):
            for group in set(groups) - {-1}:
                forms[str(inventory.lemma[group])].add(form)
    return forms


def _is_other_word(word: str, lemma: str, wordnet: KnowledgeBase) -> bool:
    """Whether WordNet knows the word, and in no meaning of the lemma: "band" for "bank", but not "grey" for "gray"."""
    own, its = (
        {wordnet.synset[sense] for entry in wordnet.entries(each) for sense in wordnet.senses(entry)}
        for each in (word, lemma)
    )
    return bool(own) and not own & its


def _spells(target: str, cuts: bool, lemma: str, forms: set[str], wordnet: KnowledgeBase) -> bool:
    """Whether the target spells the lemma. In doubt it does: people do mark variants, compounds and abbreviations."""
    words = _words(target)
    spellings = {"".join(_words(form)) for form in forms}
    joined = "".join(words)
    if joined in spellings:
        return True
    if cuts and len(words) > 1:  # offsets that have slipped take in a piece of the next word
        return False
    parts = _words(lemma)
    return (
        any(joined.startswith(spelling) or joined.endswith(spelling) for spelling in spellings if len(spelling) > 3)
        or bool(set(words) & {*spellings, *parts})
        or (len(parts) > 1 and joined.removesuffix("s") == "".join(part[0] for part in parts))
        or (
            bool(difflib.get_close_matches(joined, spellings, 1, _ALIKE)) and not _is_other_word(joined, lemma, wordnet)
        )
    )


def misplaced(gold: Gold, wordnet: KnowledgeBase, inventory: Inventory | None = None) -> dict[int, str]:
    """A message for each misplaced instance, by its number. All-words XML has no offsets to get wrong."""
    listed = _listed_forms(inventory)
    problems = {}
    for number, instance in enumerate(gold.instances):
        if not instance.is_row:
            continue
        lemma, _ = instance.word
        target, cuts = _whole_words(gold, instance)
        marked = gold.target(instance)
        if lemma in (as_lemma(target), as_lemma(marked)):
            continue
        if _has_slipped(marked, target):
            what = f'a piece of "{target.strip()}"' if lemma is None else f'no form of "{lemma}"'
            problems[number] = (
                f'{instance.place}: the target "{marked}" is {what}; '
                "mark whole words (start and end count code points from 0)"
            )
            continue
        if lemma is None or wordnet.language.code == PLAIN.code:  # how the target may be spelt is not known
            continue
        bases = {lemma, lemma.partition("_")[0]}  # a phrasal verb may be split: "[[rolling]] it up"
        inflected = (form for base in bases for pos in range(len(POS)) for form in wordnet.forms(base, pos))
        if not _spells(target, cuts, lemma, {*inflected, *listed[lemma], *_CONTRACTED.get(lemma, ())}, wordnet):
            problems[number] = (
                f'{instance.place}: the target "{marked}" is no form of "{lemma}"; correct the lemma '
                "or the target (start and end count code points from 0), or list it in the inventory's forms"
            )
    return problems
