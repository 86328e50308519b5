"""simplemma's list of forms and lemmas, indexed by lemma.

The list gives each form one lemma, and no part of speech. So a lemma may lack a form that another has taken.
"""

import bisect
import sys
from collections import defaultdict
from functools import cached_property, lru_cache

import pyarrow as pa

from sensegrow.bootstrap.text.foreign.libraries import listed_lemmas
from sensegrow.bootstrap.text.foreign.variants import plainer
from sensegrow.bootstrap.text.orthography import Orthography

_FAR_COMMONER = 10


class Dictionary:
    """All its words are folded. A lemma that is written with a capital is kept apart from one that is not."""

    def __init__(self, code: str, orthography: Orthography) -> None:
        self._code = code
        self.lemma_of: dict[str, str] = {}  # of each form; that of its spelling in small letters, if it has two
        self._capitalised_lemma_of: dict[str, str] = {}
        self.small: dict[str, list[str]] = defaultdict(list)  # the forms of each lemma with a small letter
        self.capitalised: dict[str, list[str]] = defaultdict(list)
        pairs = list(listed_lemmas(code).items())
        forms = orthography.fold(pa.array([form for form, _ in pairs], pa.string())).to_pylist()
        lemmas = orthography.fold(pa.array([lemma for _, lemma in pairs], pa.string())).to_pylist()
        for (written_form, written_lemma), form, lemma in zip(pairs, forms, lemmas, strict=True):
            has_capital = written_lemma[0].isupper()
            if written_form[0].isupper() and not has_capital:  # as it was found at the start of a sentence
                continue
            if " " in form or "-" in form or "." in form or "'" in form:
                continue
            (self.capitalised if has_capital else self.small)[lemma].append(form)
            if has_capital:
                self._capitalised_lemma_of[form] = lemma
            if not has_capital or form not in self.lemma_of:
                self.lemma_of[form] = lemma
        self._spellings: dict[str, list[str]] = defaultdict(list)  # the lemmas that have a plainer spelling, by that
        for lemma in {*self.small, *self.capitalised}:
            if plainer(lemma, code) != lemma:
                self._spellings[plainer(lemma, code)].append(lemma)

    def forms(self, lemma: str, capitalised: bool) -> list[str]:
        """The listed forms of a lemma, and of its other spellings: "Schloss" gets those of "Schloß"."""
        paradigms = self.capitalised if capitalised else self.small
        forms = list(paradigms.get(lemma, ()))
        plain = plainer(lemma, self._code)
        for other in [plain, *sorted(self._spellings.get(plain, ()))]:
            are_two_words = lemma in paradigms.get(lemma, ()) and other in paradigms.get(other, ())
            if other != lemma and not are_two_words:
                forms += paradigms.get(other, ())
        return forms

    @cached_property
    def _reversed_nouns(self) -> list[str]:
        return sorted(lemma[::-1] for lemma in self.capitalised)

    def _compounds(self, noun: str) -> int:
        """How many capitalised lemmas end in this one, itself too. It is a measure of how common a German noun is."""
        first = bisect.bisect_left(self._reversed_nouns, noun[::-1])
        return bisect.bisect_left(self._reversed_nouns, noun[::-1] + chr(sys.maxunicode)) - first

    def is_other_word(self, spelling: str, lemma: str, capitalised: bool) -> bool:
        """Whether the dictionary has this spelling as a form of some other lemma, with a capital if `capitalised`.

        A far rarer noun does not count: "Strasse" is "Straße", though it is also a plural of "Strass".
        """
        listed = (self._capitalised_lemma_of if capitalised else self.lemma_of).get(spelling, lemma)
        if plainer(listed, self._code) == plainer(lemma, self._code):
            return False
        return not capitalised or self._compounds(lemma) < _FAR_COMMONER * self._compounds(listed)


@lru_cache(1)
def dictionary_of(code: str, orthography: Orthography) -> Dictionary:
    return Dictionary(code, orthography)
