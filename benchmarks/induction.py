"""Sense induction, with the number of senses not given."""

import json
from collections import Counter, defaultdict
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.sets import MASKED_MODEL, read_records
from sensegrow.bootstrap.evaluation.metrics import ClusterScores, compare_clusterings


def _coarse(bench: Bench, name: str, least: float | None, *options: object) -> None:
    gold = bench.data / "coarse/corpus-gold.jsonl"
    words = ",".join(sorted({each["lemma"] for each in read_records(gold)}))
    run = bench.costed(
        name, "induce", gold.with_name("corpus.jsonl"), bench.data / "wikipedia", "--words", words, *options
    )
    for file, bound in (("corpus-gold.jsonl", least), ("test.jsonl", None)):
        scores = evaluate(gold.with_name(file), "--run", run)["clustering"]["system"]
        bench.figure(f"{name}: adjusted Rand index on {file}", 100 * scores["adjusted_rand_index"], bound)


def coarse(bench: Bench) -> None:
    _coarse(bench, "induced", 54)


def coarse_by_substitutes(bench: Bench) -> None:
    _coarse(bench, "induced-substitutes", 60, *MASKED_MODEL)


def _geometric_mean(scores: list[ClusterScores]) -> float:
    return 100 * sqrt(fmean(each.v_measure for each in scores) * fmean(each.paired_f_score for each in scores))


def _tf_idf(records: list[dict[str, Any]]) -> ClusterScores:
    vectors = TfidfVectorizer().fit_transform([each["text"] for each in records])
    return compare_clusterings([each["sense"] for each in records], KMeans(4, random_state=0).fit_predict(vectors))


def _semeval(bench: Bench, name: str, least: float, *options: object) -> None:
    gold, words = bench.data / "induction/semeval2013.jsonl", defaultdict(list)
    for record in read_records(gold):
        words[f"{record['lemma']}.{record['pos']}"].append(record)
    scores = evaluate(gold, "--run", bench.costed(name, "induce", "--examples", gold, *options))["clustering"]
    ours = {word: ClusterScores(**each) for word, each in scores["by_word"].items()}
    baseline, random = (
        {word: _tf_idf(own) for word, own in words.items()},
        _geometric_mean([ClusterScores(**scores["random"])]),
    )
    bench.figure("SemEval-2013, four clusters at random", random)
    for part, chosen in (("all lemmas", list(words)), ("m to z, not tuned on", [each for each in words if each > "m"])):
        bench.figure(f"{part}: TF-IDF with KMeans(4)", _geometric_mean([baseline[each] for each in chosen]))
        bench.figure(
            f"    {name}",
            _geometric_mean([ours[each] for each in chosen]),
            least if len(chosen) == len(words) else None,
        )


def semeval(bench: Bench) -> None:
    _semeval(bench, "semeval", 25)


def semeval_by_substitutes(bench: Bench) -> None:
    _semeval(bench, "semeval-substitutes", 38, *MASKED_MODEL)


def _whole(bench: Bench, name: str, records: list[dict[str, Any]]) -> list[bool]:
    """For each word, whether it comes back as one sense."""
    (path := Path(bench.work, f"{name}.jsonl")).write_text("".join(json.dumps(each) + "\n" for each in records))
    sensegrow("induce", path, "--words", ",".join({each["lemma"]: 0 for each in records}), "--out", bench.work / name)
    rows = pd.read_parquet(bench.work / name / "labels").merge(
        pd.DataFrame(records), left_on=["doc_id", "lemma"], right_on=["id", "lemma"]
    )
    return (rows.groupby("lemma").sense_x.nunique() == 1).tolist()


def one_sense(bench: Bench) -> None:
    records = read_records(bench.data / "coarse/corpus-gold.jsonl")
    ranked = defaultdict(list)
    for (lemma, sense), _ in Counter((each["lemma"], each["sense"]) for each in records).most_common():
        ranked[lemma].append(sense)
    for rank, name in enumerate(("commonest", "second")):
        whole = _whole(bench, name, [each for each in records if each["sense"] == ranked[each["lemma"]][rank]])
        bench.figure(
            f"words cut to their {name} sense that come back as one, of {len(whole)}", sum(whole), least=len(whole) / 2
        )


if __name__ == "__main__":
    parts = coarse, coarse_by_substitutes, semeval, semeval_by_substitutes, one_sense
    main({each.__name__: each for each in parts}, __doc__)
