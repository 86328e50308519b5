"""Tag texts in this process, without Beam."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sensegrow import terminal
from sensegrow.bootstrap.analysis.gloss_vectors import sense_vectors
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.corpus.documents import Document, windows
from sensegrow.bootstrap.corpus.languages import language_warning
from sensegrow.bootstrap.evidence.reading import Reading
from sensegrow.bootstrap.inventory.inventory import from_wordnet
from sensegrow.bootstrap.inventory.occurrences import Occurrences, find_occurrences
from sensegrow.bootstrap.inventory.senses import find_sense, meaning
from sensegrow.bootstrap.tagging.abstention import add_doubt
from sensegrow.bootstrap.tagging.decisions import Abstention, Decisions
from sensegrow.bootstrap.tagging.explanation import explain
from sensegrow.bootstrap.tagging.labels import Places, label_table, plain
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.languages import expected_code
from sensegrow.bootstrap.text.prepared import prepare
from sensegrow.rules import load_tagger
from sensegrow.rules.serving import load_labeller

_ABSTENTIONS = {Abstention.NONE: None, Abstention.NAME: "it is written as a name", Abstention.NO_FIT: "no sense fits"}
_REASONS_SHOWN = 8


def _rows(table: pa.Table) -> list[dict[str, Any]]:
    columns = [column.to_pylist() for column in plain(table).columns]
    return [dict(zip(table.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


class TextTagger:
    """A loaded model that tags strings. Any number of threads may share one."""

    def __init__(self, model: Model, reporter: Reporter) -> None:
        self.model, self.tagger, self._warn = model, load_tagger(model, cores(), reporter=reporter), reporter.warn
        self.wordnet = model.load_wordnet()
        self._sizes, inventory = np.diff(self.wordnet.sense_offsets), self.tagger.inventory
        self._all_words = not inventory.custom and len(inventory.entry) == np.count_nonzero(self._sizes > 1)

    def _unambiguous(self, reading: Reading, taken: Occurrences) -> tuple[Places, pa.Table]:
        text, entries = reading.analysis.text, np.unique(reading.analysis.units.value)
        own = from_wordnet(self.wordnet, entries[self._sizes[entries] == 1])
        found = find_occurrences(reading.analysis, own)
        places = Places(text, found := found[~np.isin(found.start, taken.start)])  # a seed may stand there
        certain = Decisions.of(found.group, np.ones(len(found)), np.zeros(len(found), np.int16))
        tagger, senses = self.tagger, own.member[found.group]
        add_doubt(
            certain,
            reading,
            found,
            own.sizes,
            tagger.lexicon.entries.kind[own.entry[found.group]],
            lambda rows: sense_vectors(
                self.wordnet, tagger.lexicon, tagger.statistics.vectors, senses[rows], linked=False
            ),
        )
        return places, label_table(places, certain, own, self.tagger.origins, self.model.round)

    def tag(self, texts: Sequence[str], floor: float = 0.0, explained: bool = False) -> list[list[dict[str, Any]]]:
        """The rows of `tag` for each text, in order. A model of every ambiguous word labels the other words too."""
        tagger = self.tagger
        parts = [
            (at, part)
            for at, text in enumerate(texts)
            for part in windows(Document(text.encode(errors="replace").decode()))
        ]
        reading = tagger.read(prepare([part for _, part in parts], tagger.language))
        places = Places(reading.analysis.text, found := tagger.find(reading))
        advice = tagger.advise(reading, found)
        for failure in advice.failures(tagger.rules):
            self._warn(failure)
        decisions = tagger.decide(reading, found, advice)
        rows = _rows(label_table(places, decisions, tagger.inventory, tagger.origins, self.model.round, (), floor))
        if explained:
            for row, why, reason in zip(
                rows, explain(tagger, reading, found, advice), decisions.abstention.tolist(), strict=True
            ):
                row["explanation"] = dataclasses.asdict(why) | {"abstention": _ABSTENTIONS[reason]}
        placed = list(zip(places.document.tolist(), rows, strict=True))
        if self._all_words:
            places, table = self._unambiguous(reading, found)
            others = [row | {"explanation": None} if explained else row for row in _rows(table)]
            placed += zip(places.document.tolist(), others, strict=True)
        by_text: list[list[dict[str, Any]]] = [[] for _ in texts]
        for document, row in sorted(placed, key=lambda pair: (pair[0], pair[1]["doc_start"])):
            by_text[parts[document][0]].append(row)
        return by_text


def tag_text(model: Model, text: str, min_confidence: float = 0.0, explained: bool = False) -> list[dict[str, Any]]:
    reporter = terminal.TerminalReporter()
    if warning := language_warning([text], expected_code(model.language_name)):
        reporter.warn(warning)
    return TextTagger(model, reporter).tag([text], min_confidence, explained)[0]


def classify_text(model: Model, text: str, min_confidence: float) -> list[dict[str, Any]]:
    """The row of `tag` for a whole text; or for each of its sentences, if those are the run's unit."""
    labeller = load_labeller(dataclasses.replace(model, corpus_documents="line"))
    parts = list(windows(Document(text.encode(errors="replace").decode())))
    rows = labeller.label(prepare(parts, labeller.language), (), min_confidence).table.to_pylist()
    return [row | {"confidence": round(row["confidence"], 4)} for row in rows]


def show_classes(rows: list[dict[str, Any]]) -> None:
    cells = ([row["label"] or "?", f"{row['confidence']:.2f}", row["text"]] for row in rows)
    terminal.show_table(["label", "confidence", "text"], cells)


def _show_explanation(row: dict[str, Any]) -> None:
    why, word = row["explanation"], row["text"][row["start"] : row["end"]]
    terminal.show()
    if why["abstention"]:
        terminal.show(terminal.safe(f"{word}: no sense is given, because {why['abstention']}"))
    elif why["rival"] is None:
        terminal.show(
            terminal.safe(f"{word}: {why['sense']} is {'a seed' if row['origin'] == 'seed' else 'its only sense'}")
        )
    else:
        terminal.show(terminal.safe(f"{word}: {why['sense']} leads {why['rival']} by {why['lead']:.2f} in log odds"))
        reasons = why["reasons"]
        shown = [
            each for rank, each in enumerate(reasons) if rank < _REASONS_SHOWN or each["kind"] in ("rule", "prior")
        ]
        for each in shown:
            terminal.show(terminal.safe(f"  {each['log_odds']:+6.2f}  {each['kind']} {each['name']}".rstrip()))
        if rest := [each["log_odds"] for each in reasons if each not in shown]:
            terminal.show(f"  {sum(rest):+6.2f}  {len(rest)} more")


def show_tags(model: Model, rows: list[dict[str, Any]]) -> None:
    if not rows:
        terminal.TerminalReporter(verbose=True).say("The text has no word that this model labels.")
        return
    wordnet, inventory = model.load_wordnet(), model.load_inventory()

    def defined(row: dict[str, Any]) -> str:
        if row["sense"] is None:
            return ""
        if not inventory.custom:
            return str(wordnet.definition[wordnet.synset[wordnet.find_sense(row["sense"])]])
        sense = find_sense(inventory, wordnet, inventory.groups(row["lemma"], POS.index(row["pos"]))[0], row["sense"])
        return "" if sense is None else meaning(inventory, wordnet, sense)

    cells = (
        [row["text"][row["start"] : row["end"]], row["sense"] or "?", f"{row['confidence']:.2f}", defined(row)]
        for row in rows
    )
    terminal.show_table(["word", "sense", "confidence", "meaning"], cells)
    for row in rows:
        if row.get("explanation"):
            _show_explanation(row)
