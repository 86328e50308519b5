"""Which of the listed files a run has not read."""

import dataclasses
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.paths import CorpusFile, Listing
from sensegrow.bootstrap.corpus.records import unrotated
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Input
from sensegrow.bootstrap.storage import files

_DIGESTS_AT_ONCE = 8


@dataclass(frozen=True)
class NewFiles:
    new: list[CorpusFile]
    moved: list[CorpusFile]  # known content under a new name or stamp
    counts: Counts
    options: CorpusOptions | None = None  # to read them with, if not the run's
    extended: dict[str, str] = field(default_factory=dict)  # by a new file's digest: that of the input it starts with

    def remember_moved(self, run: RunFolder) -> None:
        """Record the moved files among the run's inputs, so that they need no digest next time."""
        latest = {each.path: number for number, each in enumerate(run.inputs)}
        forgotten = {each.sha256 for each in run.inputs if each.forgotten}
        for file in self.moved:
            if file.path in latest and run.inputs[latest[file.path]].sha256 == file.sha256:
                run.inputs[latest[file.path]] = dataclasses.replace(run.inputs[latest[file.path]], stamp=file.stamp)
            else:
                run.inputs.append(run.as_input(file, file.sha256 in forgotten))


def latest_inputs(run: RunFolder) -> dict[str, Input]:
    """What was last read at each path."""
    return {path: each for each in run.inputs for path in run.places(each)}


def extends_forgotten(file: CorpusFile, last: Input | None, run: RunFolder) -> bool:
    """Whether a file of one document starts with forgotten text: with a line added, all that text would be new."""
    whole = file.is_one_document(run.settings.corpus)
    return bool(whole and last and last.forgotten and file.extends(last.size, last.sha256))


def digests(corpus: Sequence[CorpusFile]) -> list[str]:
    with ThreadPoolExecutor(_DIGESTS_AT_ONCE) as pool:
        return list(pool.map(lambda file: file.sha256 or file.digest(), corpus))


def find_new_files(
    listing: Listing, run: RunFolder, digest_all: Callable[[Sequence[CorpusFile]], list[str]] = digests
) -> NewFiles:
    """Find the files to read. One with its old stamp is not opened; one put back as it once was is read again."""
    latest, known = latest_inputs(run), {each.sha256 for each in run.inputs}
    earlier = {(path, each.sha256) for each in run.inputs if not each.forgotten for path in run.places(each)}
    doubtful = [
        file
        for file in listing.files
        if not ((last := latest.get(file.path)) and last.sha256 and last.stamp == file.stamp)
    ]
    news = NewFiles([], [], Counts.of_listing(listing) + Counts(known_files=len(listing.files) - len(doubtful)))
    for file, digest in zip(doubtful, digest_all(doubtful), strict=True):
        last = latest.get(file.path)
        if not digest or extends_forgotten(file, last, run):
            why = (
                "it starts with forgotten text, and is not read; remove that"
                if digest
                else "cannot be read; check its permissions"
            )
            news.counts.lost += 1
            news.counts.warnings.append(f"{file.source}: {why}")
        elif digest in known and not (last and last.sha256 != digest and (file.path, digest) in earlier):
            news.counts.known_files += 1
            news.moved.append(dataclasses.replace(file, sha256=digest))
        else:
            news.new.append(dataclasses.replace(file, sha256=digest))
            known.add(digest)
            for before in filter(None, {last, latest.get(unrotated(file.path))}):
                if file.extends(before.size, before.sha256):
                    news.extended[digest] = before.sha256
    return news


def has_changed(file: CorpusFile) -> bool:
    """Whether a file has changed in the part that its digest covers. It may grow while it is read."""
    now = files.entry(file.location)
    return not now.is_file or (not file.copy and now.stamp != file.stamp and file.digest() != file.sha256)
