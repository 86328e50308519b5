"""Rewrite a sentence's grammar. There is no parser, so each rule takes only sentences of a plain shape."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from sensegrow.bootstrap.core.hashing import hash_text
from sensegrow.bootstrap.core.parts_of_speech import VERB
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.tasks.sentences.overlap import is_negation
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.language import Inflection

from .words import Word, capitalised, render

_BE = {"is": 0, "are": 0, "am": 0, "was": 1, "were": 1}  # whether it is past
_MODALS = frozenset(("will", "would", "can", "could", "should", "must"))
_PERFECT = ("has", "have", "had")
_DO = ("do", "does", "did")
_OBJECT_CASE = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them", "you": "you", "it": "it"}
_DETERMINERS = english.DETERMINERS - {"whose", "every", "each", "'s", "that"} | {"two", "three", "four", "five"}
_NOUNS = (Inflection.NOUN, Inflection.PLURAL)
_PLURALS = ("people", "police", "cattle")
_NO_PASSIVE = re.compile(
    "be|have|become|seem|remain|stay|get|go|come|arrive|last|cost|weigh|measure|total|number|resemble|lack|suit|fit|"
    "mean|equal|stand|lie|live|die|turn|look|feel|sound|comprise|contain|include|feature|average|span|say"
)
_NO_OBJECT = re.compile("time|day|night|week|month|year|hour|minute|moment|morning|evening|way|lot|bit|home")
_FEWEST_SCRAMBLED = 5


def _is_name(word: Word) -> bool:
    return word.tag is None and word.written[0].isupper() and word.folded not in english.NOT_CONTEXT


def _phrase_end(words: Sequence[Word], start: int) -> int | None:
    """The end of a noun phrase such as "the old man" or "a slice of bread"."""
    end = first = start + (start < len(words) and words[start].folded in _DETERMINERS)
    while end < len(words) and words[end].folded not in english.NOT_CONTEXT:
        if words[end].tag not in (*_NOUNS, Inflection.ADJECTIVE) and not _is_name(words[end]):
            break
        end += 1
    if end == first or words[end - 1].tag == Inflection.ADJECTIVE:
        return None
    return _phrase_end(words, end + 1) if end < len(words) and words[end].folded == "of" else end


def _subject_end(words: Sequence[Word]) -> int | None:
    """The end of the subject; None if there is none, if nothing follows it, or in a question."""
    end = 1 if words[0].folded in _OBJECT_CASE else _phrase_end(words, 0)
    return end if end and end + 1 < len(words) and words[-1].written != "?" else None


def negation(words: Sequence[Word]) -> str | None:
    """Negate the main verb, or take its "not" away."""
    at = _subject_end(words)
    if at is None:
        return None
    verb = words[at]
    following = words[at + 1]
    negations = sum(is_negation(word.folded) for word in words)
    helps = verb.folded in _BE or verb.folded in _MODALS
    if (helps or verb.folded in (*_PERFECT, *_DO)) and following.folded == "not" and negations == 1:
        return render([*words[: at + 1], *words[at + 2 :]])
    if negations or following.folded in english.LIGHT - {"been", "be", "being", "very"}:
        return None
    if helps or (verb.folded in _PERFECT and following.tag == Inflection.VERB_ED):
        negated = [verb.spelt("cannot")] if verb.folded == "can" else [verb, Word("not")]
    elif verb.tag in (Inflection.VERB_S, Inflection.VERB_ED) and following.folded != "by":
        if any(word.folded in (*_BE, "and", "but") for word in words[at:]):  # "A man named Lee was", "ran and hid"
            return None
        negated = [Word("does" if verb.tag == Inflection.VERB_S else "did"), Word("not"), Word(verb.lemma)]
    else:
        return None
    return render([*words[:at], *negated, *words[at + 1 :]])


def _participle(lemma: str, wordnet: KnowledgeBase) -> str | None:
    forms = [form for form, tag in wordnet.forms(lemma, VERB).items() if tag == Inflection.VERB_ED]
    strong = [form for form in forms if form.endswith(("en", "wn", "rn", "ne", "ung", "unk", "um", "ain"))]
    if strong or wordnet.language.also_past(lemma):
        return strong[-1] if strong else lemma
    return forms[-1] if forms else None  # an irregular form comes after the regular one


def passive(words: Sequence[Word], wordnet: KnowledgeBase) -> str | None:
    """The passive of a sentence that is a subject, a verb, an object, and at most a prepositional phrase."""
    at = _subject_end(words)
    if at is None or any(is_negation(word.folded) for word in words):
        return None
    ongoing = words[at].folded in _BE and words[at + 1].tag == Inflection.VERB_ING
    verb = words[at + ongoing]
    start = at + ongoing + 1
    if not (ongoing or verb.tag in (Inflection.VERB_S, Inflection.VERB_ED)) or _NO_PASSIVE.fullmatch(verb.lemma):
        return None
    end = _phrase_end(words, start)
    if end is None or not (participle := _participle(verb.lemma, wordnet)):
        return None
    subject = list(words[:at])
    patient = list(words[start:end])
    rest = words[end:]
    head = next((patient[place - 1] for place, word in enumerate(patient) if word.folded == "of"), patient[-1])
    if _NO_OBJECT.fullmatch(head.lemma) or patient[0].folded in ("his", "her", "its", "their"):
        return None
    if rest and rest[0].folded not in english.PREPOSITIONS - {"by"} | {".", "!"}:
        return None
    if any(
        word.folded in (*_BE, "and", "but", ",") or word.tag in (Inflection.VERB_S, Inflection.VERB_ED) for word in rest
    ):
        return None
    past = _BE[words[at].folded] if ongoing else verb.tag == Inflection.VERB_ED
    helper = (("is", "are"), ("was", "were"))[past][head.tag == Inflection.PLURAL or head.folded in _PLURALS]
    first = subject[0]
    common = first.folded in _DETERMINERS or first.sense >= 0
    subject[0] = first.spelt(_OBJECT_CASE.get(first.folded, first.folded if common else first.written))
    middle = [Word(each) for each in (helper, *(["being"] if ongoing else []), participle, "by")]
    text = render([*patient, *middle, *subject, *rest])
    return capitalised(text) if first.written[0].isupper() else text


def scrambled(words: Sequence[Word]) -> str | None:
    """The same words in an order that the sentence alone decides."""
    places = [place for place, word in enumerate(words) if word.written[0].isalnum()]
    if len({words[place].folded for place in places}) < _FEWEST_SCRAMBLED:
        return None
    random = np.random.default_rng(hash_text(render(words)))
    mixed = list(words)
    while sum(one.folded != other.folded for one, other in zip(mixed, words, strict=True)) < _FEWEST_SCRAMBLED - 1:
        for place, source in zip(places, random.permutation(places), strict=True):
            mixed[place] = dataclasses.replace(words[source], gap=words[place].gap)
    return render(mixed)
