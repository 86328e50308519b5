"""simplemma's list of forms and lemmas, indexed by lemma.

The list gives each form one lemma, and no part of speech. So a lemma may lack a form that another has taken.
"""

import bisect
import sys
from collections import defaultdict
from functools import cached_property, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from ..orthography import Orthography
from .libraries import listed_lemmas
from .variants import plainer

_FAR_COMMONER = 10


def _table(code: str, orthography: Orthography) -> pa.Table:
    """The folded `form` and `lemma` of each word of letters alone, and whether its lemma has a `capital`."""
    listed = listed_lemmas(code)
    forms = pa.array(list(listed), pa.string())
    lemmas = pa.array(list(listed.values()), pa.string()).dictionary_encode()
    has_capital = _has_capital(lemmas.dictionary).take(lemmas.indices)
    folded_lemmas = orthography.fold(lemmas.dictionary).take(lemmas.indices)
    table = pa.table({"form": orthography.fold(forms), "lemma": folded_lemmas, "capital": has_capital})
    opened_sentence = pc.and_not(_has_capital(forms), has_capital)
    return table.filter(pc.invert(pc.or_(opened_sentence, pc.match_substring_regex(forms, "[ .'-]"))))


def _has_capital(words: pa.Array) -> pa.Array:
    return pc.utf8_is_upper(pc.utf8_slice_codeunits(words, 0, 1))


def _lemma_of_each_form(table: pa.Table) -> dict[str, str]:
    return dict(zip(table["form"].to_numpy(), table["lemma"].to_numpy(), strict=True))


def _forms_of_each_lemma(table: pa.Table) -> dict[str, list[str]]:
    grouped = table.group_by("lemma", use_threads=False).aggregate([("form", "list")])
    return dict(zip(grouped["lemma"].to_numpy(), map(list, grouped["form_list"].to_numpy()), strict=True))


class Dictionary:
    """All its words are folded. A lemma that is written with a capital is kept apart from one that is not."""

    def __init__(self, code: str, orthography: Orthography) -> None:
        self._code = code
        table = _table(code, orthography)
        self._small_rows = table.filter(pc.invert(table["capital"]))
        self._capitalised_rows = table.filter(table["capital"])
        self.small = _forms_of_each_lemma(self._small_rows)
        self.capitalised = _forms_of_each_lemma(self._capitalised_rows)
        self._spellings: dict[str, list[str]] = defaultdict(list)  # the lemmas that have a plainer spelling, by that
        for lemma in {*self.small, *self.capitalised}:
            if plainer(lemma, code) != lemma:
                self._spellings[plainer(lemma, code)].append(lemma)

    @cached_property
    def _capitalised_lemma_of(self) -> dict[str, str]:
        return _lemma_of_each_form(self._capitalised_rows)

    @cached_property
    def lemma_of(self) -> dict[str, str]:
        """The lemma of each form. Of two, it is the one in small letters."""
        return self._capitalised_lemma_of | _lemma_of_each_form(self._small_rows)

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
