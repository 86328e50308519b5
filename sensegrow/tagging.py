"""Tag one text in this process, without Beam."""

import dataclasses
from typing import Any

import numpy as np

from bootstrap.abstention import abstain, sense_kinds
from bootstrap.corpus.documents import Document, windows
from bootstrap.decisions import Abstention, Decisions
from bootstrap.explanation import explain
from bootstrap.inventory.inventory import from_wordnet
from bootstrap.inventory.occurrences import find_occurrences
from bootstrap.inventory.senses import find_sense, meaning
from bootstrap.machine import cores
from bootstrap.model import Model
from bootstrap.storage.labels import Places, label_table
from bootstrap.text.prepared import prepare
from bootstrap.wordnet.database import POS
from rules import load_tagger
from sensegrow import terminal

_ABSTENTIONS = {Abstention.NONE: None, Abstention.NAME: "it is written as a name", Abstention.NO_FIT: "no sense fits"}
_REASONS_SHOWN = 8


def tag_text(model: Model, text: str, min_confidence: float = 0.0, explained: bool = False) -> list[dict[str, Any]]:
    """The rows of `tag`, in text order. A model of every ambiguous word labels the unambiguous ones too."""
    tagger, wordnet = load_tagger(model, cores()), model.load_wordnet()
    prepared = prepare(list(windows(Document(text.encode(errors="replace").decode()))))
    reading = tagger.read(prepared)
    found = tagger.find(reading)
    advice = tagger.advise(reading, found)
    for failure in advice.failures(tagger.rules):
        terminal.TerminalReporter().warn(failure)
    decisions = tagger.decide(reading, found, advice)
    rows = label_table(
        Places(prepared, found), decisions, tagger.inventory, tagger.origins, model.round, (), min_confidence
    ).to_pylist()
    if explained:
        for row, why, reason in zip(
            rows, explain(tagger, reading, found, advice), decisions.abstention.tolist(), strict=True
        ):
            row["explanation"] = dataclasses.asdict(why) | {"abstention": _ABSTENTIONS[reason]}
    sizes = np.diff(wordnet.sense_offsets)
    if not tagger.inventory.custom and len(tagger.inventory.entry) == np.count_nonzero(sizes > 1):
        entries = np.unique(reading.analysis.units.value)
        plain = from_wordnet(wordnet, entries[sizes[entries] == 1])
        taken, found = found.start, find_occurrences(reading.analysis, plain)
        found = found[~np.isin(found.start, taken)]  # a seed may stand there
        certain = Decisions.of(found.group, np.ones(len(found)), np.zeros(len(found), np.int16))
        kinds = sense_kinds(wordnet, plain.member[found.group])
        certain.abstention[:] = abstain(found.written(prepared), kinds, lambda rows: np.full(len(rows), np.inf))
        others = label_table(Places(prepared, found), certain, plain, tagger.origins, model.round).to_pylist()
        rows += [row | {"explanation": None} for row in others] if explained else others
    return sorted(rows, key=lambda row: row["doc_start"])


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
