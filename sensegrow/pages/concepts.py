"""The report of a terminology's run: its concepts by their mentions, with counts rolled up the hierarchy."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.api.term_run import score_on_gold
from sensegrow.bootstrap.audit.results import audits_of
from sensegrow.bootstrap.core.arrays import Floats, Ints, rank_in_run
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import from_hex
from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.review.lines import label_items
from sensegrow.bootstrap.run.folder import label_files
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.terms.evaluation import MentionScores
from sensegrow.bootstrap.tasks.terms.linking import Linker
from sensegrow.bootstrap.tasks.terms.synonyms import proposed_synonyms
from sensegrow.bootstrap.terminology.hierarchy import roll_up
from sensegrow.bootstrap.terminology.terminology import Terminology
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.pages.assembly import report_page
from sensegrow.pages.concordance import quotes
from sensegrow.pages.report import ReportOptions, round_points

_LINES = 4  # for each concept
_SYNONYMS = 300


class _ConceptEntry(msgspec.Struct, array_like=True):
    id: str
    name: str
    mentions: int
    with_descendants: int
    confidence: float | None  # the mean of its own mentions
    parents: list[int]  # indices into the report's list


def _sampled(rows: pa.Table) -> pa.Table:
    """Keep a few random rows of each concept: those with the lowest ids."""
    order = np.lexsort((from_hex(rows["id"].combine_chunks()), rows["concept"].to_numpy()))
    return rows.take(order[rank_in_run(rows["concept"].to_numpy()[order]) < _LINES])


@dataclass(frozen=True)
class ConceptReport:
    """The gathered data of a terminology's report, which `html` renders."""

    run: RunState
    terminology: Terminology
    gold: MentionScores | None
    live: bool  # whether `review` serves it

    @staticmethod
    def of(run: RunState, model: Model, options: ReportOptions, reporter: Reporter) -> "ConceptReport":
        run.require_whole()
        linker = Linker.load(model)
        gold = score_on_gold(linker, options.gold, reporter)[0] if options.gold else None
        return ConceptReport(run, linker.terminology, gold, options.live)

    def rows_of(self, word: str) -> pa.Table:
        """Return the labels of the concept whose id is `word`, the least confident first."""
        rows = pa.concat_tables(table.filter(pc.field("sense") == word) for table in label_items(self.run))
        if not len(rows):
            raise InputError(f'the labels have no mention of "{word:.80}"; load the page again')
        return rows.sort_by([("confidence", "ascending"), ("id", "ascending")])

    def _entries(self, shown: Ints, mentions: Ints, total: Ints, confidence: Floats) -> Iterator[_ConceptEntry]:
        terminology = self.terminology
        place = np.zeros(len(terminology), np.int64)
        place[shown] = np.arange(len(shown))
        parents = place[terminology.parent].tolist()
        offsets = terminology.parent_offsets.tolist()
        names = zip(
            terminology.id.take(shown).to_pylist(), terminology.preferred_name.take(shown).to_pylist(), strict=True
        )
        for concept, (id_, name) in zip(shown.tolist(), names, strict=True):
            own = int(mentions[concept])
            mean = round(float(confidence[concept]) / own, 2) if own else None
            yield _ConceptEntry(
                id_, name, own, int(total[concept]), mean, parents[offsets[concept] : offsets[concept + 1]]
            )

    def html(self) -> str:
        run = self.run
        terminology = self.terminology
        mentions = np.zeros(len(terminology), np.int64)
        confidence = np.zeros(len(terminology))
        samples: list[pa.Table] = []
        for table in label_items(run):
            concept = terminology.concepts_of(table["sense"].combine_chunks())
            mentions += np.bincount(concept, minlength=len(mentions))
            confidence += np.bincount(concept, table["confidence"].to_numpy(), len(mentions))
            samples = [
                _sampled(pa.concat_tables([*samples, table.append_column("concept", pa.array(concept, pa.int64()))]))
            ]
        lines = defaultdict(list)
        for concept_number, row in zip(samples[0]["concept"].to_pylist(), quotes(samples[0]).to_pylist(), strict=True):
            lines[concept_number].append(list(row.values()))

        total = roll_up(terminology, mentions)
        shown = np.flatnonzero(total)
        shown = shown[np.lexsort((-total[shown], -mentions[shown]))]
        verdicts = read_verdicts(run.folder)
        synonyms = proposed_synonyms(map(read_parquet, label_files(run)), verdicts, terminology)
        source = files.name_of(run.settings.terms or "")
        overview = {
            "name": run.folder.rpartition("/")[2],
            "about": f"{amount(run.read.documents, 'document')} · concepts from {source}",
            "listed": len(terminology),
            "concepts": list(self._entries(shown, mentions, total, confidence)),
            "synonyms": synonyms[:_SYNONYMS],
            "more_synonyms": max(len(synonyms) - _SYNONYMS, 0),
            "rounds": round_points(run, {}),
            "audits": audits_of(run, verdicts),
            "gold": self.gold,
        }
        definitions = terminology.definition.take(shown).to_pylist()
        details = [
            (definition, lines[concept]) for concept, definition in zip(shown.tolist(), definitions, strict=True)
        ]
        return report_page(("concepts.js",), overview, details, self.live)
