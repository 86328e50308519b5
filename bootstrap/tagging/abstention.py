"""How likely it is that a word has a listed sense at all, and is no name or a use that the inventory lacks."""

from collections.abc import Callable

import numpy as np

from ..analysis.analysis import Analysis
from ..analysis.expressions import Neighbourhood
from ..analysis.names import NameCase
from ..analysis.written import Case
from ..core.arrays import Array
from ..evidence.reading import Reading
from ..evidence.unlisted import NO_SIGN
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..knowledge.kinds import SenseKind
from ..learners.calibration import log_odds, sigmoid
from ..text.language import Inflection
from .advice import Advice
from .decisions import Abstention, Decisions

# That probability, by how the word is written and the `Kind` of its best sense. Set by reading labels of Wikipedia and
# of news. One person's is for a context that fits him as well as `_USUAL_FIT_OF_PERSON`.
_LISTED = {
    #                         abstract, thing, name, person, title
    NameCase.PLAIN: (1.0, 1.0, 1.0, 0.35, 1.0),
    NameCase.CAPITALISED: (0.0, 0.0, 1.0, 0.35, 0.8),
    NameCase.TITLED: (0.0, 0.0, 0.0, 0.0, 0.0),
    NameCase.SURNAME: (0.0, 0.0, 0.0, 0.0, 0.0),
    NameCase.KNOWN: (0.0, 0.0, 0.6, 0.98, 0.0),
    NameCase.IN_NAME: (0.0, 0.0, 0.4, 0.0, 0.8),
    NameCase.IN_DESCRIPTION: (0.75, 0.0, 0.8, 0.05, 0.85),
    NameCase.ALSO_SMALL: (0.8, 0.6, 0.8, 0.05, 0.9),
}
_TABLE = np.array([_LISTED[name_case] for name_case in NameCase], np.float32)
# The fit is the cosine with the context plus that with the document. For things, chosen on the company in the coarse
# corpus's "apple" against the loss on semeval2007 and semeval2015.
_LEAST_FIT_OF_THING = 0.18
_USUAL_FIT_OF_PERSON = 0.7
_PER_FIT = 5.0
_ONLY_BEARER = 2.0  # log odds: a name with one sense is mostly a rare one


def _is_common_noun(analysis: Analysis, found: Occurrences) -> Array:
    """Whether grammar shows that a noun is no name: it is a plural, or ends a phrase such as "the nozzle exit"."""
    near = Neighbourhood(analysis.written, analysis.words, found.start)
    ends_phrase = near.starts_phrase(found.start - 1) & ~near.is_pronoun(found.start - 1) & ~near.is_noun(found.stop)
    return ends_phrase | (analysis.words.tag[found.stop - 1] == Inflection.PLURAL)


def add_doubt(
    decided: Decisions,
    reading: Reading,
    found: Occurrences,
    senses: Array,
    kind: Array,
    meanings: Callable[[Array], Array],
) -> None:
    """Under WordNet, set the abstentions and lower the confidence by the doubt about each word, unless it was given.

    `senses` counts each group's. `kind` is that of each decided sense, and `meanings` gives the vectors of some.
    """
    chance = _TABLE.ravel().take(found.written(reading.analysis) * np.int8(len(SenseKind)) + kind)
    people = np.flatnonzero((kind == SenseKind.PERSON) & (chance > 0))
    if len(people):
        fit = reading.fit(found[people], meanings(people)) - _USUAL_FIT_OF_PERSON
        fit = np.where(reading.has_topic(found[people]), fit, np.maximum(fit, 0))
        odds = log_odds(chance[people]) + _PER_FIT * fit + _ONLY_BEARER * (senses[found.group[people]] == 1)
        chance[people] = sigmoid(odds)
    decided.abstention[chance < 0.5] = Abstention.NAME
    # A small letter shows that "coffee" is no company's name, whatever the topic.
    things = np.flatnonzero(
        (kind == SenseKind.THING) & (reading.reader.case(found.start) == Case.UNKNOWN) & (chance > 0)
    )
    things = things[reading.has_topic(found[things]) & ~_is_common_noun(reading.analysis, found[things])]
    if len(things):
        decided.abstention[things[reading.fit(found[things], meanings(things)) < _LEAST_FIT_OF_THING]] = (
            Abstention.NO_FIT
        )
    if found.certainty is not None:
        decided.confidence[:] *= found.certainty * np.where(chance < 0.5, np.float32(1), chance)  # a rule may overrule


def allow_for_unlisted(decided: Decisions, unlisted: Array, advice: Advice, inventory: Inventory) -> None:
    """Lower the confidence in a user's senses by these log odds of an unlisted use, less the rules' votes for them.

    A use that is more likely unlisted than not is `other`, if its word has that. If not, the tagger abstains.
    Where a rule says that a use is unlisted, a context that fits a listed sense does not count against that.
    """
    said = advice.unlisted > 0
    unlisted[said] = np.maximum(unlisted[said], 0) + advice.unlisted[said]
    for boosts in advice.boosts[advice.first_rule :]:
        agrees = boosts.sense == decided.sense[boosts.row]
        unlisted[boosts.row[agrees]] -= boosts.log_odds[agrees]
    unlisted[advice.examples.row] = NO_SIGN
    chance = sigmoid(unlisted.clip(NO_SIGN))
    is_other = inventory.is_other[decided.sense]
    decided.confidence[:] = (1 - chance) * decided.confidence + chance * is_other

    rows = np.flatnonzero((unlisted > 0) & ~is_other)
    instead = inventory.other_of_group[inventory.sense_group[decided.sense[rows]]]
    decided.abstention[rows[instead < 0]] = Abstention.NO_FIT
    rows = rows[instead >= 0]
    instead = instead[instead >= 0]
    decided.sense[rows] = instead
    decided.confidence[rows] = chance[rows]
