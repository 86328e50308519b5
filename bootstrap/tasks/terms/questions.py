"""Choose questions: whether a name counts at all, and then single matches that are nested or have rival concepts.

A question's worth is the number of labels that its answer is expected to mend, so frequent and doubtful names lead.
"""

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints, Mask, run_offsets
from ...core.hashing import to_hex
from ...inventory.verdicts import ITEM_COLUMNS
from .positions import name_question_ids, with_match_ids
from .sample import SampledForms
from .statistics import CorpusStatistics

_MAX_QUESTIONS = 3000
_LEAST_DOUBT = 0.02  # the model's surest names are wrong this often, or more
_ONE_MATCH = 0.6  # what an answer about a match is worth, against one about its name
_MIN_RIVALRY = 0.4  # in log odds: a third of the probability is with other concepts


def _typical_rows(forms: SampledForms, rows: Mask, probability: Floats, lot: Ints) -> Ints:
    """Return, for each form that has any of `rows`, the one whose probability is nearest to their mean."""
    distance = np.abs(probability - forms.means(probability, rows)[forms.of_row])
    chosen = np.flatnonzero(rows)
    chosen = chosen[np.lexsort((lot[chosen], distance[chosen], forms.of_row[chosen]))]
    return chosen[run_offsets(forms.of_row[chosen])[:-1]]


def choose_questions(
    sample: pa.Table, statistics: CorpusStatistics, about_names: Ints, about_matches: Ints
) -> pa.Table:
    """Return the questions that are worth most, best first, with the columns of `Item` and `repeat`.

    `about_names` and `about_matches` have the ids of the questions that were already put. No form is asked about twice
    in the same way.
    """
    forms = SampledForms.of(sample)
    key, lot, log_odds, rivalry = (sample[name].to_numpy() for name in ("key", "lot", "log_odds", "rivalry"))
    probability = np.exp(log_odds - np.logaddexp(0, log_odds + rivalry))
    matches = statistics.matches.at(forms.form)[forms.of_row]
    every_row = np.ones(len(sample), bool)

    def best_rows(rows: Mask, asked: Ints) -> tuple[Ints, Floats]:
        """Return a row of each form that has `rows` and was not asked about, and the labels in doubt among those."""
        was_asked = forms.means(np.isin(key, with_match_ids(asked)), every_row) > 0
        chosen = _typical_rows(forms, rows & (lot != 0) & ~was_asked[forms.of_row], probability, lot)
        doubt = probability[chosen] * (1 - probability[chosen]) + _LEAST_DOUBT
        return chosen, doubt * matches[chosen] * forms.means(rows, every_row)[forms.of_row[chosen]]

    of_names, name_worth = best_rows(~forms.is_nested, about_names)
    is_special = forms.is_nested | (rivalry > _MIN_RIVALRY)
    is_special[of_names] = False
    of_matches, match_worth = best_rows(is_special, about_matches)

    rows = np.append(of_names, of_matches)
    order = np.lexsort((key[rows], -np.append(name_worth, _ONE_MATCH * match_worth)))[:_MAX_QUESTIONS]
    rows = rows[order]
    is_of_name = order < len(of_names)
    questions = sample.select([*ITEM_COLUMNS, "repeat"]).take(rows)
    ids = to_hex(np.where(is_of_name, name_question_ids(key[rows]), key[rows]))
    counts = np.maximum(matches[rows], 1).astype(np.int64) * is_of_name
    return questions.set_column(0, "id", ids).append_column("matches", pa.array(counts))
