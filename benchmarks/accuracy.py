"""Accuracy on the all-words set ALL and on the coarse set."""

import json
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow.parquet as pq

from benchmarks.harness import Bench, evaluate, main, sensegrow
from bootstrap.cache import seed_model
from bootstrap.evaluation.gold import read_gold, read_keys
from bootstrap.model import Model
from bootstrap.storage.run import open_run
from bootstrap.text.prepared import prepare_texts

_UNTUNED = ("senseval2", "senseval3", "semeval2013")


def _all(bench: Bench) -> tuple[Path, str, Path]:
    return bench.data / "all-words/ALL.data.xml", "--keys", bench.data / "all-words/ALL.gold.key.txt"


def _all_words_f1(bench: Bench, name: str, *options: object, least: float | None = None) -> float:
    predictions = bench.work / "predictions.jsonl"
    f1 = 100 * evaluate(*_all(bench), *options, "--predictions", predictions)["f1"]
    bench.figure(f"ALL F1, {name}", f1, least)
    gold, rows = read_keys(str(_all(bench)[2])), [json.loads(line) for line in predictions.read_text().splitlines()]
    for parts in [*([part] for part in _UNTUNED), _UNTUNED]:
        right = [row["sense"] in gold[row["id"]] for row in rows if row["id"].startswith(tuple(parts))]
        bench.figure(f"    {' + '.join(parts)}", 100 * fmean(right))
    return f1


def scorer(bench: Bench) -> None:
    for system, published in (("syntagrank", 71.7), ("bem", 79.0)):
        f1 = evaluate(*_all(bench), "--answers", bench.data / f"all-words/{system}-predictions.key.txt")["f1"]
        bench.figure(f"ALL F1, the answers of {system}", round(100 * f1, 1), published, published)
    for baseline in ("first-sense", "lesk"):
        _all_words_f1(bench, baseline, "--baseline", baseline)


def _part_of_speech(bench: Bench, name: str, model: Model) -> None:
    """The tagger sees the bare tokens. An instance that it gives no part of speech is wrong."""
    xml, _, keys = _all(bench)
    gold = read_gold(str(xml), str(keys))
    single = [
        each
        for each in gold.instances
        if not re.search("[ _-]", f"{each.lemma}{gold.documents[each.document][each.start : each.end]}")
    ]
    text = prepare_texts(gold.documents)
    token, _ = text.token_spans(*np.array([(each.document, each.start, each.end) for each in single]).T)
    right = model.load_tagger().read(text).analysis.reading[token] == [each.pos for each in single]
    bench.figure(f"part of speech, {len(single):,} single words of ALL, {name}", 100 * right.mean(), 95)


def all_words(bench: Bench) -> None:
    _all_words_f1(bench, "WordNet alone")
    _part_of_speech(bench, "WordNet alone", seed_model())
    sensegrow("grow", bench.data / "wikipedia", "--out", run := bench.work / "all-words")
    seed = _all_words_f1(bench, "round 0", "--run", run, "--round", 0, least=70)
    _all_words_f1(bench, "last round", "--run", run, least=seed)
    _part_of_speech(bench, "with Wikipedia", open_run(str(run)).model())


def no_counts(bench: Bench) -> None:
    sensegrow("grow", bench.data / "wikipedia", "--prior", "uniform", "--out", run := bench.work / "no-counts")
    _all_words_f1(bench, "no sense counts, round 0", "--run", run, "--round", 0)
    _all_words_f1(bench, "no sense counts, last round", "--run", run)


def loglinear(bench: Bench) -> None:
    sensegrow("grow", bench.data / "wikipedia", "--model", "loglinear", "--out", run := bench.work / "loglinear")
    _all_words_f1(bench, "log-linear, last round", "--run", run)


def _judge_labels(bench: Bench, run: Path) -> None:
    records = map(json.loads, (bench.data / "coarse/corpus-gold.jsonl").read_text().splitlines())
    gold = {(record["id"], record["start"], record["lemma"]): record["sense"] for record in records}
    judged, right = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for row in pq.read_table(run / "labels").to_pylist():
        if truth := gold.get((row["doc_id"], row["doc_start"], row["lemma"])):
            judged[row["lemma"], row["sense"]] += 1
            right[row["lemma"], row["sense"]] += truth == row["sense"]
    bench.figure("    rows of labels/ that the gold can judge", judged.total(), 2000)
    bench.figure("    of them right, %", 100 * right.total() / judged.total(), 93)
    bench.figure("    precision averaged over senses, %", 100 * fmean(right[sense] / judged[sense] for sense in judged))
    bench.figure("    senses, of 25, with five or more right rows", sum(count >= 5 for count in right.values()), 21)


def coarse(bench: Bench) -> None:
    folder = bench.data / "coarse"
    for name, more, least in (("with Wikipedia", [bench.data / "wikipedia"], 89), ("alone", [], 82)):
        run = bench.work / f"coarse {name}"
        sensegrow("grow", folder / "corpus.jsonl", *more, "--inventory", folder / "inventory.csv", "--out", run)
        seed, last = (
            100 * evaluate(folder / "test.jsonl", "--run", run, *round)["mean_accuracy_per_word"]
            for round in (["--round", 0], [])
        )
        bench.figure(f"coarse corpus {name}, mean accuracy per word, round 0", seed)
        bench.figure(f"coarse corpus {name}, mean accuracy per word, last round", last, least)
        if more:
            bench.figure("    gain over round 0", last - seed, 0.01)
            _judge_labels(bench, run)


if __name__ == "__main__":
    main({each.__name__: each for each in (scorer, all_words, no_counts, loglinear, coarse)}, __doc__)
