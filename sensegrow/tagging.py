"""Tag one text in this process, without Beam."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from bootstrap.corpus.documents import Document, windows
from bootstrap.inventory.inventory import from_wordnet
from bootstrap.inventory.occurrences import find_occurrences
from bootstrap.model import Model
from bootstrap.storage.labels import Places, label_table
from bootstrap.tagger import Decisions
from bootstrap.text.prepared import prepare
from rules import load_tagger
from sensegrow import terminal


def tag_text(model: Model, text: str, min_confidence: float = 0.0) -> list[dict[str, Any]]:
    """The rows of `tag`, in text order. A model of every ambiguous word labels the unambiguous ones too."""
    tagger, wordnet = load_tagger(model), model.load_wordnet()
    prepared = prepare(list(windows(Document(text.encode(errors="replace").decode()))))
    reading = tagger.read(prepared)
    found = tagger.find(reading)
    decisions = tagger.decide(reading, found)
    rows = label_table(
        Places(prepared, found), decisions, tagger.inventory, tagger.origins, model.round, (), min_confidence
    ).to_pylist()
    sizes = np.diff(wordnet.sense_offsets)
    if not tagger.inventory.custom and len(tagger.inventory.entry) == np.count_nonzero(sizes > 1):
        entries = np.unique(reading.analysis.units.value)
        plain = from_wordnet(wordnet, entries[sizes[entries] == 1])
        found = find_occurrences(reading.analysis, plain)
        certain = Decisions(found.group, np.ones(len(found)), np.zeros(len(found), np.int8))
        rows += label_table(Places(prepared, found), certain, plain, tagger.origins, model.round).to_pylist()
    return sorted(rows, key=lambda row: row["doc_start"])


def show_tags(model: Model, rows: list[dict[str, Any]]) -> None:
    if not rows:
        terminal.TerminalReporter().say("The text has no word that this model labels.")
        return
    wordnet, inventory = model.load_wordnet(), model.load_inventory()

    def meaning(row: dict[str, Any]) -> str:
        if row["sense"] is None:
            return ""
        if not inventory.custom:
            return str(wordnet.definition[wordnet.synset[wordnet.find_sense(row["sense"])]])
        senses = inventory.senses(inventory.groups(row["lemma"], "nvar".index(row["pos"]))[0])
        sense = senses.start + pc.index(inventory.sense[senses], row["sense"]).as_py()
        members = inventory.member[inventory.member_offsets[sense] : inventory.member_offsets[sense + 1]]
        defined = (
            str(wordnet.definition[wordnet.synset[members[0]]]) if len(members) and row["sense"] != "other" else ""
        )
        return str(inventory.description[sense]).partition("\n")[0] or defined

    cells = (
        [row["text"][row["start"] : row["end"]], row["sense"] or "?", f"{row['confidence']:.2f}", meaning(row)]
        for row in rows
    )
    terminal.show_table(["word", "sense", "confidence", "meaning"], cells)
