"""Choose the rows of the run's `examples.csv` to learn from.

Wrong examples do great harm, so a model's are tested against the user's own descriptions of the senses or classes.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats, Ints, Mask
from ..core.reporter import UnusedInput, amount
from ..evidence.gloss_model import fit_gloss_model, target_word_mask
from ..evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS, WORDNET
from ..inventory.inventory import Inventory
from ..inventory.senses import find_sense
from ..tagging.model import Model
from ..tagging.targets import parse_word
from ..text.prepared import prepare_texts
from .written_examples import EXAMPLES_FILE, WrittenExample

_CHANCE = 0.5
# On four-words, a strong model's examples agree with the definitions at 0.84, and shuffled ones at 0.53.
_MIN_AGREEMENT = 0.65
_OVERALL_PSEUDOCOUNT = 12  # examples
_WORD_PSEUDOCOUNT = 6


def _with_senses(
    model: Model, examples: Sequence[WrittenExample], unused: UnusedInput
) -> tuple[Ints, list[WrittenExample]]:
    """Return the index of each example's sense, and the examples. Warn of those whose sense the inventory lacks."""
    inventory = model.load(INVENTORY)
    wordnet = model.load(WORDNET)
    indices = []
    rows = []
    missing = []
    for row in examples:
        senses = (find_sense(inventory, wordnet, group, row.sense) for group in inventory.groups(*parse_word(row.word)))
        sense = next((sense for sense in senses if sense is not None), None)
        if sense is None:
            kind = f'sense "{row.sense}" of {row.word}' if row.word else f'class "{row.sense}"'
            missing.append(f"{EXAMPLES_FILE}: the run has no {kind}; mend or delete its rows")
        else:
            indices.append(sense)
            rows.append(row)
    unused.note_some(list(dict.fromkeys(missing)))
    return np.array(indices, np.int64), rows


def _agreement(model: Model, bare: Inventory, senses: Ints, sentences: Sequence[str]) -> Floats:
    """Return, for each sentence, the share of its word's other senses whose descriptions fit it worse than its own.

    That is 0.5 by chance. `bare` is the inventory without model-written examples.
    """
    lexicon = model.load(LEXICON)
    vectors = model.load(WORD_STATISTICS).vectors
    meanings = fit_gloss_model(model.load(WORDNET), lexicon, vectors, bare).vectors
    bags = vectors.bags(prepare_texts(sentences, lexicon.language), lexicon)
    contexts = (bags - bags * target_word_mask(lexicon, vectors, bare)[senses]) @ vectors.vectors
    agreement = np.full(len(senses), _CHANCE)
    for index, sense in enumerate(senses.tolist()):
        of_word = bare.senses(bare.sense_group[sense])
        rivals = [rival for rival in range(of_word.start, of_word.stop) if rival != sense]
        if rivals:
            leads = (meanings[sense] - meanings[rivals]) @ contexts[index]
            agreement[index] = (1 + np.sign(leads).mean()) / 2
    return agreement


def _is_credible(agreement: Floats, groups: Ints) -> Mask:
    """Mask the examples that fit their own sense, if all the examples and those of their word do so beyond chance.

    The mean of all is shrunk towards chance, and a word's mean towards that of all.
    """
    overall = (agreement.sum() + _OVERALL_PSEUDOCOUNT * _CHANCE) / (len(agreement) + _OVERALL_PSEUDOCOUNT)
    of_word = (np.bincount(groups, agreement) + _WORD_PSEUDOCOUNT * overall) / (np.bincount(groups) + _WORD_PSEUDOCOUNT)
    return (agreement >= _CHANCE) & (np.minimum(of_word[groups], overall) >= _MIN_AGREEMENT)


def credible_examples(model: Model, examples: Sequence[WrittenExample], unused: UnusedInput) -> dict[int, list[str]]:
    """Map the index of a sense of the model's inventory to its examples: the user's, and a model's that pass."""
    bare = model.load(INVENTORY).with_model_written({})
    senses, rows = _with_senses(model, examples, unused)
    is_used = np.array([not row.written_by for row in rows], bool)
    tested = np.flatnonzero(~is_used)
    if len(tested):
        agreement = _agreement(model, bare, senses[tested], [rows[index].example for index in tested])
        is_used[tested] = _is_credible(agreement, bare.sense_group[senses[tested]])
        left_out = np.count_nonzero(~is_used)
        if left_out > len(tested) / 2:
            unused.note(
                f"{EXAMPLES_FILE}: {left_out:,} of {amount(len(tested), 'model-written example')} are left out, as "
                "they fit other definitions as well as their own; to use a row anyway, empty its written_by"
            )
    sentences = defaultdict(list)
    for index in np.flatnonzero(is_used).tolist():
        sentences[int(senses[index])].append(rows[index].example)
    return dict(sentences)
