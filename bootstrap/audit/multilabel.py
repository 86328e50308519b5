"""The audit of a run in which a text may have several classes.

Its rows are pairs of a text and a class, and are drawn as in any audit, which gives the precision of all and a
certified threshold. But an answer lists all of the text's classes. So for each class's own figures, the class is taken
as a word with the two senses "yes" and "no", and every answered text counts for every class.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, Floats, Ints, Mask, first_occurrence_indices, run_offsets
from ..core.hashing import from_hex
from ..inventory.inventory import Inventory
from ..tasks.multilabel.answers import class_matrix
from ..tasks.sentences.label_sets import split_cell
from .audit import Audit, AuditOptions, Judgement
from .groups import Grouping
from .intervals import sense_intervals
from .population import BY_PEOPLE, survey
from .results import AuditedSense, AuditResult
from .sampling import Draws, draw_rows, relative_probabilities
from .strata import NO_SENSE, NOT_KNOWN, AnsweredRows, Strata

_DRAWS_PER_ANSWER = 20  # rows, many of which may be of a text that is drawn already


def _counting_texts(
    tables: Iterable[pa.Table], grouping: Grouping, counts: Counter[tuple[str, bool]]
) -> Iterator[pa.Table]:
    """Pass tables of rows on, and count their texts in `counts`, by group and by whether a person decided them."""
    for table in tables:
        texts = table.take(run_offsets(from_hex(table["id"].combine_chunks()))[:-1]) if len(table) else table
        is_given = pc.is_in(texts["origin"].cast(pa.string()), BY_PEOPLE)
        counts.update(zip(grouping.values(texts).to_pylist(), is_given.to_pylist(), strict=True))
        yield table


@dataclass(frozen=True)
class MultiLabelAudit(Audit):
    """An audit whose `items` may repeat a text, once for each of its rows that was drawn."""

    texts: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))  # (groups, 2) machine-made, and a person's

    @classmethod
    def of_tables(
        cls,
        tables: Iterable[pa.Table],
        inventory: Inventory,
        words: Sequence[int],
        grouping: Grouping,
        options: AuditOptions,
        blank: AuditResult,
        seed: int,
    ) -> "MultiLabelAudit | None":
        counts = Counter[tuple[str, bool]]()
        population = survey(_counting_texts(tables, grouping, counts), inventory, words, grouping, seed)
        if population is None:
            return None
        rows = population.subsample
        word, label, confidence = (rows[name].to_numpy() for name in ("word", "label", "confidence"))
        draws = draw_rows(population.strata, word, label, confidence, _DRAWS_PER_ANSWER * options.answers, seed)
        new_texts = np.sort(first_occurrence_indices(from_hex(rows["id"].combine_chunks())[draws.row]))
        stop = new_texts[options.answers] if len(new_texts) > options.answers else len(draws.row)
        draws = Draws(draws.row[:stop], draws.probability[:stop], draws.points[:stop])
        texts = np.array([[counts[group, False], counts[group, True]] for group in population.groups])
        return cls(options, replace(blank, rows=int(texts.sum())), inventory, population, draws, texts=texts)

    def _truth(self, word: int, label: int, judgement: Judgement) -> int:
        if not judgement.is_known:
            return NOT_KNOWN
        is_right = label != NO_SENSE and self.inventory.sense[label].as_py() in split_cell(judgement.sense or "")
        return label if is_right else NO_SENSE

    def _labelled(self, ids: pa.Array) -> tuple[Floats, Array]:
        """Return some texts' (texts, classes) confidences, zero if not given, and relative chances of being drawn."""
        subsample = self.population.subsample
        text = pc.index_in(subsample["id"], ids).fill_null(-1).to_numpy()
        word, label, confidence = (subsample[name].to_numpy()[text >= 0] for name in ("word", "label", "confidence"))
        text = text[text >= 0]
        confidences = np.zeros((len(ids), len(self.inventory.sense)))
        confidences[text[label != NO_SENSE], label[label != NO_SENSE]] = confidence[label != NO_SENSE]
        return confidences, np.bincount(text, relative_probabilities(self.population.strata, word, label), len(ids))

    def _binary_strata(self) -> Strata:
        """Count the texts that were given each class, as its sense 2 * class, and the others, as the next sense.

        The model's confidence in "no" is not stored. It is taken to miss a class as often as it gives it wrongly.
        """
        strata = self.population.strata[self.population.strata.label != NO_SENSE]
        shape = len(self.inventory.sense), len(self.texts)
        rows, given, confidence = np.zeros((3, *shape))
        for sums, values in ((rows, strata.rows), (given, strata.given), (confidence, strata.confidence)):
            np.add.at(sums, (strata.label, strata.group), values)
        other_rows = np.maximum(self.texts[:, 0] - rows, 0)
        other_given = np.maximum(self.texts[:, 1] - given, 0)
        other_confidence = np.maximum(other_rows - (rows - confidence), other_rows / 2)
        word, group = np.indices(shape).reshape(2, -1)
        return Strata(
            np.tile(word, 2),
            np.append(2 * word, 2 * word + 1),
            np.tile(group, 2),
            np.append(rows, other_rows).astype(np.int64),
            np.append(given, other_given).astype(np.int64),
            np.append(confidence, other_confidence),
        )

    def _binary_answers(self, judgements: Mapping[str, Judgement], draws: Ints, strata: Strata) -> AnsweredRows:
        """Return a row for each answered text and each class, in the senses of `_binary_strata`."""
        last = int(draws.max(initial=0))
        draws = np.array([draw for draw in draws if judgements[self.items[draw].id].is_known], np.int64)
        draws = draws[first_occurrence_indices(from_hex(self._drawn["id"].combine_chunks())[draws])]
        drawn = self._drawn.take(draws)
        confidences, chance = self._labelled(drawn["id"].combine_chunks())
        own_chance = relative_probabilities(self.population.strata, drawn["word"].to_numpy(), drawn["label"].to_numpy())
        probability = self.draws.probability[draws] * chance / own_chance
        weight = Draws(draws, probability, np.full(len(draws), self.draws.points[last])).weights(len(draws))

        cells = [judgements[text].sense or "" for text in drawn["id"].to_pylist()]
        has: Mask = class_matrix(cells, self.inventory.sense.to_pylist())
        text, word = np.indices(has.shape).reshape(2, -1)
        label = 2 * word + (confidences.ravel() == 0)
        usual = np.bincount(strata.label, strata.confidence) / np.maximum(np.bincount(strata.label, strata.rows), 1)
        confidence = np.where(confidences.ravel() > 0, confidences.ravel(), usual[label])
        group = drawn["group"].to_numpy()[text]
        return AnsweredRows(word, label, group, confidence, weight[text], 2 * word + ~has.ravel())

    def _senses(
        self, answers: AnsweredRows, draws: Ints, judgements: Mapping[str, Judgement]
    ) -> tuple[AuditedSense, ...]:
        strata = self._binary_strata()
        sense = np.arange(2 * len(self.inventory.sense))
        groups = None if self.options.by is None else len(self.texts)
        binary = self._binary_answers(judgements, draws, strata)
        intervals = sense_intervals(strata, binary, sense, sense // 2, groups, reported=sense % 2 == 0)
        return tuple(self._audited_sense(replace(of_yes, sense=of_yes.sense // 2)) for of_yes in intervals)
