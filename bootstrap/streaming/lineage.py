"""Follow a file that grows, is renamed and is compressed, so that none of its documents is labelled twice."""

from dataclasses import replace

from ..core.settings import CorpusOptions
from ..corpus.file_names import earlier_names
from ..corpus.paths import CorpusFile
from ..corpus.streams import HeadChecksums, Prefix, hash_prefixes, unpacked_blocks
from ..storage import files
from .arrivals import Arrival, Arrivals


def _text_of(arrival: Arrival) -> tuple[int, str]:
    """The size and the digest of an arrival's text, once it is decompressed."""
    text = arrival.unpacked or arrival
    return text.size, text.sha256


def _candidates(file: CorpusFile, head: HeadChecksums, arrivals: Arrivals) -> dict[tuple[int, str], Arrival]:
    """The arrivals that the file may start with, by their text. Of two with one text, the one that has the rows."""
    by_name = [arrivals.last_at(path) for path in earlier_names(file.path)]
    by_head = [arrival for checksum in (*head.shorter, head.own) for arrival in arrivals.with_head(checksum)]
    return {_text_of(arrival): arrival for arrival in (*by_name, *by_head) if arrival}


def _is_in_place(arrival: Arrival, arrivals: Arrivals) -> bool:
    """Whether its file is still as it was. A longer file is then a copy of it that has grown, and not the same file."""
    is_last = arrivals.last_at(arrival.path) == arrival
    return is_last and files.entry(arrival.path).stamp == arrivals.stamps[arrival.path]


def _is_start_of(text: Prefix, arrival: Arrival, run: str) -> bool:
    """Whether an arrival is this text with more added, as far as its copy or its file still shows."""
    places = [arrival.path] if arrival.is_parsed else [arrival.copy(run), arrival.path]
    path = next(filter(files.exists, places), None) if _text_of(arrival)[0] > text.size else None
    return path is not None and next(hash_prefixes(unpacked_blocks(path, arrival.size), [text.size])) == text


def with_lineage(file: CorpusFile, arrivals: Arrivals, options: CorpusOptions) -> tuple[Arrival, Arrival | None] | None:
    """The arrival of a new file whose digest is known; and the longest earlier one that it starts with, if any.

    If that one ended within a document, the new arrival takes over its shards, and labels their text again. None for
    a file that is only the start of an earlier one, and so brings nothing.
    """
    last = arrivals.last_at(file.path)
    head = HeadChecksums.of(file.path, file.size)
    heads = tuple({head.own, head.opening or head.own})
    new = replace(Arrival.of(file), after=last.sha256 if last else "", heads=heads)
    candidates = _candidates(file, head, arrivals)
    if not (candidates or file.is_compressed):
        return new, None
    *starts, whole = hash_prefixes(unpacked_blocks(file.path, file.size), [size for size, _ in candidates])
    longer = arrivals.with_head(head.opening) if head.opening else []
    if any(_is_start_of(whole, arrival, arrivals.run) for arrival in longer if arrival.path != file.path):
        return None
    if whole.sha256 != file.sha256:
        new = replace(new, unpacked=whole)
    shared: list[Prefix] = [start for start in starts if (start.size, start.sha256) in candidates]
    if not shared:
        return new, None
    start = shared[-1]
    parent = candidates[start.size, start.sha256]
    if start.size == whole.size:
        return replace(new, continues=parent.sha256, heads=()), parent
    is_cut_short = file.is_one_document(options) or not start.ends_line
    if is_cut_short and not parent.replaced and not _is_in_place(parent, arrivals):
        return replace(new, shard=parent.shard, after=parent.after, continues=parent.continues), parent
    return replace(new, continues=parent.sha256), parent
