"""The `KnowledgeSource` that `--wordnet` names, with what it borrows from English WordNet."""

import dataclasses
import hashlib
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from ..analysis.borrowed_vectors import with_english_vectors
from ..core.errors import InputError, SensegrowError
from ..evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET
from ..knowledge import sources
from ..knowledge.database import KnowledgeBase, KnowledgeSource
from ..knowledge.listed.assembling import assemble
from ..knowledge.listed.readers import FORMATS_ADVICE, read_listing, wordnet_files
from ..text.languages import ENGLISH, language_of_code, require_readable
from .model import Model

English = Callable[[], Model]  # gives the gloss model of WordNet 3.0, which may have to be fetched and compiled
_LEAST_SHARED = 0.25  # of its senses. A wordnet that shares fewer gets its vectors from its own glosses and the corpus
_READER_VERSION = 2  # raise it when the same WN-LMF or tab file would be read otherwise, so that no cache hides that
_PRINCETONS_VERSION = re.compile(r"\d\.\d")  # and no year. Such a copy is given so that none need be fetched


@dataclass(frozen=True)
class _DatabaseFiles:
    """Princeton's format. Open English WordNet has no counts in it, and gets those of the senses with its keys."""

    files: sources.WordNetFolder
    english: English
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
        place = pc.index_in(wordnet.key, english.key).fill_null(-1).to_numpy()
        return dataclasses.replace(wordnet, count=np.where(place >= 0, english.count[place], 0).astype(np.int32))


@dataclass(frozen=True)
class _ListedFile:
    """WN-LMF or a tab file, or a folder that holds one and perhaps its extensions."""

    path: Path
    given: str
    language: str | None
    english: English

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
        if wordnet.language is ENGLISH or shared < _LEAST_SHARED:
            return wordnet
        return with_english_vectors(wordnet, english, model.load(LEXICON), model.load(WORD_STATISTICS).vectors)


def is_listed(given: str | None) -> bool:
    """Whether `--wordnet` names something else than Princeton's database files."""
    with tempfile.TemporaryDirectory(prefix="sensegrow-") as scratch:
        return given is not None and sources.database_folder(Path(given).expanduser(), Path(scratch)) is None


def given_source(
    given: str, language: str | None, scratch: Path, english: English, say: Callable[[str], None]
) -> KnowledgeSource:
    path = sources.unpacked(Path(given).expanduser(), scratch)
    if folder := sources.database_folder(path, scratch):
        if language not in (None, ENGLISH.code):
            raise InputError(
                f"--wordnet {given} is read as English; for --language {language}, give WN-LMF or a tab file"
            )
        return _DatabaseFiles(sources.WordNetFolder(folder), english, say)
    if not path.exists():
        raise InputError(f"--wordnet {given}: no WordNet here; {FORMATS_ADVICE}")
    return _ListedFile(path, given, language, english)
