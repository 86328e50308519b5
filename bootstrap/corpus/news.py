"""Which of the listed files a run has not read."""

import dataclasses
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bootstrap.corpus.batches import Counts
from bootstrap.corpus.paths import CorpusFile, Listing, stamp
from bootstrap.storage import files
from bootstrap.storage.manifest import Input

_DIGESTS_AT_ONCE = 8


@dataclass(frozen=True)
class News:
    new: list[CorpusFile]
    moved: list[CorpusFile]  # known content under a new name or stamp
    counts: Counts

    def remembered(self, inputs: Sequence[Input], intake: int) -> list[Input]:
        """The inputs with the moved files among them, so that those need no digest next time."""
        moved = {(file.path, file.sha256): file for file in self.moved}
        forgotten = {each.sha256 for each in inputs if each.forgotten}
        kept = [
            dataclasses.replace(each, stamp=file.stamp) if (file := moved.pop((each.path, each.sha256), None)) else each
            for each in inputs
        ]
        return kept + [
            Input(each.source, each.path, each.size, each.stamp, each.sha256, intake, each.sha256 in forgotten)
            for each in moved.values()
        ]


def find_news(listing: Listing, inputs: Sequence[Input]) -> News:
    """A file whose stamp is as it was is not opened."""
    stamps, known = {(each.path, each.stamp) for each in inputs if each.sha256}, {each.sha256 for each in inputs}
    doubtful = [file for file in listing.files if (file.path, file.stamp) not in stamps]
    news = News([], [], Counts(skipped_files=listing.passed_over, warnings=list(listing.warnings)))
    with ThreadPoolExecutor(_DIGESTS_AT_ONCE) as pool:
        for file, digest in zip(doubtful, pool.map(CorpusFile.digest, doubtful), strict=True):
            if not digest:
                news.counts.lost += 1
                news.counts.warnings.append(
                    f"{file.source}: cannot be read; check that it is there, and its permissions"
                )
                continue
            (news.moved if digest in known else news.new).append(dataclasses.replace(file, sha256=digest))
            known.add(digest)
    news.counts.known_files = len(listing.files) - len(news.new) - news.counts.lost
    return news


def has_changed(file: CorpusFile) -> bool:
    """In the part that its digest is of. A file may grow while it is read."""
    return not files.exists(file.path) or (
        stamp(file.path, files.info(file.path)) != file.stamp and file.digest() != file.sha256
    )
