"""The gloss model of WordNet alone: built on first use, and kept in the user's cache folder."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
import pyarrow as pa

from ..analysis.fitting import fit_word_statistics
from ..analysis.lexicon import build_lexicon
from ..core.errors import InputError
from ..core.machine import cache_folder
from ..evidence import priors
from ..evidence.gloss_model import GLOSSES, fit_gloss_model
from ..evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS, WORDNET
from ..evidence.priors import PRIOR
from ..inventory.inventory import ambiguous_entries, from_wordnet
from ..knowledge import sources
from ..knowledge.database import KnowledgeSource
from ..knowledge.sources import NoDictionary
from ..storage import files
from ..text.languages import ENGLISH, language_of_code, require_readable
from .dictionaries import given_source
from .model import Model

# Raise this when the same WordNet would compile to other files.
_CACHE_VERSION = 5


def _cached(folder: Path) -> Model | None:
    try:
        model = Model.from_json(str(folder), json.loads((folder / "model.json").read_text()))
    except (OSError, ValueError, TypeError, msgspec.ValidationError):
        return None
    return model if all((folder / name).exists() for name in model.names()) else None


def bare_model(source: KnowledgeSource, folder: str) -> Model:
    """A model that has only the knowledge base, and the lexicon of its forms."""
    wordnet = source.compile()
    return Model(folder).with_part(WORDNET, wordnet).with_part(LEXICON, build_lexicon(wordnet))


def _build(source: KnowledgeSource, folder: Path) -> Model:
    from ..core.threads import ONE_BLAS_THREAD  # slow to import

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write the cache in {folder} ({error.strerror}); set SENSEGROW_CACHE") from error
    model = bare_model(source, str(folder))
    wordnet = model.load(WORDNET)
    lexicon = model.load(LEXICON)
    inventory = from_wordnet(wordnet, ambiguous_entries(wordnet))
    with ONE_BLAS_THREAD:
        statistics = fit_word_statistics(wordnet, lexicon, pa.array([], pa.string()))
        glosses = fit_gloss_model(wordnet, lexicon, statistics.vectors, inventory, statistics.frames)
    prior = priors.from_counts(wordnet, inventory)
    model = (
        model.with_part(WORD_STATISTICS, statistics)
        .with_part(INVENTORY, inventory)
        .with_part(GLOSSES, glosses)
        .with_part(PRIOR, prior)
    )
    files.write(str(folder / "model.json"), json.dumps(model.to_json(), indent=1).encode())
    return model


def dictionary_model(
    wordnet: str | None = None,
    offline: bool = False,
    say: Callable[[str], None] = lambda _: None,
    language: str | None = None,
) -> Model:
    """The gloss model for every ambiguous word of the wordnet at this path, or else of WordNet 3.0.

    Another language than English then has a model with no words.
    """
    root = cache_folder() / f"v{_CACHE_VERSION}"
    is_default = wordnet is None and language in (None, ENGLISH.code)
    if is_default and (model := _cached(root / "default")):
        return model
    with tempfile.TemporaryDirectory(prefix="sensegrow-") as scratch:
        source: KnowledgeSource
        if wordnet is not None:
            source = given_source(wordnet, language, Path(scratch), partial(dictionary_model, None, offline, say), say)
        elif is_default:
            source = sources.WordNetFolder(sources.default_folder(Path(scratch), offline, say))
        else:
            assert language is not None
            require_readable(language_of_code(language))
            source = NoDictionary(language_of_code(language).name)
        folder = root / ("default" if is_default else source.fingerprint())
        if model := _cached(folder):
            return model
        say(f"Compiling WordNet into {folder}; this is done once, and takes under a minute")
        return _build(source, folder)
