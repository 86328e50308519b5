"""Accuracy on the all-words set ALL and on the coarse set."""

import json
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow.parquet as pq

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.running_text import running_f1
from benchmarks.sets import all_f1, all_gold, coarse_accuracy, grow_all_words, grow_coarse, read_records
from sensegrow.bootstrap.inventory.gold import read_gold, read_keys
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.prepared import prepare_texts

_UNTUNED = ("senseval2", "senseval3", "semeval2013")


def all_words_f1(
    bench: Bench,
    name: str,
    *options: object,
    least: float | None = None,
    untuned: float | None = None,
    costed: bool = False,
) -> float:
    predictions = bench.work / "predictions.jsonl"
    measured = sensegrow(
        "evaluate", *all_gold(bench), *options, "--predictions", predictions, "--json", watch_memory=costed
    )
    if costed:
        bench.cost("evaluate", measured)
    bench.figure(f"ALL F1, {name}", f1 := 100 * json.loads(measured.output)["f1"], least)
    gold, rows = read_keys(str(all_gold(bench)[2])), read_records(predictions)
    for parts in [*([part] for part in _UNTUNED), _UNTUNED]:
        right = [row["sense"] in gold[row["id"]] for row in rows if row["id"].startswith(tuple(parts))]
        bench.figure(f"    {' + '.join(parts)}", 100 * fmean(right), untuned if len(parts) > 1 else None)
    return f1


def scorer(bench: Bench) -> None:
    for system, published in (("syntagrank", 71.7), ("bem", 79.0)):
        f1 = evaluate(*all_gold(bench), "--answers", bench.data / f"all-words/{system}-predictions.key.txt")["f1"]
        bench.figure(f"ALL F1, the answers of {system}", round(100 * f1, 1), published, published)
    for baseline in ("first-sense", "lesk"):
        all_words_f1(bench, baseline, "--baseline", baseline)


def _part_of_speech(bench: Bench, name: str, model: Model) -> None:
    """The tagger sees the bare tokens. An instance that it gives no part of speech is wrong."""
    xml, _, keys = all_gold(bench)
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
    all_words_f1(bench, "WordNet alone")
    _part_of_speech(bench, "WordNet alone", dictionary_model())
    run = grow_all_words(bench)
    seed = all_words_f1(bench, "round 0", "--run", run, "--round", 0, least=70)
    bench.figure("    gain over round 0", all_words_f1(bench, "last round", "--run", run, least=72.3) - seed, 0.3)
    _part_of_speech(bench, "with Wikipedia", open_run(str(run)).model())
    running_f1(bench, "ALL", read_gold(str(all_gold(bench)[0])), run, least=68.5)


def no_counts(bench: Bench) -> None:
    run = grow_all_words(bench, "no-counts", "--prior", "uniform")
    all_words_f1(bench, "no sense counts, round 0", "--run", run, "--round", 0)
    all_words_f1(bench, "no sense counts, last round", "--run", run)


def loglinear(bench: Bench) -> None:
    run = grow_all_words(bench, "loglinear", "--model", "loglinear")
    all_words_f1(bench, "log-linear, last round", "--run", run)


def _judge_labels(bench: Bench, run: Path) -> None:
    records = read_records(bench.data / "coarse/corpus-gold.jsonl")
    gold = {(record["id"], record["start"], record["lemma"]): record["sense"] for record in records}
    judged, right, confidence = Counter[tuple[str, str]](), Counter[tuple[str, str]](), 0.0
    for row in pq.read_table(run / "labels").to_pylist():
        if truth := gold.get((row["doc_id"], row["doc_start"], row["lemma"])):
            judged[row["lemma"], row["sense"]] += 1
            confidence += row["confidence"]
            right[row["lemma"], row["sense"]] += truth == row["sense"]
    bench.figure("    rows of labels/ that the gold can judge", judged.total(), 2000)
    bench.figure("    of them right, %", 100 * right.total() / judged.total(), 96)
    bench.figure("    their mean confidence less that", 100 * (confidence - right.total()) / judged.total(), -6, 6)
    bench.figure("    precision averaged over senses, %", 100 * fmean(right[sense] / judged[sense] for sense in judged))
    bench.figure("    senses, of 25, with five or more right rows", sum(count >= 5 for count in right.values()), 21)


def coarse(bench: Bench) -> None:
    run, folder = grow_coarse(bench), bench.data / "coarse"
    bench.figure(
        "coarse, with Wikipedia, mean accuracy per word, round 0", seed := coarse_accuracy(bench, run, "--round", 0)
    )
    bench.figure("coarse, with Wikipedia, last round", coarse_accuracy(bench, run), max(92.5, seed))
    _judge_labels(bench, run)
    sensegrow(
        "grow", folder / "corpus.jsonl", "--inventory", folder / "inventory.csv", "--out", run := bench.work / "alone"
    )
    bench.figure("coarse corpus alone, round 0", coarse_accuracy(bench, run, "--round", 0))
    bench.figure("coarse corpus alone, last round", coarse_accuracy(bench, run), 82)
    for model in ("nb", "svm"):
        bench.figure(
            f"coarse, with Wikipedia, --model {model}",
            coarse_accuracy(bench, grow_coarse(bench, model, "--model", model)),
        )


def supervised(bench: Bench) -> None:
    run = grow_coarse(bench, "supervised", "--seeds", bench.data / "coarse/corpus-gold.jsonl", "--rounds", 0)
    bench.figure("coarse, all of corpus-gold.jsonl as seeds, --rounds 0", coarse_accuracy(bench, run))


def ten_rounds(bench: Bench) -> None:
    run = grow_all_words(bench, "all-words-ten", "--rounds", 10)
    three = all_f1(bench, "--run", run, "--round", 3)
    bench.figure("ALL F1, ten rounds", all_f1(bench, "--run", run), three - 1)
    run = grow_coarse(bench, "coarse-ten", "--rounds", 10)
    bench.figure("coarse, ten rounds", coarse_accuracy(bench, run), coarse_accuracy(bench, run, "--round", 3) - 1)


if __name__ == "__main__":
    parts = scorer, all_words, no_counts, loglinear, coarse, supervised, ten_rounds
    main({each.__name__: each for each in parts}, __doc__)
