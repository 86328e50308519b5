"""Group the rows that must stay in one split: those of one document, and those with duplicate or similar texts.

Texts are compared by their word bigrams, ignoring case, punctuation and the values of numbers. Candidate pairs come
from MinHash in bands (Broder 1997), which finds edits anywhere, and from sorting the texts forwards and backwards,
which finds a text inside a much longer one with the same start or end. Each candidate is then compared exactly.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..core.arrays import Floats, Ints, distinct, offsets_of, ranges, to_numpy_mask
from ..core.hashing import from_hex, hash_pair, hash_rows, hash_strings, mix, unmix
from ..corpus.documents import holds_records
from ..corpus.file_names import named_format
from ..run.state import RunState
from ..text.language import Language
from ..text.prepared import prepare_texts
from ..text.shards import read_parquet

# A similarity is the share of the shorter text's bigrams that the longer has too.
_NEAR_DUPLICATE = 0.8  # one word of eleven is changed, or a greeting or signature is added
_LOOSER_LEVELS = (0.7, 0.6, 0.5)  # down to one word of five
_MIN_JACCARD = 0.4  # of near duplicates: a stock phrase is no duplicate of every text that holds it
_BANDS = 24  # of two hashes each. Texts with a Jaccard index of 0.4 share a band 98 times in 100
_SORTED_NEIGHBOURS = 2
_ANY_NUMBER = 1  # the hash of every word that starts with a digit
_BATCH_CHARACTERS = 10_000_000
_BATCH_BIGRAMS = 10_000_000
# Texts made from one template are all loosely alike, and would become one group. So loose links count only where
# the group that they make has at most this share of the rows.
_LARGEST_LOOSE_GROUP = 0.1


def document_keys(rows: pa.Table) -> Ints:
    """Return a hash for each label row that is equal for the rows from one document of one file."""
    doc_id = rows["doc_id"].combine_chunks()
    sources = rows["source"].combine_chunks().fill_null("").dictionary_encode()
    source = sources.indices.to_numpy()
    has_records = np.array([holds_records(name) for name in sources.dictionary.to_pylist()], bool)
    by_name = hash_pair(hash_strings(sources.dictionary)[source], hash_strings(doc_id.fill_null("")))
    # A record with no id is identified by its hash. A row's id is `mix` of that hash plus a small number.
    by_content = unmix(from_hex(rows["id"].combine_chunks())) >> np.uint64(32)
    return np.where(to_numpy_mask(doc_id.is_null()) & has_records[source], by_content, by_name)


def line_numbered_sources(run: RunState) -> set[str]:
    """Return the plain corpus files that were cut into lines or paragraphs, so that `doc_id` is a line number."""
    if run.settings.corpus.documents not in ("line", "paragraph") and not run.settings.aligned:
        return set()
    sources = {file.source for file in run.inputs if named_format(file.source) is None}
    if not sources:
        return sources
    # A file of any name may hold records. Only a record with an id has a ledger entry that differs from its key.
    for shard in run.shards:
        documents = read_parquet(run.shard_path(shard), ["source", "key", "entry"])
        with_ids = documents.filter(pc.not_equal(documents["key"], documents["entry"]))
        sources -= set(with_ids["source"].unique().to_pylist())
    return sources


def record_keys(rows: pa.Table, line_numbered: Collection[str]) -> Ints:
    """Hash each label row's document, taking records with the same id in different files for one document.

    In the files `line_numbered`, a numeric `doc_id` is a line number and not a record's id.
    """
    doc_id = rows["doc_id"].combine_chunks()
    in_plain_file = pc.is_in(rows["source"].combine_chunks(), pa.array(sorted(line_numbered), pa.string()))
    is_line_number = to_numpy_mask(in_plain_file) & to_numpy_mask(pc.ascii_is_decimal(doc_id.fill_null("")))
    has_record_id = to_numpy_mask(doc_id.is_valid()) & ~is_line_number
    return np.where(has_record_id, hash_strings(doc_id.fill_null("")), document_keys(rows))


@dataclass(frozen=True)
class _SimilarPairs:
    """The pairs of similar texts in a collection. Duplicates share one id, and the pairs refer to those ids."""

    distinct_id: Ints  # (texts,)
    first: Ints  # (pairs,)
    second: Ints  # (pairs,)
    similarity: Floats  # (pairs,) from the last of `_LOOSER_LEVELS` to 1


@dataclass(frozen=True)
class _WordHashes:
    """The hashes of the words of some texts, as one ragged array."""

    hashes: Ints  # (words,) uint32
    lengths: Ints  # (texts,)

    def take(self, texts: Ints) -> "_WordHashes":
        starts = offsets_of(self.lengths)[texts]
        return _WordHashes(self.hashes[ranges(starts, self.lengths[texts])], self.lengths[texts])

    def sorted_order(self) -> Ints:
        """Return the argsort of the texts by their word hashes, so that texts with a common prefix are adjacent."""
        offsets = offsets_of(self.lengths).astype(np.int64) * self.hashes.itemsize
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(self.hashes))]
        as_bytes = pa.Array.from_buffers(pa.large_binary(), len(self.lengths), buffers)
        return pc.sort_indices(as_bytes).to_numpy().astype(np.int64)

    def bigrams(self) -> sparse.csr_array:
        """Return a sparse boolean matrix, (texts, hash values), of the word bigrams that each text has."""
        following = np.roll(self.hashes, -1)
        hashes = (self.hashes * np.uint32(0x9E3779B1) + following) >> np.uint32(1)
        last_words = offsets_of(self.lengths)[1:][self.lengths > 0] - 1
        columns = np.delete(hashes, last_words).view(np.int32)
        offsets = offsets_of(np.maximum(self.lengths - 1, 0))
        matrix = sparse.csr_array((np.ones(len(columns), bool), columns, offsets), shape=(len(self.lengths), 2**31))
        matrix.sum_duplicates()
        return matrix


def _batches(sizes: Ints, about: int) -> list[Ints]:
    """Split the indices of `sizes` into consecutive batches whose sizes add up to roughly `about`."""
    batch = np.cumsum(sizes, dtype=np.int64) // about
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(batch)) + 1)


def _read_words(texts: pa.Array, language: Language) -> tuple[_WordHashes, Ints]:
    """Hash the words of each text. Also return one hash per text, which is equal for texts with the same words."""
    hashes = []
    lengths = []
    keys = []
    for batch in _batches(pc.binary_length(texts).to_numpy(), _BATCH_CHARACTERS):
        text = prepare_texts(texts.take(batch).cast(pa.string()), language)
        spelling = text.spelling
        type_hashes = mix(np.where(spelling.digit, np.uint64(_ANY_NUMBER), spelling.key))
        is_word = (spelling.letter | spelling.digit)[text.tokens.type]
        word_hashes = type_hashes[text.tokens.type[is_word]]
        word_counts = np.bincount(text.document[is_word], minlength=len(batch))
        hashes.append(word_hashes.astype(np.uint32))
        lengths.append(word_counts)
        keys.append(hash_rows(word_hashes, offsets_of(word_counts)))
    return _WordHashes(np.concatenate(hashes), np.concatenate(lengths)), np.concatenate(keys)


def _minhash_candidates(bigrams: sparse.csr_array) -> Iterator[tuple[Ints, Ints]]:
    """Yield, for each MinHash band, pairs of texts that collide. Only neighbours in sorted order are paired."""
    texts = np.flatnonzero(np.diff(bigrams.indptr))
    starts = bigrams.indptr[texts]
    hashes = bigrams.indices.astype(np.uint32)
    multipliers = mix(np.arange(2 * _BANDS)).astype(np.uint32) | np.uint32(1)
    # The last four minima, 16 bits of each. The older two order a band's texts, to put the most similar together.
    signature = np.zeros(len(texts), np.uint64)
    for band in multipliers.reshape(_BANDS, 2):
        for multiplier in band:
            minima = np.minimum.reduceat(hashes * multiplier, starts).astype(np.uint64)
            signature = (signature >> np.uint64(16)) | (minima << np.uint64(48))
        order = np.argsort(signature, kind="stable")
        agree = np.diff(signature[order] >> np.uint64(32)) == 0
        yield texts[order[:-1][agree]], texts[order[1:][agree]]


def _sorted_candidates(words: _WordHashes) -> Iterator[tuple[Ints, Ints]]:
    """Yield pairs of texts that lie close together when sorted by their first words, or by their last."""
    backwards = _WordHashes(words.hashes[::-1], words.lengths[::-1])
    for order in (words.sorted_order(), len(words.lengths) - 1 - backwards.sorted_order()):
        for distance in range(1, _SORTED_NEIGHBOURS + 1):
            yield order[:-distance], order[distance:]


def _similarity(bigrams: sparse.csr_array, first: Ints, second: Ints) -> Floats:
    """Return each pair's bigram overlap coefficient, capped below `_NEAR_DUPLICATE` if its Jaccard index is low."""
    sizes = np.diff(bigrams.indptr)
    total = sizes[first] + sizes[second]
    shared = np.zeros(len(first), np.int64)
    for batch in _batches(total, _BATCH_BIGRAMS):
        common = bigrams[first[batch]].multiply(bigrams[second[batch]])
        shared[batch] = np.diff(common.indptr)
    overlap = shared / np.maximum(np.minimum(sizes[first], sizes[second]), 1)
    jaccard = shared / np.maximum(total - shared, 1)
    return np.where(jaccard >= _MIN_JACCARD, overlap, np.minimum(overlap, _LOOSER_LEVELS[0]))


def _find_similar(texts: pa.ChunkedArray, language: Language) -> _SimilarPairs:
    """Deduplicate one or more texts, and find the similar pairs among them without comparing all pairs."""
    coded = texts.cast(pa.large_string()).combine_chunks().dictionary_encode()
    words, keys = _read_words(coded.dictionary, language)
    _, originals, distinct_id = np.unique(keys, return_index=True, return_inverse=True)
    words = words.take(originals)
    bigrams = words.bigrams()

    count = len(originals)
    pair_codes = []
    for candidates in (_minhash_candidates(bigrams), _sorted_candidates(words)):
        pair_codes += [np.minimum(one, other) * count + np.maximum(one, other) for one, other in candidates]
    first, second = np.divmod(distinct(np.concatenate(pair_codes)), count)
    similarity = _similarity(bigrams, first, second)
    is_similar = similarity >= _LOOSER_LEVELS[-1]
    return _SimilarPairs(
        distinct_id[coded.indices.to_numpy()], first[is_similar], second[is_similar], similarity[is_similar]
    )


@dataclass(frozen=True)
class Groups:
    """Groups of rows that must each stay in one split, and the text most repeated in the largest group."""

    of_row: Ints  # (rows,) the group's index
    boilerplate: str  # of the texts in the largest group, the one that is in the most documents
    boilerplate_documents: int  # how many documents have that text or a near duplicate


def _components(count: int, first: Ints, second: Ints) -> Ints:
    """Label the connected components of a graph of `count` nodes, with an edge from each `first` to its `second`."""
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _first_index_of(keys: Ints) -> Ints:
    """Return, for each key, the index of its first occurrence in the array."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def _merge_small_groups(group: Ints, first: Ints, second: Ints) -> Ints:
    """Merge the groups of rows `first[i]` and `second[i]`, unless the result is too large. Return each row's group."""
    count = group.max() + 1
    joined = _components(count, group[first], group[second])[group]
    is_small = np.bincount(joined)[joined] <= _LARGEST_LOOSE_GROUP * len(group)
    return np.unique(np.where(is_small, count + joined, group), return_inverse=True)[1]


def _most_widespread(cluster: Ints, document: Ints) -> tuple[int, int]:
    """Find the cluster of near duplicates in the most documents. Return one member's index, and the document count."""
    count = len(document)
    pairs = distinct(cluster.astype(np.int64) * count + _first_index_of(document))
    documents = np.bincount(pairs // count)
    return int(np.argmax(documents[cluster])), int(documents.max())


def group_rows(texts: Sequence[pa.ChunkedArray], documents: Sequence[Ints], language: Language) -> Groups:
    """Group one or more rows so that rows with a common document, or with similar texts, are in one group.

    `texts` and `documents` have a column for each side of a row: one, or two for pairs of texts. A text or a document
    links rows whichever side it is on.
    """
    rows = len(texts[0])
    text = pa.chunked_array([chunk for side in texts for chunk in side.chunks])
    document = np.concatenate(documents)
    row_of_text = np.tile(np.arange(rows), len(texts))

    similar = _find_similar(text, language)
    is_near = similar.similarity >= _NEAR_DUPLICATE
    cluster = _components(similar.distinct_id.max() + 1, similar.first[is_near], similar.second[is_near])[
        similar.distinct_id
    ]
    linked = np.concatenate([_first_index_of(cluster), _first_index_of(document)])
    group = _components(rows, np.tile(row_of_text, 2), row_of_text[linked])

    row_of_distinct = row_of_text[np.unique(similar.distinct_id, return_index=True)[1]]
    for level in _LOOSER_LEVELS:
        is_similar = similar.similarity >= level
        group = _merge_small_groups(
            group, row_of_distinct[similar.first[is_similar]], row_of_distinct[similar.second[is_similar]]
        )

    in_largest = np.flatnonzero(group[row_of_text] == np.bincount(group).argmax())
    example, document_count = _most_widespread(cluster[in_largest], document[in_largest])
    return Groups(group, text[in_largest[example]].as_py(), document_count)
