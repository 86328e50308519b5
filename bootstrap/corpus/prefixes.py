"""Tell whether one file's text starts with another's, whatever their names and compression."""

import hashlib
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .streams import unpacked_blocks

_HEAD = 1024  # bytes


@dataclass(frozen=True)
class Prefix:
    """The first bytes of a decompressed file, or all of them."""

    size: int
    sha256: str
    ends_line: bool


def prefixes(blocks: Iterable[bytes], lengths: Iterable[int]) -> Iterator[Prefix]:
    """The prefixes with those of these lengths that the blocks reach, shortest first; and then the whole."""
    waiting = sorted({length for length in lengths if length}, reverse=True)
    digest = hashlib.sha256()
    done = 0
    ends_line = False
    for block in blocks:
        while waiting and waiting[-1] <= done + len(block):
            length = waiting.pop()
            part = block[: length - done]
            so_far = digest.copy()
            so_far.update(part)
            yield Prefix(length, so_far.hexdigest(), part[-1] in b"\r\n")
        digest.update(block)
        done += len(block)
        ends_line = block[-1] in b"\r\n" if block else ends_line
    yield Prefix(done, digest.hexdigest(), ends_line)


@dataclass(frozen=True)
class Head:
    """Checksums of a file's first lines, by which to look up the files that it may start with."""

    own: int  # of its whole lines in the first kilobyte, or of that kilobyte if it has none
    shorter: list[int]  # what `own` was while the file grew

    @property
    def opening(self) -> int | None:
        """That of its first two lines, which a longer version has too. One line may be only a table's header."""
        return [*self.shorter, self.own][1] if self.shorter else None

    @staticmethod
    def of(path: str, size: int) -> "Head":
        start = b""
        for block in unpacked_blocks(path, size):
            start += block
            if len(start) >= _HEAD:
                break
        checksums = [0]
        for line in io.BytesIO(start[:_HEAD]):
            if line.endswith(b"\n") or len(checksums) == 1:
                checksums.append(zlib.crc32(line, checksums[-1]))
        return Head(checksums[-1], checksums[1:-1])
