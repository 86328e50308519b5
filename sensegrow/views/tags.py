"""Label the text of `tag --text`, and print its rows and their explanations."""

import dataclasses
from typing import Any

from sensegrow import terminal
from sensegrow.api.text_tagger import TextTagger
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.corpus.documents import Document, encodable, windows
from sensegrow.bootstrap.corpus.languages import language_warning
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORDNET
from sensegrow.bootstrap.inventory.senses import find_sense, sense_definition
from sensegrow.bootstrap.tagging.decisions import ABSTENTIONS
from sensegrow.bootstrap.tagging.explanation import explain
from sensegrow.bootstrap.tagging.labels import decode_dictionaries, label_table
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.languages import expected_code
from sensegrow.bootstrap.text.prepared import prepare
from sensegrow.rules.serving import load_labeller

_REASONS_SHOWN = 8
_WITH_NO_RIVAL = {"seed": "a seed", "review": "a decision from review"}


def tag_text(model: Model, text: str, min_confidence: float = 0.0, explained: bool = False) -> list[dict[str, Any]]:
    """Return a row for each labelled word of a text, in order. With `explained`, each has an "explanation"."""
    reporter = terminal.TerminalReporter()
    warning = language_warning([text], expected_code(model.language_name))
    if warning:
        reporter.warn(warning)
    text_tagger = TextTagger(model, reporter)
    rows = []
    reading = text_tagger.read([text])[0]
    tagger = text_tagger.tagger
    for decided in text_tagger.decide_all(reading):
        table = label_table(
            decided.places, decided.decisions, decided.inventory, tagger.origins, model.round, (), min_confidence
        )
        new_rows = decode_dictionaries(table).to_pylist()
        if explained:
            new_rows = [row | {"explanation": None} for row in new_rows]
        if explained and decided.advice:
            explanations = explain(tagger, reading, decided.places.occurrences, decided.advice)
            for row, why, reason in zip(new_rows, explanations, decided.decisions.abstention.tolist(), strict=True):
                row["explanation"] = dataclasses.asdict(why) | {"abstention": ABSTENTIONS[reason]}
        rows += new_rows
    return sorted(rows, key=lambda row: row["doc_start"])


def classify_text(model: Model, text: str, min_confidence: float) -> list[dict[str, Any]]:
    """Return the row with a text's class, or a row for each sentence if the run labels sentences."""
    labeller = load_labeller(dataclasses.replace(model, corpus_documents="auto"))
    parts = list(windows(Document(encodable(text))))
    rows = labeller.label(prepare(parts, labeller.language), (), min_confidence).table.to_pylist()
    return [row | {"confidence": round(row["confidence"], 4)} for row in rows]


def show_explanation(row: dict[str, Any]) -> None:
    """Print the reasons for a row of `tag --text --explain`."""
    why = row["explanation"]
    word = row["text"][row["start"] : row["end"]]
    terminal.show()
    if why["abstention"]:
        terminal.show_line(f"{word}: no sense is given, because {why['abstention']}")
    elif why["rival"] is None:
        terminal.show_line(f"{word}: {why['sense']} is {_WITH_NO_RIVAL.get(row['origin'], 'its only sense')}")
    else:
        terminal.show_line(f"{word}: {why['sense']} leads {why['rival']} by {why['lead']:.2f} in log odds")
        reasons = why["reasons"]
        shown = [
            reason
            for rank, reason in enumerate(reasons)
            if rank < _REASONS_SHOWN or reason["kind"] in ("rule", "prior")
        ]
        for reason in shown:
            terminal.show_line(f"  {reason['log_odds']:+6.2f}  {reason['kind']} {reason['name']}".rstrip())
        rest = [reason["log_odds"] for reason in reasons if reason not in shown]
        if rest:
            terminal.show(f"  {sum(rest):+6.2f}  {len(rest)} more")


def show_tags(model: Model, rows: list[dict[str, Any]]) -> None:
    """Print labelled words with their senses' definitions, and then any explanations."""
    if not rows:
        terminal.TerminalReporter(verbose=True).say("The text has no word that this model labels.")
        return
    wordnet = model.load(WORDNET)
    inventory = model.load(INVENTORY)

    def definition(row: dict[str, Any]) -> str:
        if row["sense"] is None:
            return ""
        if not inventory.custom:
            return str(wordnet.definition[wordnet.synset[wordnet.find_sense(row["sense"])]])
        sense = find_sense(inventory, wordnet, inventory.groups(row["lemma"], POS.index(row["pos"]))[0], row["sense"])
        return "" if sense is None else sense_definition(inventory, wordnet, sense)

    cells = (
        [row["text"][row["start"] : row["end"]], row["sense"] or "?", f"{row['confidence']:.2f}", definition(row)]
        for row in rows
    )
    terminal.show_table(["word", "sense", "confidence", "meaning"], cells)
    for row in rows:
        if row.get("explanation"):
            show_explanation(row)
