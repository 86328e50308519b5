"""Inflect lemmas. Going from lemma to form, and not back, means that "discuss" is never "discus" + "s"."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core.parts_of_speech import ADJECTIVE, NOUN, VERB
from ..language import Inflection, Irregular, Spaced
from ..orthography import Orthography
from . import classes, words

_BASE_TAGS = (Inflection.NOUN, Inflection.VERB, Inflection.ADJECTIVE, Inflection.ADVERB)
_SIBILANT = re.compile(r"(s|x|z|ch|sh)$")
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SHORT_SYLLABLE = re.compile(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]")
_FINITE_BE = {"am": Inflection.VERB_S, "are": Inflection.VERB_S, "were": Inflection.VERB_S}
_SAME_IN_THE_PAST = words.word_set(
    """beat become bet bid broadcast burst cast come cost cut forecast hit hurt let overcome put quit read run set shed
    shut slit split spread thrust upset"""
)


def _with_s(word: str) -> list[str]:
    if _CONSONANT_Y.search(word):
        return [word[:-1] + "ies"]
    if _SIBILANT.search(word):
        return [word + "es", word + "s"] if word.endswith("ch") else [word + "es"]  # churches, monarchs
    return [word + "s", word + "es"] if word.endswith("o") else [word + "s"]


def _with_ending(word: str, ending: str) -> str:
    """Add -ed, -ing, -er or -est."""
    if _SHORT_SYLLABLE.fullmatch(word):
        return word + word[-1] + ending
    if ending != "ing":
        return (word[:-1] + "i" if _CONSONANT_Y.search(word) else word.removesuffix("e")) + ending
    if word.endswith("ie"):
        return word[:-2] + "ying"
    return (word[:-1] if re.search(r"..[^eoy]e$|^[^b].?[^eoy]e$", word) else word) + ending


def _irregular_tag(form: str, pos: int) -> Inflection:
    if pos != VERB:
        return Inflection.PLURAL if pos == NOUN else Inflection.COMPARED if pos == ADJECTIVE else Inflection.ADVERB
    verb = re.split("[_-]", form)[0]
    return _FINITE_BE.get(
        verb,
        Inflection.VERB_ING if verb.endswith("ing") else Inflection.VERB_S if verb[-1] == "s" else Inflection.VERB_ED,
    )


def _inflections(word: str, pos: int, listed: Irregular) -> Iterator[tuple[str, Inflection]]:
    if not word.isalpha():
        return
    irregular = {form: _irregular_tag(form, pos) for form in listed.get((word, pos), ())}
    if pos == NOUN and len(word) > 2:  # "is" and "was" are no plurals
        plurals = [word[:-3] + "men"] if word.endswith("man") else []
        yield from ((form, Inflection.PLURAL) for form in plurals + _with_s(word))
    elif pos == VERB:
        if word not in ("be", "have"):
            yield from ((form, Inflection.VERB_S) for form in _with_s(word))
        if len(word) > 2 and word != "see" and word not in _SAME_IN_THE_PAST:  # "bed", "seed"
            yield _with_ending(word, "ed"), Inflection.VERB_ED
        yield _with_ending(word, "ing"), Inflection.VERB_ING
    elif pos == ADJECTIVE and 2 < len(word) < 8:  # longer ones take "more"
        yield from ((_with_ending(word, ending), Inflection.COMPARED) for ending in ("er", "est"))
    yield from irregular.items()


def _heads(parts: list[str], pos: int) -> list[int]:
    """The places of the words that may inflect, among a lemma's words and what stands between them."""
    if pos == VERB:
        return [0]
    followed = (at - 2 for at in range(2, len(parts), 2) if pos == NOUN and parts[at] in words.AFTER_A_HEAD)
    return [len(parts) - 1, *itertools.islice(followed, 1)]


@dataclass
class English(Spaced):
    """The `Language` of English text."""

    name: str = "en"
    knows_layout: bool = True
    code = "en"
    orthography = Orthography()
    words = words.LISTS
    grammar = classes.GRAMMAR

    def forms(self, lemma: str, pos: int, irregular: Irregular) -> dict[str, Inflection]:
        """Every form of a lemma: "takes off", "interest rates", "rules of thumb"."""
        parts = re.split("([_-])", lemma)
        forms = {
            "".join([*parts[:head], form, *parts[head + 1 :]]): tag
            for head in _heads(parts, pos)
            for form, tag in _inflections(parts[head], pos, irregular)
        }
        forms |= {form: _irregular_tag(form, pos) for form in irregular.get((lemma, pos), ())}
        return forms | {lemma: _BASE_TAGS[pos]}

    def also_past(self, verb: str) -> bool:
        return verb in _SAME_IN_THE_PAST

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        if lemma in words.CLOSED or len(lemma) == 1 or not re.search("[a-z]", lemma):
            return False
        parts = re.split("[_-]", lemma)
        if len(parts) == 1:
            return not re.fullmatch(r"\w+\.|\W.*|.*'s", lemma)  # "in." and "men's" are mostly something else
        closed = [word in words.CLOSED - words.FRAGMENTS for word in parts]
        if pos == VERB:
            if parts[0] == "be" or parts[-1] in words.PRONOUNS:  # "was given a prize", "made it easy"
                return False
            if parts[0] in ("have", "do") and parts[-1] in words.NOT_CONTEXT:
                return False
            return count > 1 or parts[-1] in words.PARTICLES or parts[-1] not in words.NOT_CONTEXT
        if all(closed) or (pos == NOUN and parts[0] in words.DETERMINERS):
            return False
        if parts[-1] in words.PREPOSITIONS and "_" in lemma:  # "used to cut", "a kind of bird"
            return False
        return count > 1 or "_" not in lemma or not (closed[0] or closed[-1])

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """Lists of forms, abbreviations and grammatical words are matched as written."""
        exact = len(forms) > 1 or forms[0].lower() in words.CLOSED or re.search(r"\w[A-Z]", forms[0])
        return list(forms) if exact else []
