"""Open the wordnet that `--wordnet` names, and build its gloss model once, in the user's cache folder."""

import dataclasses
import hashlib
import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..analysis.borrowed_vectors import with_english_vectors
from ..analysis.fitting import fit_word_statistics
from ..analysis.lexicon import build_lexicon
from ..core.errors import InputError, SensegrowError
from ..core.machine import cache_folder
from ..evidence.gloss_model import GLOSSES, PRIOR, fit_gloss_model, prior_from_counts
from ..evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS, WORDNET
from ..inventory.inventory import ambiguous_entries, from_wordnet
from ..knowledge import sources
from ..knowledge.database import KnowledgeBase, KnowledgeSource
from ..knowledge.listed.assembling import assemble
from ..knowledge.listed.readers import FORMATS_ADVICE, read_listing, wordnet_files
from ..knowledge.sources import NoDictionary
from ..storage import files
from ..text.languages import ENGLISH, language_of_code, require_readable
from .model import Model

LoadEnglish = Callable[[], Model]  # returns the gloss model of WordNet 3.0, which may have to be fetched and compiled
_CACHE_VERSION = 5  # raise it when the same WordNet would compile to other files
_READER_VERSION = 2  # raise it when the same WN-LMF or tab file would be read otherwise, so that no cache hides that
# A wordnet with a smaller share of its senses in English synsets gets its vectors from its glosses and the corpus.
_MIN_SHARED = 0.25
# Princeton's versions are not years. Such a copy is given so that none need be fetched, and so borrows no counts.
_PRINCETONS_VERSION = re.compile(r"\d\.\d")


@dataclass(frozen=True)
class _DatabaseFiles:
    """A wordnet in Princeton's format. One with no sense counts, like Open English WordNet, borrows WordNet 3.0's."""

    files: sources.WordNetFolder
    english: LoadEnglish
    say: Callable[[str], None]

    def fingerprint(self) -> str:
        return self.files.fingerprint()

    def compile(self) -> KnowledgeBase:
        wordnet = self.files.compile()
        if wordnet.count.any() or _PRINCETONS_VERSION.fullmatch(wordnet.version):
            return wordnet
        try:
            english = self.english().load(WORDNET)
        except SensegrowError as error:
            self.say(f"This WordNet has no sense counts, and cannot borrow those of 3.0: {error}")
            return wordnet
        index = pc.index_in(wordnet.key, english.key).fill_null(-1).to_numpy()
        return dataclasses.replace(wordnet, count=np.where(index >= 0, english.count[index], 0).astype(np.int32))


@dataclass(frozen=True)
class _ListedFile:
    """A `KnowledgeSource` in WN-LMF or a tab file, or in a folder that holds one and perhaps its extensions."""

    path: Path
    given: str  # the path as the user typed it, for messages
    language: str | None
    english: LoadEnglish

    def fingerprint(self) -> str:
        digest = hashlib.sha256(f"reader {_READER_VERSION}".encode())
        for path in wordnet_files(self.path, self.given, self.language):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return f"{digest.hexdigest()[:16]}-{self.language or 'own'}"

    def compile(self) -> KnowledgeBase:
        listing = read_listing(self.path, self.given, self.language)
        require_readable(language_of_code(listing.language or ""))
        model = self.english()
        english = model.load(WORDNET)
        wordnet = assemble(listing, english)
        shared = (wordnet.synset < len(english.name)).mean()
        if wordnet.language is ENGLISH or shared < _MIN_SHARED:
            return wordnet
        return with_english_vectors(wordnet, english, model.load(LEXICON), model.load(WORD_STATISTICS).vectors)


def is_listed_wordnet(given: str | None) -> bool:
    """Tell whether `--wordnet` is given and names anything but Princeton's database files, such as WN-LMF."""
    with tempfile.TemporaryDirectory(prefix="sensegrow-") as scratch:
        return given is not None and sources.database_folder(Path(given).expanduser(), Path(scratch)) is None


def _given_source(
    given: str, language: str | None, scratch: Path, english: LoadEnglish, say: Callable[[str], None]
) -> KnowledgeSource:
    path = sources.unpacked(Path(given).expanduser(), scratch)
    folder = sources.database_folder(path, scratch)
    if folder:
        if language not in (None, ENGLISH.code):
            raise InputError(
                f"--wordnet {given} is read as English; for --language {language}, give WN-LMF or a tab file"
            )
        return _DatabaseFiles(sources.WordNetFolder(folder), english, say)
    if not path.exists():
        raise InputError(f"--wordnet {given}: no WordNet here; {FORMATS_ADVICE}")
    return _ListedFile(path, given, language, english)


def _cached(folder: Path) -> Model | None:
    try:
        model = Model.from_json(str(folder), json.loads((folder / "model.json").read_text()))
    except (OSError, ValueError, TypeError, msgspec.ValidationError):
        return None
    return model if all((folder / name).exists() for name in model.names()) else None


def bare_model(source: KnowledgeSource, folder: str) -> Model:
    """Compile a wordnet into a model in `folder` that has only the knowledge base and the lexicon of its forms."""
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
    prior = prior_from_counts(wordnet, inventory)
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
    """Return the gloss model of every ambiguous word of the wordnet at this path, building and caching it if need be.

    With no path, English gets WordNet 3.0, and any other language gets a model with no words.
    """
    root = cache_folder() / f"v{_CACHE_VERSION}"
    is_default = wordnet is None and language in (None, ENGLISH.code)
    model = _cached(root / "default") if is_default else None
    if model:
        return model
    with tempfile.TemporaryDirectory(prefix="sensegrow-") as scratch:
        source: KnowledgeSource
        if wordnet is not None:
            source = _given_source(wordnet, language, Path(scratch), partial(dictionary_model, None, offline, say), say)
        elif is_default:
            source = sources.WordNetFolder(sources.default_folder(Path(scratch), offline, say))
        else:
            assert language is not None
            require_readable(language_of_code(language))
            source = NoDictionary(language_of_code(language).name)
        folder = root / ("default" if is_default else source.fingerprint())
        model = _cached(folder)
        if model:
            return model
        say(f"Compiling WordNet into {folder}; this is done once, and takes under a minute")
        return _build(source, folder)
