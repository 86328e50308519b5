"""Choose a concept's names and definition in one language."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

from .records import ConceptName, ConceptRecord
from .terminology import NameScope


@lru_cache(1024)
def primary_language(tag: str) -> str:
    """Reduce a language tag to its language: "en" for "en-GB"."""
    return re.split(r"[-_.]", tag.lower())[0]


def _is_kept(tag: str, language: str) -> bool:
    return not tag or primary_language(tag) == primary_language(language)


def _preference(tag: str, language: str) -> int:
    """Rank a kept tag: the very one that was asked for is 0, another variety of the language 1, and no tag 2."""
    if not tag:
        return 2
    return 0 if tag.lower() == language.lower() else 1


def _one_line(text: str) -> str:
    return " ".join(text.split())


def names_in(record: ConceptRecord, language: str) -> list[ConceptName]:
    """Return the distinct names of a concept in a language or in none: the preferred one, then by scope and text.

    A repeated name keeps its closest scope. If no name is preferred, the closest becomes so. If several are, the rest
    become exact synonyms. The concept must have a name in the language, as `has_name_in` tells.
    """
    if len(record.names) == 1:  # as in most rows of a large gazetteer, where ranking would take seconds
        text, _, tag = record.names[0]
        return [ConceptName(_one_line(text), NameScope.PREFERRED, primary_language(tag))]
    ranked = sorted(
        (name.scope, _preference(name.language, language), _one_line(name.text), primary_language(name.language))
        for name in record.names
        if _is_kept(name.language, language) and name.text.strip()
    )
    names: dict[str, ConceptName] = {}
    for scope, _, text, tag in ranked:
        if text not in names:
            names[text] = ConceptName(text, max(scope, NameScope.EXACT) if names else NameScope.PREFERRED, tag)
    return sorted(names.values(), key=attrgetter("scope", "text"))


def definition_in(record: ConceptRecord, language: str) -> str:
    """Return a concept's first definition in a language or in none, or ""."""
    for text, tag in record.definitions:
        if _is_kept(tag, language) and text.strip():
            return _one_line(text)
    return ""


def has_name_in(record: ConceptRecord, language: str) -> bool:
    """Return whether a concept has a name in a language, or one with no language stated."""
    return any(_is_kept(name.language, language) and name.text.strip() for name in record.names)


def other_languages(records: Iterable[ConceptRecord], language: str) -> Counter[str]:
    """Count the names in each language but the given one."""
    tags = (name.language for record in records for name in record.names if name.language)
    return Counter(primary_language(tag) for tag in tags if not _is_kept(tag, language))
