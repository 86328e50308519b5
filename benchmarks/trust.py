"""Whether the labels can be trusted: calibration, `other`, coverage, and models trained on them alone."""

import csv
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB

from benchmarks.harness import Bench, evaluate, main
from benchmarks.sets import all_gold, grow_all_words, grow_coarse, read_records
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORDNET
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model


def calibration(bench: Bench) -> None:
    rated = evaluate(*all_gold(bench), "--run", grow_all_words(bench))["reliability"]
    confident = rated["confident"]
    bench.figure(
        "ALL's ambiguous instances with confidence >= 0.9, %", 100 * confident["instances"] / rated["instances"], 15
    )
    bench.figure("    of them right, %", 100 * confident["accuracy"], 90)
    bench.figure("expected calibration error, ALL's ambiguous instances", rated["calibration_error"], most=0.06)
    bench.figure("answers on ALL with confidence >= 0.8 that are not the first sense", rated["not_first"]["instances"])
    bench.figure("    of them right, %", 100 * rated["not_first"]["accuracy"])
    rated = evaluate(bench.data / "coarse/test.jsonl", "--run", grow_coarse(bench))["reliability"]
    bench.figure("expected calibration error, coarse", rated["calibration_error"], most=0.06)


def other(bench: Bench) -> None:
    folder, path, predictions = bench.data / "coarse", bench.work / "commonest.csv", bench.work / "other.jsonl"
    senses = defaultdict(list)
    for record in read_records(folder / "corpus-gold.jsonl"):
        senses[record["lemma"]].append(record["sense"])
    commonest = {word: max(set(senses[word]), key=senses[word].count) for word in ("apple", "java", "bass")}
    header, *rows = (folder / "inventory.csv").read_text().splitlines()
    listed = [line for line, cells in zip(rows, csv.reader(rows), strict=True) if commonest.get(cells[0]) == cells[2]]
    path.write_text("\n".join([header, *listed]))
    test = [record for record in read_records(folder / "test.jsonl") if record["lemma"] in commonest]
    (gold := bench.work / "commonest.jsonl").write_text("".join(json.dumps(record) + "\n" for record in test))
    evaluate(gold, "--run", grow_coarse(bench, "other", inventory=path), "--predictions", predictions)
    given, ours, always = {row["id"]: row["sense"] for row in read_records(predictions)}, [], []
    for word, sense in commonest.items():
        truth, said = zip(
            *((each["sense"] == sense, given[each["id"]] == sense) for each in test if each["lemma"] == word),
            strict=True,
        )
        ours.append(100 * f1_score(truth, said))
        always.append(100 * f1_score(truth, [True] * len(truth)))
        bench.figure(f"F1 of {sense} against other", ours[-1])
    bench.figure("    mean", fmean(ours), fmean(always))


def coverage(bench: Bench) -> None:
    figures, inventory = open_run(str(grow_all_words(bench))).rounds[-1].figures, dictionary_model().load(INVENTORY)
    bench.figure("senses of ambiguous words with ten or more rows", figures.senses_with_ten_rows)
    bench.figure(
        "    with a count of ten or more in WordNet",
        int((dictionary_model().load(WORDNET).count[inventory.member] >= 10).sum()),
    )
    bench.figure("rows", figures.rows)
    bench.figure("    not of the first sense", figures.not_first_sense)


def _naive_bayes(rows: pa.Table, texts: Sequence[str]) -> list[str]:
    """scikit-learn's, with its defaults, on the counts of the sentence's words."""
    counter = CountVectorizer()
    model = MultinomialNB().fit(counter.fit_transform(rows["text"].to_pylist()), rows["sense"].to_pylist())
    return model.predict(counter.transform(texts)).tolist()


def _labels(run: Path) -> dict[tuple[str, str], pa.Table]:
    rows = pq.read_table(run / "labels", columns=["lemma", "pos", "text", "sense"]).sort_by(
        [("lemma", "ascending"), ("pos", "ascending")]
    )
    words = rows.group_by(["lemma", "pos"], use_threads=False).aggregate([("sense", "count")]).to_pylist()
    words.sort(key=lambda each: (each["lemma"].encode(), each["pos"]))
    starts = np.cumsum([0, *(each["sense_count"] for each in words)])
    return {
        (each["lemma"], each["pos"]): rows.slice(start, each["sense_count"])
        for each, start in zip(words, starts, strict=False)
    }


def downstream(bench: Bench) -> None:
    xml, _, keys = all_gold(bench)
    gold = read_gold(str(xml), str(keys))
    wordnet = dictionary_model().load(WORDNET)
    labels = _labels(grow_all_words(bench))
    by_word = defaultdict(list)
    for each in gold.instances:
        text = gold.documents[each.document]
        sentence = text[: each.start].rpartition("\n")[2] + text[each.start :].partition("\n")[0]
        by_word[each.lemma or "", POS[each.pos or 0]].append((sentence, each.senses))
    right = []
    for (lemma, pos), instances in by_word.items():
        texts, truths = zip(*instances, strict=True)
        (entry,) = (each for each in wordnet.entries(lemma) if POS[wordnet.pos[each]] == pos)
        first = str(wordnet.key[wordnet.senses(entry)[0]])
        said = _naive_bayes(labels[lemma, pos], texts) if (lemma, pos) in labels else [first] * len(texts)
        right += [sense in truth for sense, truth in zip(said, truths, strict=True)]
    bench.figure("ALL F1 of MultinomialNB trained on labels/ alone", 100 * fmean(right), 65.21)
    test, accuracies = read_records(bench.data / "coarse/test.jsonl"), []
    for (lemma, _), rows in _labels(grow_coarse(bench)).items():
        own = [record for record in test if record["lemma"] == lemma]
        said = _naive_bayes(rows, [record["text"] for record in own])
        accuracies.append(fmean(sense == record["sense"] for sense, record in zip(said, own, strict=True)))
    bench.figure("coarse accuracy of MultinomialNB trained on labels/ alone", 100 * fmean(accuracies), 84)


if __name__ == "__main__":
    main({each.__name__: each for each in (calibration, other, coverage, downstream)}, __doc__)
