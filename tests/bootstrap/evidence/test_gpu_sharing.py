"""What a GPU's path does, with a table of vectors in the place of a network."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pytest

from sensegrow.bootstrap.core.errors import SensegrowError
from sensegrow.bootstrap.evidence.encoder import gpu_server
from sensegrow.bootstrap.evidence.encoder.gpu_server import open_runtime, sharing_gpu
from sensegrow.bootstrap.evidence.encoder.pooling import PADDING, POOLINGS, CpuRuntime, WindowBatch
from sensegrow.bootstrap.evidence.encoder.runtimes import EncoderFiles

VECTORS = np.random.default_rng(0).normal(size=(10, 4)).astype(np.float32)
FILES = EncoderFiles(np.zeros(1, np.uint8), pa.array(["{}"]), config="{}")
IDS = np.array([[1, 2, 3, 4, 5], [6, 7, 8, PADDING, PADDING]])
SPANS = np.array([[[1, 2], [2, 4]], [[2, 3], [PADDING, PADDING]]])


class Lookup(CpuRuntime):
    precision = "table"

    def states(self, ids):
        return VECTORS[ids]


@pytest.mark.parametrize("pooling", POOLINGS)
def test_pooling_leaves_out_the_padding(pooling):
    pooled = Lookup().pooled(WindowBatch(IDS, SPANS, pooling))
    states = VECTORS[[6, 7, 8]]
    plain = {"mean": states.mean(0), "cls": states[0], "lasttoken": states[-1], "max": states.max(0)}
    assert pooled.windows[1] == pytest.approx(3 * plain[pooling], abs=1e-5)
    assert pooled.spans == pytest.approx(np.array([VECTORS[2], VECTORS[3] + VECTORS[4], VECTORS[8]]), abs=1e-5)
    assert pooled.around[2] == pytest.approx(0.64 * VECTORS[6] + 0.8 * VECTORS[7], abs=1e-5)


def test_many_workers_share_one_loaded_encoder():
    load = Mock(return_value=Lookup())
    batches = [WindowBatch(np.roll(IDS[:1], shift), SPANS[:1], "cls") for shift in range(8)]
    with sharing_gpu(load), ThreadPoolExecutor(4) as workers:
        answers = list(workers.map(lambda batch: open_runtime(FILES, "auto").pooled(batch), batches))
    assert load.call_count == 1
    for batch, answer in zip(batches, answers, strict=True):
        assert np.array_equal(answer.spans, Lookup().pooled(batch).spans)


def test_a_failure_on_the_gpu_reaches_the_worker():
    with sharing_gpu(lambda files: Lookup()), pytest.raises(SensegrowError, match="--device cpu"):
        open_runtime(FILES, "auto").pooled(WindowBatch(IDS + 100, SPANS, "mean"))


@pytest.mark.parametrize(
    ("load", "device"),
    [(Mock(return_value=None), "auto"), (Mock(side_effect=MemoryError), "auto"), (Mock(return_value=Lookup()), "cpu")],
)
def test_a_worker_runs_the_encoder_itself_where_the_driver_does_not(monkeypatch, load, device):
    monkeypatch.setattr(gpu_server, "load_runtime", lambda files, device: "its own")
    with sharing_gpu(load):
        assert open_runtime(FILES, device) == "its own"
    assert open_runtime(FILES, "auto") == "its own"
