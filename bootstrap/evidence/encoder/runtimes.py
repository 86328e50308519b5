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
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints
from ...core.errors import InputError
from ..model_parts import ModelPart
from .bert import BertRuntime

POOLINGS = MEAN, FIRST, LAST, MAX = "mean", "cls", "lasttoken", "max"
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
    batch_pieces: int  # the word pieces to batch in one call; a longer text is still read whole
    on_gpu: bool

    def states(self, ids: Ints) -> Floats:
        """Return the (texts, pieces, dimensions) hidden states of (texts, pieces) token ids."""


class OnnxRuntime:
    """Runs an ONNX export on the CPU."""

    precision = "onnx"
    on_gpu = False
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


def wants_gpu(device: str) -> bool:
    """Tell whether `--device` resolves to a GPU. PyTorch is slow to import, so "auto" first looks for a driver."""
    may_have = device == "auto" and shutil.which("nvidia-smi") and has_torch()
    return bool(device == "cuda" or may_have) and _uses_gpu(device)


def _torch_module(files: EncoderFiles) -> Any:
    transformers = library("transformers")
    settings = {name: value for name, value in json.loads(files.config).items() if not name.startswith(_IGNORED_CONFIG)}
    auto_class = transformers.AutoModelForMaskedLM if files.mask else transformers.AutoModel
    with library("transformers.initialization").no_init_weights():
        module = auto_class.from_config(transformers.AutoConfig.for_model(**settings), trust_remote_code=False)
    module = module.get_encoder() if module.config.is_encoder_decoder else module
    module.load_state_dict(library("safetensors.torch").load(files.network.tobytes()), assign=True)
    return module.eval()


class TorchRuntime:
    """Runs a Hugging Face model with PyTorch, on a GPU if `device` allows it and there is one."""

    def __init__(self, files: EncoderFiles, device: str) -> None:
        torch = library("torch")
        self._torch = torch
        self.on_gpu = _uses_gpu(device)
        self._device = "cuda" if self.on_gpu else "cpu"
        self.batch_pieces = 16_000 if self.on_gpu else 600
        # Where the processor has them, numbers of 16 bits are more than twice as fast.
        has_bfloat16 = (
            torch.cuda.is_bf16_supported() if self.on_gpu else torch.cpu.get_capabilities().get("avx512_bf16")
        )
        dtype = torch.bfloat16 if has_bfloat16 else torch.float32
        self._module = _torch_module(files).to(self._device, dtype)
        self.precision = f"{self._device}-{dtype.itemsize}"

    def _call(self, module: Any, ids: Ints) -> Any:
        self._torch.set_num_threads(1)
        input_ids = self._torch.from_numpy(ids).to(self._device)
        with self._torch.inference_mode():
            return module(input_ids=input_ids, attention_mask=self._torch.ones_like(input_ids))

    def states(self, ids: Ints) -> Floats:
        return self._call(self._module.base_model, ids).last_hidden_state.float().cpu().numpy()

    def predictions(self, ids: Ints, positions: list[int]) -> Floats:
        """Return a masked language model's (texts, vocabulary) logits at one position in each text."""
        return self._call(self._module, ids).logits[list(range(len(ids))), positions].float().cpu().numpy()


def load_runtime(files: EncoderFiles, device: str) -> Runtime:
    """Load an encoder into the runtime that its files were stored for."""
    if files.config and not files.for_numpy:
        return TorchRuntime(files, device)
    if device == "cuda":
        raise InputError(
            "--device cuda: this encoder is stored for the CPU, as an ONNX export is; leave the option out, or grow "
            "with a model that has PyTorch weights, such as sentence-transformers/all-mpnet-base-v2"
        )
    return BertRuntime(files.network.tobytes(), files.config) if files.for_numpy else OnnxRuntime(files)
