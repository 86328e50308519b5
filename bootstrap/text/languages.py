"""The languages that sensegrow knows."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ..core.errors import InputError
from .english import English
from .foreign.language import ForeignLanguage
from .foreign.profiles import PROFILES
from .language import Grammar, Inflection, Irregular, Language, Spaced, WordLists
from .spelling import Orthography, first_orthography_of, orthography_of

# A word with one of these before it is one token: French, Italian and Catalan drop a vowel there.
_ELIDED = ("l", "d", "j", "m", "n", "s", "t", "c", "qu", "un", "all", "dall", "dell", "nell", "sull")
_UNSPACED = ("ja", "th", "lo", "km", "my", "bo")
# Ends the name under which a new run stores its language. Under its bare code, a language has its first orthography.
_REVISION = ".2"


@dataclass(eq=False)
class PlainLanguage(Spaced):
    """The `Language` of any text that puts spaces between its words. Nothing is known of its grammar."""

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
                    f"{case}'{each}" for start in _ELIDED for case in (start, start.title()) for each in cased
                ]
        return spellings


ENGLISH: Language = English()
# A run knows its seeds and verdicts by their sentences, so it cuts sentences for good as it did at first.
FORMAT_1: Language = English(name="", knows_layout=False)
PLAIN: Language = PlainLanguage(f"und{_REVISION}", orthography_of("und"))
FIRST_PLAIN: Language = PlainLanguage("und", Orthography())


@cache
def language_named(name: str) -> Language:
    """The language that a run or a model stored under this name."""
    for language in (ENGLISH, FORMAT_1, PLAIN, FIRST_PLAIN):
        if language.name == name:
            return language
    code = name.removesuffix(_REVISION)
    is_revised = name != code
    orthography = orthography_of(code) if is_revised else first_orthography_of(code)
    return ForeignLanguage(code, name, orthography, cuts_mind_case=not is_revised)


def language_of_code(code: str) -> Language:
    """The language that a new run reads, by its code of ISO 639-1."""
    return ENGLISH if code == ENGLISH.code else language_named(code + _REVISION)


def is_foreign(language: Language) -> bool:
    """Whether it is a known language other than English."""
    return isinstance(language, ForeignLanguage)


def require_readable(language: Language) -> None:
    if language.code in _UNSPACED:
        raise InputError(
            f'"{language.code}" puts no spaces between its words, and of such languages only Chinese is cut; '
            "segment the text first, and give --language und with --inventory"
        )


def missing_profile_note(language: Language) -> str | None:
    """What to tell a user whose language has no profile."""
    if not is_foreign(language) or language.code in PROFILES:
        return None
    words = "simplemma's lemmas" if language.lemmas() else "no lemmas, so list the inflections as forms"
    return (
        f'"{language.code}" is read in a plain way: words between spaces, with {words}. '
        f"Its grammar and abbreviations are not known, as those of en, {', '.join(PROFILES)} are"
    )


def expected_code(name: str) -> str | None:
    """The language that a run's text should be in. Format 1 read every language as English, so it tells none."""
    return language_named(name).code if name else None
