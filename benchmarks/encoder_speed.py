"""The speed of tagging word senses with an encoder: against the bare runtime on a CPU, and on a GPU if there is one."""

import resource
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

import sensegrow as api
from benchmarks.harness import Bench, main, sensegrow
from benchmarks.inventories import grow_inventory
from benchmarks.sets import ENCODER, read_records
from sensegrow.api.evaluating import answer
from sensegrow.bootstrap.core.reporter import Silent
from sensegrow.bootstrap.evaluation.metrics import score
from sensegrow.bootstrap.evidence.encoder.gate import ENCODER_GATE
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES, EncoderFiles, library, wants_gpu
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.run.folder import open_run

_BATCH = 32  # texts, of like lengths
_TIMED_BATCHES = 12  # the bare runtime reads one batch in so many
_PYTHON_TEXTS = 1500
_TORCH_ENCODER = "--encoder", "sentence-transformers/all-MiniLM-L6-v2"
_SENTENCE = "She paid her wages into the bank to earn interest."
_NOISE = 1.1  # by which two timings of the same work may differ


def _bare_seconds(files: EncoderFiles, texts: Sequence[str]) -> float:
    """Estimate the processor time of ONNX Runtime alone on these texts, from evenly spaced batches by their pieces."""
    onnxruntime = library("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(files.network.tobytes(), options)
    tokenizer = Tokenizer.from_str(files.tokenizer[0].as_py())
    tokenizer.no_padding()
    tokenizer.enable_truncation(files.length)
    pieces = sorted((tokenizer.encode(text).ids for text in texts), key=len)
    batches = [pieces[first : first + _BATCH] for first in range(0, len(pieces), _BATCH)]
    timed = batches[_TIMED_BATCHES // 2 :: _TIMED_BATCHES]
    started = time.process_time()
    for batch in timed:
        ids = np.array([text + [0] * (len(batch[-1]) - len(text)) for text in batch], np.int64)
        session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": np.zeros_like(ids)})
    seconds = time.process_time() - started
    return seconds * sum(map(len, pieces)) / sum(len(text) for batch in timed for text in batch)


def _processor_seconds(*command: object) -> float:
    """Run a command that starts no workers, and return its processor time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    sensegrow(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _against_bare_runtime(bench: Bench, name: str) -> None:
    data = bench.data / name
    run = grow_inventory(bench, name, "encoder", *ENCODER)
    model = open_run(str(run)).model().for_tagging(run_code=False, encoder=True)
    files = model.load(ENCODER_FILES)
    fast = api.load(run, encoder=False)

    def with_targets(path: Path) -> list[str]:
        texts = list(dict.fromkeys(record["text"] for record in read_records(path)))
        return [text for text, labels in zip(texts, fast.tag(texts), strict=True) if labels]

    with tempfile.TemporaryDirectory(dir=bench.work) as out:
        seconds = _processor_seconds("tag", "--run", run, data / "corpus.jsonl", "--workers", 1, "--out", out)
    bare = _bare_seconds(files, with_targets(data / "corpus.jsonl"))
    bench.figure(f"tag with an encoder, the corpus of {name}: processor seconds", seconds)
    bench.figure("    times as fast as the bare runtime on every text", bare / seconds, least=2)

    texts = with_targets(data / "test.jsonl")
    texts = texts[:: max(len(texts) // _PYTHON_TEXTS, 1)]
    loaded = api.load(run)
    loaded.tag(texts[:50])  # loads the encoder
    started = time.process_time()
    loaded.tag(texts)
    seconds = time.process_time() - started
    bench.figure("    the same for Run.tag, on test texts", _bare_seconds(files, texts) / seconds, least=2)

    gold = read_gold(str(data / "test.jsonl"))
    gated, ungated = (score(answer(version, gold, Silent())) for version in (model, model.without(ENCODER_GATE)))
    assert gated.reliability is not None
    assert ungated.reliability is not None
    bench.figure("    the margin up to which the encoder reads", model.load(ENCODER_GATE).margin)
    bench.figure("    accuracy", 100 * gated.accuracy)
    bench.figure("    lost against reading every text", 100 * (ungated.accuracy - gated.accuracy), most=0.3)
    lost_per_word = ungated.mean_accuracy_per_word - gated.mean_accuracy_per_word
    bench.figure("    the same, as a mean over words", 100 * lost_per_word)
    bench.figure("    calibration error", gated.reliability.calibration_error, most=0.1)
    bench.figure("    the same when every text is read", ungated.reliability.calibration_error)


def tag_senses(bench: Bench) -> None:
    _against_bare_runtime(bench, "four-words")


def tag_other_senses(bench: Bench) -> None:
    """These take several minutes. The fast model doubts the acronyms most, so they gain least."""
    for name in ("coarse", "acronyms"):
        _against_bare_runtime(bench, name)


def gpu(bench: Bench) -> None:
    if not wants_gpu("auto"):
        print("The figures of a GPU are left out: PyTorch is not installed, or finds no GPU", flush=True)
        return
    corpus = bench.data / "wikipedia/wiki_00.gz"
    four_words = bench.data / "four-words/corpus.jsonl", "--inventory", bench.data / "four-words/inventory.csv"
    run = bench.work / "all-words-gpu"
    out = bench.work / "gpu-output"

    def seconds(*command: object) -> float:
        shutil.rmtree(out, ignore_errors=True)
        return sensegrow(*command).seconds

    sensegrow("grow", corpus, *_TORCH_ENCODER, "--out", run)
    bench.figure("tag of all words in wiki_00.gz, seconds", seconds("tag", "--run", run, corpus, "--out", out), most=30)
    commands = {
        "grow on four-words": ("grow", *four_words, *_TORCH_ENCODER, "--out", out),
        "tag of one sentence": ("tag", "--run", run, "--text", _SENTENCE),
    }
    for name, command in commands.items():
        for device in ("cpu", "auto"):  # fills the caches
            seconds(*command, "--device", device)
        ratio = seconds(*command, "--device", "auto") / seconds(*command, "--device", "cpu")
        bench.figure(f"{name}: --device auto, of the time with --device cpu", ratio, most=_NOISE)


if __name__ == "__main__":
    main({part.__name__: part for part in (tag_senses, tag_other_senses, gpu)}, __doc__)
