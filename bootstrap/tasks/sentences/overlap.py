"""What two texts share as written: words, letters, order, negation, numbers, names and WordNet's relations."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from ...analysis.lexicon import context_words
from ...text.prepared import Prepared
from .relations import Relations

NEGATIONS = frozenset(
    ("no", "not", "never", "none", "nobody", "nothing", "nowhere", "neither", "nor", "cannot", "without")
)
_MOST_COMPARED = 20  # of the words that only one side has; each meets each of the other side's
_RELATIONS = 6


def is_negation(word: str) -> bool:
    return word in NEGATIONS or word.endswith("n't")


@dataclass(frozen=True)
class Written:
    """A text's words, without its punctuation."""

    words: list[str]  # folded
    lemmas: list[int]  # a key for each word
    content: dict[int, int]  # for the key of each content word, its form in the lexicon or -1
    numbers: set[str]
    names: set[str]
    negations: int

    @staticmethod
    def of(text: Prepared, relations: Relations) -> list["Written"]:
        spelling = text.spelling
        form = relations.lexicon.forms_of(text)
        lemma, useful = context_words(text, relations.lexicon, form)
        folded = np.array(spelling.folded.to_pylist(), object)
        found = []
        for first, stop in pairwise(text.document_offsets.tolist()):
            kinds = text.tokens.type[first:stop]
            kinds = kinds[spelling.letter[kinds] | spelling.digit[kinds]]
            words = folded[kinds].tolist()
            content = kinds[useful[kinds]]
            found.append(
                Written(
                    words,
                    lemma[kinds].tolist(),
                    dict(zip(lemma[content].tolist(), form[content].tolist(), strict=True)),
                    {each.replace(",", "") for each in folded[kinds[spelling.digit[kinds]]]},
                    set(folded[kinds[1:][spelling.upper[kinds[1:]]]]),
                    sum(map(is_negation, words)),
                )
            )
        return found

    def lacking_in(self, other: "Written") -> list[int]:
        """The keys of the words that the other text lacks."""
        theirs = set(other.lemmas)
        return [each for each in dict.fromkeys(self.lemmas) if each not in theirs][:_MOST_COMPARED]


def _grams(items: Sequence[Hashable], size: int) -> set[tuple[Hashable, ...]]:
    return set(zip(*(items[step:] for step in range(size)), strict=False))


def _shares(one: set, other: set) -> tuple[float, float]:
    shared = len(one & other)
    return shared / (len(one) or 1), shared / (len(other) or 1)


def _damped(one: int, other: int) -> tuple[float, float]:
    return one**0.5, other**0.5


def compare(one: Written, other: Written, relations: Relations) -> list[tuple[float, float]]:
    """Measures, each from the first text's side and from the second's. Swapping the texts swaps the two."""
    sides = (one, other), (other, one)
    letters = [f" {' '.join(each.words)} " for each in (one, other)]
    blocks = SequenceMatcher(None, min(one.lemmas, other.lemmas), max(one.lemmas, other.lemmas)).get_matching_blocks()
    in_order = sum(block.size for block in blocks)
    longest = max(block.size for block in blocks)
    lengths = len(one.words) or 1, len(other.words) or 1
    own = [[form for key, form in this.content.items() if key not in that.content] for this, that in sides]
    forms = [[form for form in each if form >= 0][:_MOST_COMPARED] for each in own]
    related = np.array([[relations.between(first, second) for second in forms[1]] for first in forms[0]], bool)
    related = related.reshape(len(forms[0]), len(forms[1]), _RELATIONS)
    synonym, akin, above, below, opposite, sister = (related[..., kind] for kind in range(_RELATIONS))
    covered = synonym | akin | above | below
    return [
        *(_shares(_grams(one.words, size), _grams(other.words, size)) for size in (1, 2, 3)),
        *(_shares(_grams(one.lemmas, size), _grams(other.lemmas, size)) for size in (1, 2, 4)),
        *(_shares(_grams(letters[0], size), _grams(letters[1], size)) for size in (2, 3, 5)),
        _shares(set(one.content), set(other.content)),
        *((count / lengths[0], count / lengths[1]) for count in (in_order, longest)),
        _damped(*lengths),
        _damped(lengths[0] - in_order, lengths[1] - in_order),
        _damped(len(own[0]), len(own[1])),
        (lengths[0] / sum(lengths), lengths[1] / sum(lengths)),
        (one.negations > other.negations, other.negations > one.negations),
        (bool(one.negations) != bool(other.negations),) * 2,
        (bool(one.numbers - other.numbers), bool(other.numbers - one.numbers)),
        _damped(len(one.numbers - other.numbers), len(other.numbers - one.numbers)),
        (len(one.numbers & other.numbers) ** 0.5,) * 2,
        _damped(*(len(this.names.difference(that.words)) for this, that in sides)),
        *((bool(each.any()),) * 2 for each in (synonym | akin, opposite, sister & ~covered)),
        (bool(above.any()), bool(below.any())),
        _damped(len(own[0]) - covered.any(axis=1).sum(), len(own[1]) - covered.any(axis=0).sum()),
    ]
