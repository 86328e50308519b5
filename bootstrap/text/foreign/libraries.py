"""What the libraries of the extra `languages` know."""

import importlib
import importlib.util
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from types import ModuleType

from sensegrow.bootstrap.core.errors import InputError

_LIBRARIES = ("simplemma", "stopwordsiso", "rjieba")


def are_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in _LIBRARIES)


def library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"a language other than English needs {name.partition('.')[0]}: run pip install 'sensegrow[languages]'"
        ) from error


@lru_cache(1)
def lemmas_of_forms(code: str) -> Mapping[str, str]:
    """The lemma of each inflected form that simplemma lists, in lower case. It lacks some languages."""
    dictionaries = library("simplemma.strategies.dictionaries.dictionary_factory")
    if code not in dictionaries.SUPPORTED_LANGUAGES:
        return {}
    pairs = (
        (form.lower(), lemma.lower())
        for form, lemma in dictionaries.DefaultDictionaryFactory().get_dictionary(code).items()
    )
    return {form: lemma for form, lemma in pairs if form != lemma and form.isalpha()}


@lru_cache(1)
def forms_of_lemmas(code: str) -> Mapping[str, list[str]]:
    """The inflected forms of each lemma, shortest first."""
    forms = defaultdict(list)
    for form, lemma in lemmas_of_forms(code).items():
        forms[lemma].append(form)
    return {lemma: sorted(own, key=lambda form: (len(form), form)) for lemma, own in forms.items()}


def stop_words(code: str) -> frozenset[str]:
    return frozenset(library("stopwordsiso").stopwords(code))
