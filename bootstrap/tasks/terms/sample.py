"""A sample of a corpus's matches with their features, from which questions are chosen and answers are learned.

It is a table with the columns of `Item`, and these:

- `key`, `repeat`, `form`: the match's id as a number, its deduplication key, and its form;
- `lot`: its place in the random draw, or 0 if it is kept because it has an answer;
- `concept`, `log_odds`, `features`: of its likeliest candidate;
- `rivalry`: the log odds of the other candidates, together with that one, over its own.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats, Ints, Mask, distinct, rank_in_run
from ...core.hashing import hash_pair
from ...core.kernels.indexing import find_hashes
from ...inventory.inventory import OTHER
from ...inventory.verdicts import ITEM_COLUMNS
from ...storage.parts import column_matrix, matrix_column
from ...tagging.labels import decode_dictionaries
from .context_features import INSIDE
from .linking import Linker, Links
from .positions import with_match_ids
from .statistics import CorpusStatistics
from .weights import DEFAULT_WEIGHTS

FEATURES = list(DEFAULT_WEIGHTS)
_FORMS = 4000  # the commonest are sampled
_ROWS_PER_FORM = 8


def match_rows(linker: Linker, links: Links, spans: Ints, lot: Ints) -> pa.Table:
    """Build the sample's rows for the spans with these ascending indices."""
    scored = links.scored
    best = links.best[spans]
    places = links.positions(spans)
    table = decode_dictionaries(linker.table(links, spans))
    features = scored.features(best)
    probability = links.probability[best]
    is_mention = links.is_mention[spans]
    columns = {name: table[name] for name in ITEM_COLUMNS} | {
        "sense": table["sense"].fill_null(OTHER),
        "confidence": np.where(is_mention, links.confidence[spans], 1 - links.confidence[spans]).round(4),
        "key": places.ids(),
        "repeat": places.dedup_keys(),
        "form": scored.candidates.form[spans],
        "lot": lot,
        "concept": scored.candidates.concept[best],
        "log_odds": scored.log_odds[best],
        "rivalry": np.log(scored.candidates.sums(links.probability)[spans] / probability),
        "features": matrix_column(np.stack([features[name] for name in FEATURES], axis=1, dtype=np.float32)),
    }
    return pa.table(columns)


def _lowest_lots(form: Ints, lot: Ints) -> Ints:
    """Return the ascending indices of the rows to keep: each form's lowest lots, and all those of 0."""
    order = np.lexsort((lot, form))
    return np.sort(order[(rank_in_run(form[order]) < _ROWS_PER_FORM) | (lot[order] == 0)])


def merge_samples(first: pa.Table, second: pa.Table) -> pa.Table:
    """Merge the samples of two texts. The result does not depend on their order."""
    both = pa.concat_tables([first, second])
    both = both.take(pc.sort_indices(both, [(name, "ascending") for name in ("form", "lot", "key")]))
    return both.take(_lowest_lots(both["form"].to_numpy(), both["lot"].to_numpy()))


@dataclass(frozen=True)
class MatchSampler:
    """Draws a few matches of each common form, and every match that has an answer."""

    forms: Ints  # sorted
    answered: Ints  # sorted ids
    random_seed: int

    @staticmethod
    def of(statistics: CorpusStatistics, answered: Ints, random_seed: int) -> "MatchSampler":
        commonest = np.argsort(-statistics.matches.total, kind="stable")[:_FORMS]
        return MatchSampler(np.sort(statistics.matches.key[commonest]), distinct(with_match_ids(answered)), random_seed)

    def sample(self, linker: Linker, links: Links) -> pa.Table:
        form = links.scored.candidates.form
        ids = links.positions(np.arange(len(form))).ids()
        is_answered = find_hashes(self.answered, ids) >= 0
        lot = (hash_pair(ids, self.random_seed) | np.uint64(1)) * ~is_answered
        spans = np.flatnonzero((is_answered | (find_hashes(self.forms, form) >= 0)) & ~links.is_twin)
        spans = spans[_lowest_lots(form[spans], lot[spans])]
        return match_rows(linker, links, spans, lot[spans])


@dataclass(frozen=True)
class SampledForms:
    """The rows of a sample, grouped by form."""

    form: Ints  # (forms,) sorted
    of_row: Ints  # (rows,) its index in `form`
    features: Floats  # (rows, features)
    is_nested: Mask  # (rows,) whether it lies inside a likely mention
    is_typical: Mask  # (rows,) whether it stands for its form: it is not nested, unless all the form's rows are

    @staticmethod
    def of(sample: pa.Table) -> "SampledForms":
        form, of_row = np.unique(sample["form"].to_numpy(), return_inverse=True)
        features = column_matrix(sample["features"])
        is_nested = features[:, FEATURES.index(INSIDE)] >= 0.5
        stands_alone = np.bincount(of_row, ~is_nested, len(form)) > 0
        return SampledForms(form, of_row, features, is_nested, ~is_nested | ~stands_alone[of_row])

    def means(self, values: Floats | Mask, rows: Mask) -> Floats:
        """Average (rows,) values, or the columns of a matrix, over each form's `rows`; 0 where it has none."""
        sums = np.zeros((len(self.form), *values.shape[1:]))
        np.add.at(sums, self.of_row[rows], values[rows])
        return (sums.T / np.maximum(np.bincount(self.of_row[rows], minlength=len(self.form)), 1)).T
