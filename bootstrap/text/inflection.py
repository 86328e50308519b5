"""Inflect lemmas. Going from lemma to form, and not back, means that "discuss" is never "discus" + "s"."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from bootstrap.wordnet.database import ADJECTIVE, NOUN, VERB, WordNet


class Tag(IntEnum):
    """A part of speech with its inflection."""

    NOUN = 0
    PLURAL = 1
    VERB = 2
    VERB_S = 3
    VERB_ED = 4
    VERB_ING = 5
    ADJECTIVE = 6
    COMPARED = 7
    ADVERB = 8
    PREPOSITION = 9
    MODAL = 10
    DETERMINER = 11


_BASE_TAGS = (Tag.NOUN, Tag.VERB, Tag.ADJECTIVE, Tag.ADVERB)
_SIBILANT = re.compile(r"(s|x|z|ch|sh)$")
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SHORT_SYLLABLE = re.compile(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]")
_FINITE_BE = {"am": Tag.VERB_S, "are": Tag.VERB_S, "were": Tag.VERB_S}
_SAME_IN_THE_PAST = frozenset(
    [
        "beat",
        "become",
        "bet",
        "bid",
        "broadcast",
        "burst",
        "cast",
        "come",
        "cost",
        "cut",
        "forecast",
        "hit",
        "hurt",
        "let",
        "overcome",
        "put",
        "quit",
        "read",
        "run",
        "set",
        "shed",
        "shut",
        "slit",
        "split",
        "spread",
        "thrust",
        "upset",
    ]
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


def _irregular_tag(form: str, pos: int) -> Tag:
    if pos != VERB:
        return Tag.PLURAL if pos == NOUN else Tag.COMPARED if pos == ADJECTIVE else Tag.ADVERB
    verb = re.split("[_-]", form)[0]
    return _FINITE_BE.get(
        verb, Tag.VERB_ING if verb.endswith("ing") else Tag.VERB_S if verb[-1] == "s" else Tag.VERB_ED
    )


class Inflector:
    def __init__(self, wordnet: WordNet) -> None:
        self._irregular: dict[tuple[str, int], list[str]] = defaultdict(list)
        lemmas = wordnet.lemma.take(wordnet.exception_entry).to_pylist()
        parts = wordnet.pos[wordnet.exception_entry].tolist()
        for form, lemma, pos in zip(wordnet.exception_form.to_pylist(), lemmas, parts, strict=True):
            if form != lemma:
                self._irregular[lemma, pos].append(form)

    def forms(self, lemma: str, pos: int) -> dict[str, Tag]:
        """Every form of a lemma. A phrasal verb inflects its first word, any other phrase its last."""
        words = re.split("([_-])", lemma)
        head = 0 if pos == VERB else len(words) - 1
        before, after = "".join(words[:head]), "".join(words[head + 1 :])
        forms = {before + form + after: tag for form, tag in self._inflections(words[head], pos)}
        forms |= {form: _irregular_tag(form, pos) for form in self._irregular.get((lemma, pos), ())}
        return forms | {lemma: _BASE_TAGS[pos]}

    def also_past(self, form: str) -> bool:
        """Whether a verb's base form is its past or its participle too."""
        return form in _SAME_IN_THE_PAST

    def _inflections(self, word: str, pos: int) -> Iterator[tuple[str, Tag]]:
        if not word.isalpha():
            return
        irregular = {form: _irregular_tag(form, pos) for form in self._irregular.get((word, pos), ())}
        if pos == NOUN and len(word) > 2:  # "is" and "was" are no plurals
            plurals = [word[:-3] + "men"] if word.endswith("man") else []
            yield from ((form, Tag.PLURAL) for form in plurals + _with_s(word))
        elif pos == VERB:
            if word not in ("be", "have"):
                yield from ((form, Tag.VERB_S) for form in _with_s(word))
            if len(word) > 2 and word != "see" and word not in _SAME_IN_THE_PAST:  # "bed", "seed"
                yield _with_ending(word, "ed"), Tag.VERB_ED
            yield _with_ending(word, "ing"), Tag.VERB_ING
        elif pos == ADJECTIVE and 2 < len(word) < 8:  # longer ones take "more"
            yield from ((_with_ending(word, ending), Tag.COMPARED) for ending in ("er", "est"))
        yield from irregular.items()
