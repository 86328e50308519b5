"""What each interface adds to the time of labelling: one call for a sentence, the spaCy component, and an audit."""

import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import sensegrow as api
from benchmarks.harness import Bench
from benchmarks.sets import grow_all_words, read_records
from benchmarks.term_sets import TERM_SETS
from benchmarks.terms import grow_terms

_SENTENCES = 4000
_SINGLE_CALLS = 200


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _through_python(bench: Bench, name: str, folder: Path, sentences: list[str]) -> None:
    import spacy

    run = api.load(folder)
    nlp = spacy.blank("en")
    list(nlp.pipe(sentences))
    tokenising = _seconds(lambda: list(nlp.pipe(sentences)))
    nlp.add_pipe("sensegrow", config={"run": str(folder)})
    run.tag(sentences)
    list(nlp.pipe(sentences[:_SINGLE_CALLS]))
    batched = _seconds(partial(run.tag, sentences))
    singly = _seconds(lambda: list(map(run.tag, sentences[:_SINGLE_CALLS])))
    in_spacy = _seconds(lambda: list(nlp.pipe(sentences)))
    bench.figure(f"{name}: Run.tag of many sentences, ms each", 1000 * batched / len(sentences))
    bench.figure("    a call for each, ms", 1000 * singly / _SINGLE_CALLS)
    bench.figure("    the spaCy component, of the time of tokenising and Run.tag", in_spacy / (tokenising + batched))


def python_and_spacy(bench: Bench) -> None:
    """The sentences are of medical abstracts that neither run was grown on."""
    records = read_records(bench.data / "terms/diseases/corpus.jsonl")
    sentences = [sentence for record in records for sentence in re.split(r"(?<=\.) ", record["text"])][:_SENTENCES]
    _through_python(bench, "all words", grow_all_words(bench), sentences)
    _through_python(bench, "HPO", grow_terms(bench, TERM_SETS[0], "untaught"), sentences)


def _first_choices(questions: Sequence[api.Question]) -> list[str]:
    return [next(iter(question.senses)) for question in questions]


def audit(bench: Bench) -> None:
    """An audit labels the whole corpus and samples it. Its teacher here answers at once."""
    terms = TERM_SETS[2]
    folder = grow_terms(bench, terms, "audited")
    texts = [record["text"] for record in read_records(terms.folder(bench.data) / "corpus.jsonl")]
    api.load(folder).tag(texts[:1])
    tagging = _seconds(lambda: api.load(folder).tag(texts))
    auditing = _seconds(partial(api.audit, folder, teacher=_first_choices, quiet=True))
    bench.figure(f"audit of 200 answers on {terms.name}: seconds", auditing)
    bench.figure("    of the time of Run.tag on the corpus", auditing / tagging)
