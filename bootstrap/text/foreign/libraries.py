"""What the libraries of the extra `languages` know."""

import importlib
import importlib.util
from collections.abc import Mapping
from types import ModuleType

from ...core.errors import InputError

_LIBRARIES = ("simplemma", "stopwordsiso", "rjieba")
# Where a library files a language under the code of its group, or of its commonest written standard.
_SIMPLEMMA_CODES = {"no": "nb", **dict.fromkeys(["hr", "sr", "bs", "sh"], "hbs")}
_STOPWORDSISO_CODES = {"nb": "no", "nn": "no", **dict.fromkeys(["sr", "bs", "sh"], "hr")}


def are_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in _LIBRARIES)


def library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"a language other than English needs {name.partition('.')[0]}: run pip install 'sensegrow[languages]'"
        ) from error


def listed_lemmas(code: str) -> Mapping[str, str]:
    """The lemma of each form that simplemma lists, as it writes them. It lacks some languages."""
    dictionaries = library("simplemma.strategies.dictionaries.dictionary_factory")
    code = _SIMPLEMMA_CODES.get(code, code)
    if code not in dictionaries.SUPPORTED_LANGUAGES:
        return {}
    return dictionaries.DefaultDictionaryFactory().get_dictionary(code)


def stop_words(code: str) -> frozenset[str]:
    return frozenset(library("stopwordsiso").stopwords(_STOPWORDSISO_CODES.get(code, code)))
