"""Look up a `Language` by its ISO code, or by the name that a run stored."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ..core.errors import InputError
from .english import English
from .foreign.language import ForeignLanguage
from .foreign.profiles import PROFILES
from .language import Grammar, Inflection, Irregular, Language, SpacedLanguage, WordLists
from .spelling import Orthography, first_orthography_of, orthography_of

# Elided articles and pronouns of French, Italian and Catalan. Without a profile, "l'eau" is one token.
_ELIDED = ("l", "d", "j", "m", "n", "s", "t", "c", "qu", "un", "all", "dall", "dell", "nell", "sull")
_UNSPACED = ("ja", "th", "lo", "km", "my", "bo")
# The suffix of the language name that a new run stores. A bare code selects the legacy orthography.
_REVISION = ".2"


@dataclass(eq=False)
class PlainLanguage(SpacedLanguage):
    """The fallback `Language` for any text with spaces between its words. It knows no grammar and no inflections."""

    name: str
    orthography: Orthography
    code = "und"
    words = WordLists()
    grammar = Grammar()
    knows_layout = True

    def forms(self, lemma: str, pos: int, irregular: Irregular) -> dict[str, Inflection]:
        return {lemma: Inflection.NOUN}

    def also_past(self, verb: str) -> bool:
        return False

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        return True

    def spellings(self, forms: Sequence[str]) -> list[str]:
        spellings = []
        for form in forms:
            cased = [form, form[0].upper() + form[1:]]
            spellings += [*cased, form.upper()]
            if unicodedata.normalize("NFD", form.lower())[0] in "aeiouyhœæ":
                spellings += [
                    f"{cased_prefix}'{word}"
                    for prefix in _ELIDED
                    for cased_prefix in (prefix, prefix.title())
                    for word in cased
                ]
        return spellings


ENGLISH: Language = English()
# A run identifies its seeds and verdicts by their sentences, so a format 1 run keeps its original sentence splitter.
FORMAT_1: Language = English(name="", knows_layout=False)
PLAIN: Language = PlainLanguage(f"und{_REVISION}", orthography_of("und"))
FIRST_PLAIN: Language = PlainLanguage("und", Orthography())


@cache
def language_named(name: str) -> Language:
    """Return the language that a run or a model stored under this name."""
    for language in (ENGLISH, FORMAT_1, PLAIN, FIRST_PLAIN):
        if language.name == name:
            return language
    code = name.removesuffix(_REVISION)
    is_revised = name != code
    orthography = orthography_of(code) if is_revised else first_orthography_of(code)
    return ForeignLanguage(code, name, orthography, case_sensitive_segmentation=not is_revised)


def language_of_code(code: str) -> Language:
    """Return the language that a new run uses for an ISO 639-1 code."""
    return ENGLISH if code == ENGLISH.code else language_named(code + _REVISION)


def is_foreign(language: Language) -> bool:
    """Return whether `language` is neither English nor the undetermined language, "und"."""
    return isinstance(language, ForeignLanguage)


def require_readable(language: Language) -> None:
    """Raise `InputError` for a language that has no spaces between words and no word segmenter."""
    if language.code in _UNSPACED:
        raise InputError(
            f'"{language.code}" puts no spaces between its words, and of such languages only Chinese is cut; '
            "segment the text first, and give --language und with --inventory"
        )


def missing_profile_note(language: Language) -> str | None:
    """Return the note that tells a user that their language has only basic support, or None if it needs no note."""
    if not is_foreign(language) or language.code in PROFILES:
        return None
    words = "simplemma's lemmas" if language.lemmas() else "no lemmas, so list the inflections as forms"
    return (
        f'"{language.code}" is read in a plain way: words between spaces, with {words}. '
        f"Its grammar and abbreviations are not known, as those of en, {', '.join(PROFILES)} are"
    )


def expected_code(name: str) -> str | None:
    """Return the ISO code of the language that a run stored as `name`, against which its text is checked.

    Return None for the empty name of a run in format 1, which read every language as English.
    """
    return language_named(name).code if name else None
