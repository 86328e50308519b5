"""Find WordNet's database files on this machine, or fetch them without root.

What stands in for the dictionary of a language that has none.
"""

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
_MOST_BYTES = 2_000_000_000  # of a file in an archive
_DEBIAN_PACKAGES = ["wordnet-base", "wordnet-sense-index"]
_NLTK_ZIP = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
# Not NLTK's own command: it fails wherever our call of it does, as behind a proxy that the user has not opted in to.
_FIX = (
    "install it (Debian and Ubuntu: apt-get install wordnet-base wordnet-sense-index), "
    f"or fetch {_NLTK_ZIP} with a browser or curl, and give that file with --wordnet"
)


@dataclass(frozen=True)
class WordNetFolder:
    """A `KnowledgeSource`: Princeton's database files."""

    folder: Path

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for path in (self.folder / name for name in [*DATABASE_FILES, "index.sense", "cntlist.rev"]):
            digest.update(path.read_bytes() if path.exists() else b"")
        return digest.hexdigest()[:16]

    def compile(self) -> KnowledgeBase:
        from .compiler import compile_wordnet  # NLTK is slow to import

        return compile_wordnet(self.folder)


def unpacked(path: Path, scratch: Path) -> Path:
    """The path itself; or, for a zip or tar file, a folder under `scratch` that has its content."""
    try:
        kind = path.is_file() and ("zip" if zipfile.is_zipfile(path) else tarfile.is_tarfile(path) and "tar")
        if not kind:
            return path
        folder = Path(tempfile.mkdtemp(dir=scratch))
        with zipfile.ZipFile(path) if kind == "zip" else tarfile.open(path) as archive:
            for name, size, content in _members(archive):
                if size > _MOST_BYTES:
                    raise InputError(f"{path}: {name} would unpack to {size / 1e9:.0f} GB, which no wordnet does")
                # Only the last folder's name is kept, so that nothing is written outside `scratch`.
                place = folder.joinpath(*(part for part in Path(name).parts[-2:] if part.strip("./")))
                place.parent.mkdir(exist_ok=True)
                with place.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
        return folder
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}); fetch it again") from error


def _members(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[tuple[str, int, Any]]:
    """The name, size and content of each plain file."""
    if isinstance(archive, zipfile.ZipFile):
        return ((each.filename, each.file_size, archive.open(each)) for each in archive.infolist() if not each.is_dir())
    return ((each.name, each.size, archive.extractfile(each)) for each in archive if each.isfile())


def database_folder(path: Path, scratch: Path) -> Path | None:
    """The folder of database files that `path` is or holds. An archive is unpacked under `scratch`."""
    path = unpacked(path, scratch)
    if not path.is_dir():
        return None
    folders = [
        path,
        path / "dict",
        path / "corpora" / "wordnet",
        *(each.parent for each in sorted(path.glob("*/data.noun"))),
    ]
    return next(
        (folder.resolve() for folder in folders if all((folder / name).is_file() for name in DATABASE_FILES)), None
    )


def _is_default_version(folder: Path) -> bool:
    with (folder / "data.adj").open(errors="replace") as file:
        return f"WordNet {DEFAULT_VERSION} Copyright" in file.read(4000)


def _installed(scratch: Path) -> Path | None:
    import nltk  # slow to import, and not needed once WordNet is cached

    places = [Path(root, "corpora", name) for root in nltk.data.path for name in ("wordnet", "wordnet.zip")]
    places += [Path(folder) for folder in [os.environ.get("WNSEARCHDIR"), *SYSTEM_FOLDERS] if folder]
    # Unlike Path's, this `exists` passes over a place that we may not search, such as another user's home.
    folders = (database_folder(place, scratch) for place in places if os.path.exists(place))
    return next((folder for folder in folders if folder and _is_default_version(folder)), None)


def _from_debian(scratch: Path) -> Path:
    def run(*command: str) -> None:
        subprocess.run(command, cwd=scratch, check=True, capture_output=True, text=True, timeout=600)

    try:
        run("apt-get", "download", *_DEBIAN_PACKAGES)
    except subprocess.CalledProcessError:  # the system's package lists are stale or empty: make our own
        (scratch / "lists" / "partial").mkdir(parents=True)
        own = ["-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
        # One unreachable source fails the update, though the rest is usable.
        subprocess.run(["apt-get", *own, "update"], check=False, capture_output=True, timeout=600)
        run("apt-get", *own, "download", *_DEBIAN_PACKAGES)
    for package in scratch.glob("*.deb"):
        run("dpkg-deb", "--extract", package.name, "unpacked")
    return scratch / "unpacked" / "usr" / "share" / "wordnet"


def _from_nltk(scratch: Path) -> Path:
    import nltk

    echo = io.StringIO()  # NLTK prints the error that it raises
    nltk.download("wordnet", download_dir=str(scratch), quiet=True, raise_on_error=True, print_error_to=echo)
    return scratch / "corpora" / "wordnet.zip"


def default_folder(scratch: Path, offline: bool, say: Callable[[str], None]) -> Path:
    """WordNet 3.0: from NLTK's data path or a system folder, or else fetched into `scratch`."""
    if folder := _installed(scratch):
        return folder
    if offline:
        raise InputError(f"WordNet is not on this machine, and --offline forbids fetching it; {_FIX}")
    debian = shutil.which("apt-get") and shutil.which("dpkg-deb")
    say(f"Fetching WordNet {DEFAULT_VERSION} with {'apt-get' if debian else 'NLTK'}")
    try:
        folder = database_folder((_from_debian if debian else _from_nltk)(scratch), scratch)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        cause = str(getattr(error, "stderr", None) or error).strip().splitlines()[-1]
        raise SensegrowError(f"could not fetch WordNet ({cause}); {_FIX}") from error
    if folder is None:
        raise SensegrowError(f"the download held no WordNet; {_FIX}")
    return folder


@dataclass(frozen=True)
class NoDictionary:
    """A `KnowledgeSource`. Arrays may not be empty everywhere, so it has one word, which no text has."""

    language_name: str = ""

    def fingerprint(self) -> str:
        return f"{NO_VERSION}-{self.language_name}"

    def compile(self) -> KnowledgeBase:
        word = "sensegrowplaceholder"
        one = np.zeros(1, np.int32)
        none = np.zeros(0, np.int32)
        return KnowledgeBase(
            version=NO_VERSION,
            lemma=pa.array([word]),
            pos=one.astype(np.int8),
            sense_offsets=np.arange(2),
            key=pa.array([f"{word}%1:03:00::"]),
            synset=one,
            count=one,
            capitalised=one.astype(bool),
            name=pa.array([f"{word}.n.01"]),
            offset=one,
            words=pa.array([[word]]),
            definition=pa.array([word]),
            examples=pa.array([[f"{word} {word}"]]),
            link_source=none,
            link_target=none,
            link_relation=none.astype(np.int8),
            exception_form=pa.array([], pa.string()),
            exception_entry=none,
            language_name=self.language_name,
        )
