"""The base score of each sense: the prior, the gloss model and what the rounds learned, in one compiled loop."""

import numpy as np

from ..analysis.frames import verb_frames
from ..analysis.vectors import DIMENSIONS
from ..analysis.written import Case
from ..core.arrays import Array, offsets_of, run_offsets
from ..core.kernels.compiling import flat
from ..core.kernels.simd import LANES
from ..core.parts_of_speech import VERB
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..learners.linear import Classifier, WeightTable
from . import kernel
from .gloss_model import GlossModel
from .reading import Reading, widened
from .scores import Scores
from .sharing import RANK, SharedModel


def cues(reading: Reading, found: Occurrences, glosses: GlossModel) -> Array:
    """Each occurrence's row of `GlossModel.by_cue`: a verb's frame, if the model has any, or else its case."""
    cue = reading.reader.case(found.start)
    if len(glosses.by_cue) > len(Case):
        verbs = np.flatnonzero(found.pos == VERB)
        cue[verbs] = len(Case) + verb_frames(reading.analysis, found.start[verbs], found.stop[verbs])
    return cue


def _records(reading: Reading, found: Occurrences, cue: Array, order: Array) -> Array:
    reader = reading.reader
    text = reading.analysis.text
    records = np.empty((len(found), kernel.RECORD), np.int32)
    records[:, kernel.FIRST_TOKEN], records[:, kernel.LAST_TOKEN] = reader.token_indices(found.start, found.stop)
    records[:, kernel.FIRST_WORD], records[:, kernel.WORD_AFTER] = reader.word_indices(found.start, found.stop)
    records[:, kernel.DOCUMENT] = text.document.take(found.start)
    records[:, kernel.CASE] = reader.case(found.start)
    records[:, kernel.INITIAL] = text.initial.take(found.start)
    records[:, kernel.CUE] = cue
    return records.take(order, axis=0)


def _weights(table: WeightTable, dimensions: int) -> kernel.Weights:
    offsets = flat(table.feature_offsets, np.int64), flat(table.weight_offsets, np.int64)
    features = flat(table.features, np.int32)
    entries = flat(table.entries, np.int32)
    # Rows for the dimensions follow those of the features, but a tiny vocabulary has few.
    weights = table.weights if dimensions >= LANES else np.pad(table.weights, (0, LANES))
    return kernel.Weights(table.weighted, offsets[0], features, entries, offsets[1], flat(weights, np.float32))


def _senses(inventory: Inventory, glosses: GlossModel, prior: Array, shared: SharedModel | None) -> kernel.Senses:
    shared = shared or SharedModel(
        np.zeros(0, np.int32), np.zeros((0, RANK), np.float32), np.zeros((0, RANK), np.float32)
    )
    size = len(shared.features) + 1
    index = np.zeros(kernel.HEADS, np.uint16), np.zeros(size, np.int32), np.zeros(size, np.uint16)
    kernel.index_features(flat(shared.features, np.int32), *index)
    return kernel.Senses(
        flat(inventory.sense_offsets, np.int64),
        widened(glosses.vectors, DIMENSIONS),
        flat(glosses.by_cue, np.float32),
        flat(prior, np.float32),
        np.float32(glosses.similarity.context),  # type: ignore[arg-type]
        flat(glosses.document_weights(len(inventory.lemma)), np.float32),
        widened(shared.weights, RANK),
        widened(shared.embedding, RANK),
        index,
    )


def base_scores(
    reading: Reading,
    found: Occurrences,
    inventory: Inventory,
    models: tuple[GlossModel, Classifier, SharedModel | None],
    prior: Array,
) -> Scores:
    glosses, classifier, shared = models
    order = np.argsort(found.group.astype(np.min_scalar_type(len(inventory.lemma))), kind="stable")  # narrow sorts fast
    group = found.group.take(order)
    records = _records(reading, found, cues(reading, found, glosses), order)
    starts = offsets_of(inventory.sizes.take(group))
    edges = run_offsets(group)
    values = np.empty(starts[-1], np.float32)
    entry = np.empty(len(order), np.int32)
    table, place = classifier.places(group[edges[:-1]])
    work = np.column_stack([group[edges[:-1]], edges[:-1], edges[1:], place])
    senses = _senses(inventory, glosses, prior, shared)
    scratch = kernel.Scratch.of(int(inventory.sizes.max(initial=1)))
    text = reading.for_kernel._replace(documents=widened(glosses.topics(reading.reader), DIMENSIONS))
    given = flat(records, np.int32), flat(starts, np.int64), text
    for number in np.unique(table).tolist():
        own = work[table == number].astype(np.int64)
        trained = classifier.tables[number] if number >= 0 else WeightTable.pack([], False)
        if number >= 0 and (trained.classes[own[:, 3]] != inventory.sizes[own[:, 0]]).any():  # the loop checks nothing
            raise ValueError("the classifier was trained for another inventory")
        kernel.score_groups(own, *given, senses, _weights(trained, glosses.vectors.shape[1]), values, entry, scratch)
    return Scores(order, starts, values, entry, run_offsets(group, records[:, kernel.DOCUMENT]))
