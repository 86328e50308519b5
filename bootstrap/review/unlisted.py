"""Find lines that show what a run's unlisted uses are about."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from ..core.arrays import rank_in_run
from ..rounds.unlisted import with_keywords
from ..run.findings import WithheldWord
from ..run.state import RunState
from ..tagging.decisions import Abstention
from ..tagging.model import Model
from .scanning import scan

# That are read; and from each, of a word's unlisted uses and of its others.
_SHARDS = 4
_LINES = 200


def named(withheld: Sequence[WithheldWord], run: RunState, model: Model) -> list[WithheldWord]:
    """The words with the keywords of their unlisted uses."""
    if not (withheld and run.shards and run.settings.inventory):
        return list(withheld)
    tagger = model.without_encoder().load_tagger()
    places = {word.word: place for place, word in enumerate(withheld)}
    word_of_group = np.array(
        [places.get(tagger.inventory.name(group), -1) for group in range(len(tagger.inventory.lemma))]
    )
    tables = []
    for scanned in islice(scan(run, tagger, np.flatnonzero(word_of_group >= 0).tolist()), _SHARDS):
        found = scanned.places.occurrences
        word = word_of_group[found.group]
        is_unlisted = scanned.decisions.abstention == Abstention.NO_FIT
        kind = 2 * word + is_unlisted
        order = np.lexsort((scanned.places.ids(), kind))
        rows = np.sort(order[rank_in_run(kind[order]) < _LINES])
        if len(rows):
            text, start, end = scanned.places.in_sentences(rows)
            own = {"text": text, "start": start, "end": end, "word": word[rows], "is_unlisted": is_unlisted[rows]}
            tables.append(pa.table(own))
    return with_keywords(withheld, pa.concat_tables(tables), model) if tables else list(withheld)
