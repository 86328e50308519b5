"""An encoder's stored files, and the runtimes that execute them: ONNX Runtime, PyTorch and NumPy.

Each call uses one thread, so that results are reproducible.
"""

import hashlib
import importlib
import importlib.util
import json
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints
from ...core.errors import InputError
from ..model_parts import ModelPart
from .bert import BertRuntime
from .pooling import MEAN, PADDING, CpuRuntime, PooledStates, WindowBatch, pool

GPU_BATCH_PIECES = 16_384
_CPU_BATCH_PIECES = 600
# `--device auto` starts CUDA once a core would need some five seconds: word pieces times the weights that each meets.
_WORK_TO_START_GPU = 2e11
# What the exporters of Transformers and of Sentence Transformers call the token states.
_STATE_OUTPUTS = ("last_hidden_state", "token_embeddings")
_PROBE_SHAPE = (1, 7)  # texts, tokens
# Settings by which a configuration would fetch code, or want other libraries.
_IGNORED_CONFIG = ("_", "auto_map", "attn_implementation", "experts_implementation", "quantization_config")


@dataclass(frozen=True)
class EncoderFiles:
    """An encoder as a run stores it: its weights, its tokenizer, and how to feed and pool it. None of it is code."""

    network: Ints  # the bytes of an ONNX file; with a `config`, of a safetensors file
    tokenizer: pa.Array  # one string of JSON
    config: str = ""  # the architecture, as the JSON of Hugging Face's Transformers
    mask: str = ""  # the mask token, if the weights include a masked language model head
    pooling: str = MEAN  # of the word pieces' states, into one for the text
    prefix: str = ""  # the prompt that the model was trained to see before a text
    length: int = 512  # the maximum sequence length, in word pieces
    centres: Floats | None = None  # (2, dimensions) the mean text and word vectors, if the encoder is anisotropic
    output: int = 0  # which of an ONNX file's outputs holds the states of the word pieces
    for_numpy: bool = False  # whether the safetensors file is one for `BertRuntime`

    @property
    def for_torch(self) -> bool:
        """Whether PyTorch runs the encoder, which alone can use a GPU."""
        return bool(self.config) and not self.for_numpy

    @cached_property
    def fingerprint(self) -> str:
        """A cache key, equal for files that give the same vectors."""
        digest = hashlib.sha256(self.network.data)
        settings = self.tokenizer[0].as_py(), self.pooling, self.prefix, self.length, self.centres is None
        digest.update(repr((*settings, self.output) if self.output else settings).encode())
        return digest.hexdigest()[:16]


ENCODER_FILES = ModelPart("encoder", EncoderFiles)


def library(name: str) -> ModuleType:
    """Import a library with its telemetry off. If it is missing, raise an error that names the extra that has it."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"this encoder needs {name}: run pip install 'sensegrow[neural]', or tag and evaluate with --no-encoder"
        ) from error


class UnusableExport(Exception):
    """An ONNX export cannot serve as an encoder. The message is a predicate, to follow the file's name."""


def _open_session(network: bytes) -> Any:
    onnx = library("onnxruntime")
    options = onnx.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A run keeps only these bytes. Weights in other files would else be sought in the working directory.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    return onnx.InferenceSession(network, options, providers=["CPUExecutionProvider"])


def _session_inputs(session: Any, ids: Ints) -> dict[str, Ints]:
    """Build those of the usual BERT inputs that the session takes, for (texts, tokens) ids with no padding."""
    usual = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return {node.name: usual[node.name] for node in session.get_inputs() if node.name in usual}


def states_output(network: bytes, hidden_size: int | None) -> int:
    """Run an ONNX export once, and return the index of its output of token states. Raise `UnusableExport` if none."""
    library("onnxruntime")  # if it is missing, that is no fault of the export
    try:
        session = _open_session(network)
        outputs = session.run(None, _session_inputs(session, np.zeros(_PROBE_SHAPE, np.int64)))
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        reason = " ".join(str(error).split())[:200]
        raise UnusableExport(f"does not run as one file, with no external data: {reason}") from error

    names = [node.name for node in session.get_outputs()]
    per_token = [index for index, output in enumerate(outputs) if np.shape(output)[:-1] == _PROBE_SHAPE]
    for index in per_token:
        if names[index] in _STATE_OUTPUTS:
            return index
    plausible = [
        index
        for index in per_token
        if "logits" not in names[index] and hidden_size in (None, np.shape(outputs[index])[-1])
    ]
    if len(plausible) != 1:
        raise UnusableExport(f"gives {', '.join(names)}, and none is known to be the states of the tokens")
    return plausible[0]


class Runtime(Protocol):
    """Runs an encoder's forward pass."""

    precision: str  # names the arithmetic: results are identical only where this is

    @property
    def batch_pieces(self) -> int:
        """The word pieces to batch in one call; a longer text is still read whole."""

    @property
    def on_gpu(self) -> bool:
        """Whether it runs on a GPU now, and so takes padded batches of few shapes."""

    def expect(self, pieces: float) -> None:
        """Choose the device for work that would give each core so many word pieces."""

    def pooled(self, batch: WindowBatch) -> PooledStates:
        """Run the encoder on a batch, and pool its states."""


class OnnxRuntime(CpuRuntime):
    """Runs an ONNX export on the CPU."""

    precision = "onnx"
    batch_pieces = 1  # a quantised model lets the texts of a batch change each other's states

    def __init__(self, files: EncoderFiles) -> None:
        self._session = _open_session(files.network.tobytes())
        self._output = self._session.get_outputs()[files.output].name

    def states(self, ids: Ints) -> Floats:
        return self._session.run([self._output], _session_inputs(self._session, ids))[0]


def _uses_gpu(device: str) -> bool:
    has_gpu = device != "cpu" and bool(library("torch").cuda.is_available())
    if device == "cuda" and not has_gpu:
        raise InputError("--device cuda: PyTorch finds no GPU on this machine; give --device cpu, or leave it out")
    return has_gpu


def has_torch() -> bool:
    """Tell whether the extra `neural` is installed, without importing it."""
    return all(map(importlib.util.find_spec, ("torch", "transformers")))


def may_use_gpu(device: str) -> bool:
    """Tell whether `--device` may resolve to a GPU. PyTorch is slow to import, so this only looks for a driver."""
    return device == "cuda" or (device == "auto" and bool(shutil.which("nvidia-smi")) and has_torch())


def wants_gpu(device: str) -> bool:
    """Tell whether `--device` resolves to a GPU."""
    return may_use_gpu(device) and _uses_gpu(device)


def _torch_module(files: EncoderFiles) -> Any:
    transformers = library("transformers")
    settings = {name: value for name, value in json.loads(files.config).items() if not name.startswith(_IGNORED_CONFIG)}
    auto_class = transformers.AutoModelForMaskedLM if files.mask else transformers.AutoModel
    with library("transformers.initialization").no_init_weights():
        module = auto_class.from_config(transformers.AutoConfig.for_model(**settings), trust_remote_code=False)
    module = module.get_encoder() if module.config.is_encoder_decoder else module
    module.load_state_dict(library("safetensors.torch").load(files.network.tobytes()), assign=True)
    return module.eval()


class _Placed(NamedTuple):
    """A PyTorch module with the device that holds it."""

    module: Any
    device: str


class TorchRuntime:
    """Runs a Hugging Face model with PyTorch. Under "auto" it moves to a GPU once its work is worth starting one."""

    def __init__(self, files: EncoderFiles, device: str) -> None:
        self._torch = library("torch")
        self._files = files
        self._placed = self._load("cuda" if device == "cuda" and _uses_gpu(device) else "cpu")
        self._may_move = device == "auto" and self._torch.cuda.device_count() > 0  # counting starts no CUDA
        self._work = 0.0
        module = self._placed.module
        self._weights_per_piece = module.num_parameters(exclude_embeddings=True)
        # Where a GPU may be used, one cache serves whichever device an occasion calls for.
        self.precision = "cuda" if self.on_gpu or self._may_move else f"cpu-{module.dtype.itemsize}"

    def _load(self, device: str) -> _Placed:
        torch = self._torch
        # Where the processor has them, numbers of 16 bits are more than twice as fast.
        if device == "cuda":
            torch.backends.cuda.enable_cudnn_sdp(False)  # cuDNN's attention plans every new shape, which is slow
            has_bfloat16 = torch.cuda.is_bf16_supported()
        else:
            has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
        return _Placed(_torch_module(self._files).to(device, torch.bfloat16 if has_bfloat16 else torch.float32), device)

    def expect(self, pieces: float) -> None:
        self._work += pieces * self._weights_per_piece
        if self._may_move and self._work > _WORK_TO_START_GPU:
            self._may_move = False
            if _uses_gpu("auto"):
                self._placed = self._load("cuda")

    @property
    def on_gpu(self) -> bool:
        return self._placed.device == "cuda"

    @property
    def batch_pieces(self) -> int:
        return GPU_BATCH_PIECES if self.on_gpu else _CPU_BATCH_PIECES

    def _forward(self, ids: Ints, with_head: bool) -> Any:
        self._torch.set_num_threads(1)
        module, device = self._placed
        padded = self._torch.from_numpy(ids).to(device)
        is_real = padded != PADDING
        input_ids = padded.where(is_real, getattr(module.config, "pad_token_id", None) or 0)
        with self._torch.inference_mode():
            return (module if with_head else module.base_model)(input_ids=input_ids, attention_mask=is_real.long())

    def pooled(self, batch: WindowBatch) -> PooledStates:
        states = self._forward(batch.ids, with_head=False).last_hidden_state.float()
        sums: Any = pool(states, batch, self._torch)
        return PooledStates(*(tensor.cpu().numpy() for tensor in sums))

    def predictions(self, ids: Ints, positions: list[int]) -> Floats:
        """Return a masked language model's logits, (positions, vocabulary), at one position in each leading text."""
        logits = self._forward(ids, with_head=True).logits
        return logits[list(range(len(positions))), positions].float().cpu().numpy()


def load_on_gpu(files: EncoderFiles) -> Runtime | None:
    """Load an encoder that has PyTorch weights on the GPU, or return None if PyTorch finds none."""
    return TorchRuntime(files, "cuda") if _uses_gpu("auto") else None


def load_runtime(files: EncoderFiles, device: str) -> Runtime:
    """Load an encoder into the runtime that its files were stored for."""
    if files.for_torch:
        return TorchRuntime(files, device)
    if device == "cuda":
        raise InputError(
            "--device cuda: this encoder is stored for the CPU, as an ONNX export is; leave the option out, or grow "
            "with a model that has PyTorch weights, such as sentence-transformers/all-mpnet-base-v2"
        )
    return BertRuntime(files.network.tobytes(), files.config) if files.for_numpy else OnnxRuntime(files)
