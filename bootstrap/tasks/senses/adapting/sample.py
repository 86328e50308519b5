"""A bounded sample of each word's occurrences, and of its long forms, with all that adapting reads of them."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.features import Contexts
from sensegrow.bootstrap.core.arrays import Array, find, rank_in_run, run_offsets
from sensegrow.bootstrap.evidence.reading import Reading
from sensegrow.bootstrap.evidence.seam import RuleEvidence
from sensegrow.bootstrap.evidence.teacher import TeacherRule
from sensegrow.bootstrap.evidence.votes import Boosts
from sensegrow.bootstrap.inventory.abbreviations import LongForms
from sensegrow.bootstrap.inventory.examples import ExampleOrigin, Examples
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.storage.parts import column_matrix, list_column, matrix_column
from sensegrow.bootstrap.tagging.labels import Places
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.sample_scores import SampleScores, with_stored_teacher
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.prepared import Prepared

_OF_A_WORD = 2000  # occurrences, and as many long forms. The work on a word grows with the square of this.
_WIDE = 20  # context words on either side that make up the topic
NOT_SPELLED = NOT_GIVEN = -1


def _chosen(table: pa.Table) -> Array:
    """The rows to keep, by group: by their turn, and then by hash. A repeated sentence counts once."""
    group, spelled, turn, key, place = (table[name].to_numpy() for name in ("group", "spelled", "turn", "key", "id"))
    kind = 2 * group + (spelled != NOT_SPELLED)
    rows = np.lexsort((place, turn, key, spelled, kind))
    rows = rows[run_offsets(kind[rows], spelled[rows], key[rows])[:-1]]
    rows = rows[np.lexsort((spelled[rows], key[rows], turn[rows], kind[rows]))]
    return rows[rank_in_run(kind[rows]) < _OF_A_WORD]


def _table(reading: Reading, spans: Occurrences, known: dict[str, Array | pa.Array]) -> pa.Table:
    """The sample of these spans, with what is `known` of them and with their contexts."""
    text, reader = reading.analysis.text, reading.reader
    keys = {"group": spans.group.astype(np.int32), "key": text.repeats(spans.start), "id": Places(text, spans).ids()}
    table = pa.table(keys | known)
    table, spans = table.take(rows := _chosen(table)), spans[rows]
    contexts = reader.contexts(spans.start, spans.stop)
    for name, column in (
        ("sentence", pa.array(text.sentence_keys[text.sentence[spans.start]])),
        ("local", matrix_column(contexts.local)),
        ("words", matrix_column(contexts.words)),
        ("wide", matrix_column(reader.wide_words(spans.start, spans.stop, _WIDE))),
        ("document", matrix_column(reader.document_vectors[text.document[spans.start]].astype(np.float16))),
    ):
        table = table.append_column(name, column)
    return table


@dataclass(frozen=True)
class Sampler:
    tagger: Tagger  # with no classifier
    long_forms: LongForms | None
    groups: Sequence[int]
    taught: SampleScores | None
    dimensions: int  # of the encoder; 0 with none

    @staticmethod
    def of(tagger: Tagger, model: Model, groups: Sequence[int] | None) -> "Sampler":
        """A sampler of these groups, or else of all, that counts the model's stored teacher in."""
        tagger, taught = with_stored_teacher(tagger, model), model.load_part("lessons", SampleScores)
        dimensions = model.load_meanings().vectors.shape[1] if model.meanings else 0
        groups = range(len(tagger.inventory.lemma)) if groups is None else groups
        return Sampler(tagger, LongForms.of(tagger.inventory), groups, taught, dimensions)

    def _occurrences(self, reading: Reading, found: Occurrences) -> pa.Table:
        """Their scores are without the prior, and without what a person's examples and a teacher's answers say."""
        tagger, found = self.tagger, found[np.isin(found.group, self.groups)]
        advice = tagger.advise(reading, found)
        rejected = advice.examples.row[advice.example_origins == ExampleOrigin.REJECTED]
        kept = ~np.isin(np.arange(len(found)), rejected)
        found, advice = found[kept], advice.among(kept)
        given, turn = np.full(len(found), NOT_GIVEN, np.int32), np.full(len(found), 2, np.int8)
        given[advice.examples.row] = advice.examples.sense
        taught, trust, boosts = np.full_like(given, NOT_GIVEN), np.zeros(len(found), np.float32), list(advice.boosts)
        for number, (evidence, own) in enumerate(zip(tagger.all_evidence, advice.boosts, strict=True)):
            if evidence.costly:
                turn[own.row] = 1
            elif isinstance(evidence, RuleEvidence) and isinstance(evidence.rule, TeacherRule):
                taught[own.row], trust[own.row], boosts[number] = own.sense, own.log_odds, Boosts()
        turn[(given != NOT_GIVEN) | (taught != NOT_GIVEN)] = 0
        rest = dataclasses.replace(advice, boosts=boosts, examples=Boosts())
        scores = tagger.weigh(reading, found, rest, with_prior=False)
        lists = list_column(scores.by_occurrence(), tagger.inventory.sizes[found.group])
        plain = np.full(len(found), NOT_SPELLED, np.int32)
        known = {"spelled": plain, "given": given, "taught": taught, "trust": trust, "turn": turn, "scores": lists}
        return _table(reading, found, known)

    def _spelled_out(self, reading: Reading, long_forms: LongForms) -> pa.Table:
        spelled, groups = long_forms.find(reading.analysis.text), self.tagger.inventory.sense_group
        spelled = spelled[np.isin(groups[spelled.value], self.groups)]
        zeros, sense = np.zeros(len(spelled), np.int8), spelled.value.astype(np.int32)
        known: dict[str, Array | pa.Array] = {"spelled": sense, "given": sense}
        known |= {"taught": np.full_like(sense, NOT_GIVEN), "trust": zeros.astype(np.float32)}
        known |= {"turn": zeros, "scores": list_column(zeros[:0], zeros)}
        return _table(reading, Occurrences(spelled.start, spelled.stop, groups[sense], zeros), known)

    def _with_encoded(self, sample: pa.Table) -> pa.Table:
        """The sample with the encoder's vector of each occurrence that it read, and zeros for any other."""
        if not self.dimensions:
            return sample
        encoded = np.zeros((len(sample), self.dimensions), np.float16)
        if self.taught is not None and self.taught.contexts is not None:
            place = find(self.taught.id, sample["id"].to_numpy())
            encoded[place >= 0] = self.taught.contexts[place[place >= 0]]
        return sample.append_column("encoded", matrix_column(encoded))

    def sample(self, text: Prepared) -> pa.Table:
        """The sample of one text. Examples and answers have the first turn, and then what an encoder has read."""
        reading = self.tagger.read(text)
        tables = [self._occurrences(reading, self.tagger.find(reading))]
        tables += [self._spelled_out(reading, self.long_forms)] if self.long_forms else []
        return self._with_encoded(pa.concat_tables(tables))

    def sample_examples(self, examples: Examples) -> pa.Table:
        """The rows of a person's examples, which need not be in the corpus."""
        text, found = examples.read(self.tagger.inventory, self.tagger.language)
        return self._with_encoded(self._occurrences(self.tagger.read(text), found))


def merge_samples(samples: Iterable[pa.Table]) -> pa.Table | None:
    """The sample of all the texts, sorted by group."""
    merged = None
    for table in samples:
        merged = table if merged is None else pa.concat_tables([merged, table])
        merged = merged.take(_chosen(merged))
    return merged


@dataclass(frozen=True)
class WordSample:
    """Rows of the sample as arrays."""

    key: Array
    given: Array  # the sense that a person gave the row, or whose long form it is; else NOT_GIVEN
    taught: Array  # the sense that a teacher answered; else NOT_GIVEN
    trust: Array  # the log odds of that answer
    sentence: Array
    contexts: Contexts
    wide: Array  # (rows, words)
    document: Array  # (rows, dimensions)
    encoded: Array  # (rows, the encoder's dimensions); with no encoder it has no columns

    @staticmethod
    def of(rows: pa.Table) -> "WordSample":
        key, given, taught, trust, sentence = (
            rows[name].to_numpy() for name in ("key", "given", "taught", "trust", "sentence")
        )
        local, words, wide, document = (column_matrix(rows[name]) for name in ("local", "words", "wide", "document"))
        encoded = column_matrix(rows["encoded"]) if "encoded" in rows.column_names else np.zeros((len(rows), 0))
        vectors = document.astype(np.float32), encoded.astype(np.float32)
        return WordSample(key, given, taught, trust, sentence, Contexts(local, words), wide, *vectors)

    def __len__(self) -> int:
        return len(self.key)
