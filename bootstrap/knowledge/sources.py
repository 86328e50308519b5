"""Sources of a knowledge base: WordNet's database files, found here or fetched without root, or a stand-in."""

import hashlib
import io
import lzma
import os
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..core.errors import InputError, SensegrowError
from .database import NO_VERSION, KnowledgeBase

DEFAULT_VERSION = "3.0"
DATABASE_FILES = [
    name for part in ("noun", "verb", "adj", "adv") for name in (f"data.{part}", f"index.{part}", f"{part}.exc")
]
SYSTEM_FOLDERS = [
    "/usr/share/wordnet",
    "/usr/local/WordNet-3.0",
    "/usr/local/share/wordnet",
    "/opt/homebrew/share/wordnet",
]
_MAX_UNPACKED_BYTES = 2_000_000_000  # of one file in an archive
_DEBIAN_PACKAGES = ["wordnet-base", "wordnet-sense-index"]
_NLTK_ZIP = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
# The advice omits NLTK's downloader, which fails wherever our call to it does, as behind a proxy not opted in to.
_FIX = (
    "install it (Debian and Ubuntu: apt-get install wordnet-base wordnet-sense-index), "
    f"or fetch {_NLTK_ZIP} with a browser or curl, and give that file with --wordnet"
)


@dataclass(frozen=True)
class WordNetFolder:
    """A `KnowledgeSource` for a folder of WordNet database files in Princeton's format."""

    folder: Path

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for path in (self.folder / name for name in [*DATABASE_FILES, "index.sense", "cntlist.rev"]):
            digest.update(path.read_bytes() if path.exists() else b"")
        return digest.hexdigest()[:16]

    def compile(self) -> KnowledgeBase:
        from .compiler import compile_wordnet  # NLTK is slow to import

        return compile_wordnet(self.folder)


@dataclass(frozen=True)
class NoDictionary:
    """A `KnowledgeSource` for a language that has no dictionary.

    Some code cannot take empty arrays, so the knowledge base has one word, which occurs in no text.
    """

    language_name: str = ""

    def fingerprint(self) -> str:
        return f"{NO_VERSION}-{self.language_name}"

    def compile(self) -> KnowledgeBase:
        word = "sensegrowplaceholder"
        zero = np.zeros(1, np.int32)
        empty = np.zeros(0, np.int32)
        return KnowledgeBase(
            version=NO_VERSION,
            lemma=pa.array([word]),
            pos=zero.astype(np.int8),
            sense_offsets=np.arange(2),
            key=pa.array([f"{word}%1:03:00::"]),
            synset=zero,
            count=zero,
            capitalised=zero.astype(bool),
            name=pa.array([f"{word}.n.01"]),
            offset=zero,
            words=pa.array([[word]]),
            definition=pa.array([word]),
            examples=pa.array([[f"{word} {word}"]]),
            link_source=empty,
            link_target=empty,
            link_relation=empty.astype(np.int8),
            exception_form=pa.array([], pa.string()),
            exception_entry=empty,
            language_name=self.language_name,
        )


def unpacked(path: Path, scratch: Path) -> Path:
    """Extract a zip or tar file to a new folder under `scratch`, and return the folder; else return `path`."""
    try:
        if not path.is_file():
            return path
        is_zip = zipfile.is_zipfile(path)
        if not is_zip and not tarfile.is_tarfile(path):
            return path
        folder = Path(tempfile.mkdtemp(dir=scratch))
        with zipfile.ZipFile(path) if is_zip else tarfile.open(path) as archive:
            for name, size, content in _archive_members(archive):
                if size > _MAX_UNPACKED_BYTES:
                    raise InputError(f"{path}: {name} would unpack to {size / 1e9:.0f} GB, which no wordnet does")
                # Only the last folder's name is kept, so that nothing is written outside `scratch`.
                target = folder.joinpath(*(part for part in Path(name).parts[-2:] if part.strip("./")))
                target.parent.mkdir(exist_ok=True)
                with target.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
        return folder
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}); fetch it again") from error


def _archive_members(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[tuple[str, int, Any]]:
    """Yield the name, size and open stream of each regular file in an archive."""
    if isinstance(archive, zipfile.ZipFile):
        return ((file.filename, file.file_size, archive.open(file)) for file in archive.infolist() if not file.is_dir())
    return ((file.name, file.size, archive.extractfile(file)) for file in archive if file.isfile())


def database_folder(path: Path, scratch: Path) -> Path | None:
    """Return the folder of WordNet database files at or in `path`, or None. Archives are unpacked in `scratch`."""
    path = unpacked(path, scratch)
    if not path.is_dir():
        return None
    subfolders = [file.parent for file in sorted(path.glob("*/data.noun"))]
    for folder in [path, path / "dict", path / "corpora" / "wordnet", *subfolders]:
        if all((folder / name).is_file() for name in DATABASE_FILES):
            return folder.resolve()
    return None


def _is_default_version(folder: Path) -> bool:
    with (folder / "data.adj").open(errors="replace") as file:
        return f"WordNet {DEFAULT_VERSION} Copyright" in file.read(4000)


def _find_installed(scratch: Path) -> Path | None:
    """Return the folder of a WordNet 3.0 in NLTK's data path, `WNSEARCHDIR` or a system folder, or None."""
    import nltk  # slow to import, and not needed once WordNet is cached

    candidates = [Path(root, "corpora", name) for root in nltk.data.path for name in ("wordnet", "wordnet.zip")]
    candidates += [Path(folder) for folder in [os.environ.get("WNSEARCHDIR"), *SYSTEM_FOLDERS] if folder]
    # Unlike Path's, this `exists` is false for a path that we may not search, such as another user's home.
    folders = (database_folder(path, scratch) for path in candidates if os.path.exists(path))
    return next((folder for folder in folders if folder and _is_default_version(folder)), None)


def _fetch_from_debian(scratch: Path) -> Path:
    def run(*command: str) -> None:
        subprocess.run(command, cwd=scratch, check=True, capture_output=True, text=True, timeout=600)

    try:
        run("apt-get", "download", *_DEBIAN_PACKAGES)
    except subprocess.CalledProcessError:  # the system's package lists are stale or empty: make our own
        (scratch / "lists" / "partial").mkdir(parents=True)
        options = ["-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
        # One unreachable source fails the update, though the rest is usable.
        subprocess.run(["apt-get", *options, "update"], check=False, capture_output=True, timeout=600)
        run("apt-get", *options, "download", *_DEBIAN_PACKAGES)
    for package in scratch.glob("*.deb"):
        run("dpkg-deb", "--extract", package.name, "unpacked")
    return scratch / "unpacked" / "usr" / "share" / "wordnet"


def _fetch_from_nltk(scratch: Path) -> Path:
    import nltk

    echo = io.StringIO()  # NLTK prints the error that it raises
    nltk.download("wordnet", download_dir=str(scratch), quiet=True, raise_on_error=True, print_error_to=echo)
    return scratch / "corpora" / "wordnet.zip"


def default_folder(scratch: Path, offline: bool, say: Callable[[str], None]) -> Path:
    """Return a folder with WordNet 3.0: an installed one, or else one fetched into `scratch` by apt or NLTK."""
    folder = _find_installed(scratch)
    if folder:
        return folder
    if offline:
        raise InputError(f"WordNet is not on this machine, and --offline forbids fetching it; {_FIX}")
    debian = shutil.which("apt-get") and shutil.which("dpkg-deb")
    say(f"Fetching WordNet {DEFAULT_VERSION} with {'apt-get' if debian else 'NLTK'}")
    fetch = _fetch_from_debian if debian else _fetch_from_nltk
    try:
        folder = database_folder(fetch(scratch), scratch)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        cause = str(getattr(error, "stderr", None) or error).strip().splitlines()[-1]
        raise SensegrowError(f"could not fetch WordNet ({cause}); {_FIX}") from error
    if folder is None:
        raise SensegrowError(f"the download held no WordNet; {_FIX}")
    return folder
