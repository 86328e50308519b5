"""F1 on all-words gold given as running text: the tagger finds the words, their lemmas and their parts of speech."""

import dataclasses
from collections import Counter
from pathlib import Path

import sensegrow
from benchmarks.harness import Bench
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.inventory.instances import Gold, Instance


def _outcome(instance: Instance, label: sensegrow.Label | None) -> str:
    if label is None:
        return "no label starts there"
    if label.sense is None:
        return "an abstention"
    if label.sense in instance.senses:
        return "right"
    if label.lemma != instance.lemma:
        return "another lemma"
    return "another part of speech" if POS.index(label.pos) != instance.pos else "another sense"


def as_written(gold: Gold, spaced: bool) -> Gold:
    """XL-WSD's text without the underscores that join its expressions, and for Chinese without spaces."""

    def moved(each: Instance) -> Instance:
        start, end = (at - gold.documents[each.document].count(" ", 0, at) for at in (each.start, each.end))
        return dataclasses.replace(each, start=start, end=end)

    if spaced:
        return Gold([each.replace("_", " ") for each in gold.documents], gold.doc_ids, gold.instances)
    return Gold([each.replace(" ", "") for each in gold.documents], gold.doc_ids, [*map(moved, gold.instances)])


def running_f1(bench: Bench, name: str, gold: Gold, run: Path, least: float | None = None) -> float:
    """A gold place is answered by the label that starts there, if it has a sense."""
    labels = [{each.start: each for each in own} for own in sensegrow.load(run).tag(gold.documents)]
    found = [labels[each.document].get(each.start) for each in gold.instances]
    outcomes = Counter(map(_outcome, gold.instances, found))
    answered = sum(each is not None and each.sense is not None for each in found)
    bench.figure(f"{name} as running text, F1", f1 := 200 * outcomes["right"] / (answered + len(found)), least)
    rows = [(instance, label) for instance, label in zip(gold.instances, found, strict=True) if label is not None]
    alike = sum((label.lemma, POS.index(label.pos)) == instance.word for instance, label in rows)
    bench.figure(
        "    rows at a gold token with its lemma and part of speech", 100 * alike / len(rows), 92 if least else None
    )
    for outcome, count in outcomes.most_common():
        bench.figure(f"    {outcome}", count)
    return f1
