"""Fetch an encoder from a folder or the Hugging Face Hub, and find out how it wants to read."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.errors import InputError
from .hub import hub_file
from .libraries import library
from .onnx_export import UnusableExport, states_output
from .runtimes import wants_gpu
from .stored import FIRST, MEAN, POOLINGS, EncoderFiles

Fetch = Callable[[str], Path | None]

# Best first. The quantised model is about three times as fast.
_ONNX = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_OWN_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_HIDDEN_SIZE = ("hidden_size", "dim", "d_model", "n_embd")  # its names in the configurations of different families
_TOKENIZER = "tokenizer.json"
_CONFIG = "config.json"
_LONGEST = 512
# These families state their ways only in their model cards, or lose them in an ONNX export.
_E5, _BGE = (re.compile(rf"(?<![a-z0-9]){name}(?![a-z0-9])", re.IGNORECASE) for name in ("e5", "bge"))
_E5_PREFIX = "query: "


@dataclass(frozen=True)
class _Weights:
    """The fields of `EncoderFiles` that differ between an ONNX export and a model's own weights."""

    network: bytes
    tokenizer: str
    architecture: str = ""
    mask: str = ""
    output: int = 0


def _in_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _text(fetch: Fetch, file: str) -> str:
    path = fetch(file)
    return path.read_text(encoding="utf-8") if path else ""


def _settings(fetch: Fetch, file: str) -> Any:
    return json.loads(_text(fetch, file) or "{}")


def _pooling(fetch: Fetch, family: str) -> str:
    folders = [each["path"] for each in _settings(fetch, "modules.json") if each["type"].endswith("Pooling")]
    stated = _settings(fetch, f"{folders[0]}/{_CONFIG}") if folders else {}
    for pooling in POOLINGS:
        flags = (value for name, value in stated.items() if name.startswith(f"pooling_mode_{pooling}"))
        if stated.get("pooling_mode") == pooling or any(flags):
            return pooling
    return FIRST if _BGE.search(family) else MEAN


def _prefix(fetch: Fetch, family: str) -> str:
    """The prompt for texts that are compared with their like. One for search queries alone is not wanted."""
    stated = _settings(fetch, "config_sentence_transformers.json")
    if default := stated.get("default_prompt_name"):
        return str(stated["prompts"][default])
    card = _text(fetch, "README.md")
    return _E5_PREFIX if _E5.search(family) or f'"{_E5_PREFIX}" prefix' in card else ""


def _length(fetch: Fetch, config: Any) -> int:
    positions = config.get("max_position_embeddings")
    limits = (
        _settings(fetch, "sentence_bert_config.json").get("max_seq_length"),
        _settings(fetch, "tokenizer_config.json").get("model_max_length"),
        positions and positions - 2 * (positions != _LONGEST),  # some architectures keep two for themselves
    )
    return int(min(filter(None, (*limits, _LONGEST))))


def _names_a_masked_model(config: Any) -> bool:
    return any(each.endswith(("MaskedLM", "PreTraining")) for each in config.get("architectures") or ())


def _prefers_own_weights(fetch: Fetch, config: Any, device: str) -> bool:
    """An ONNX export runs on no GPU, and that of a masked language model gives its predictions but not its states."""
    is_masked = _names_a_masked_model(config) and fetch("modules.json") is None
    return (wants_gpu(device) or is_masked) and bool(config) and fetch("model.safetensors") is not None


def _own_weights(name: str, offline: bool, config: Any) -> _Weights:
    """The weights as safetensors, the tokenizer, the architecture, and the mask token if they predict words."""
    library("torch")
    transformers = library("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"local_files_only": offline, "trust_remote_code": False}
    if masked := _names_a_masked_model(config):
        module, found = transformers.AutoModelForMaskedLM.from_pretrained(name, output_loading_info=True, **options)
        masked = not found["missing_keys"]  # many sentence encoders name the head that they have dropped
    if not masked:
        module, found = transformers.AutoModel.from_pretrained(name, output_loading_info=True, **options)
    architecture = module.config.to_json_string(use_diff=False)
    module = module.get_encoder() if module.config.is_encoder_decoder else module
    # What the file lacks, such as a pooler that is never used, was filled at random.
    weights = {key: value.clone() * (key not in found["missing_keys"]) for key, value in module.state_dict().items()}
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    mask = tokenizer.mask_token if masked else ""
    return _Weights(
        library("safetensors.torch").save(weights), tokenizer.backend_tokenizer.to_str(), architecture, mask
    )


def _exported_weights(name: str, fetch: Fetch, config: Any, tokenizer: str) -> _Weights | None:
    """The best ONNX export that serves. None if there is no export, or if the model's own weights can stand in."""
    hidden_size = next((config[key] for key in _HIDDEN_SIZE if key in config), None)
    problems = []
    for file in _ONNX:
        path = fetch(file)
        if path is None:
            continue
        network = path.read_bytes()
        try:
            return _Weights(network, tokenizer, output=states_output(network, hidden_size))
        except UnusableExport as problem:
            problems.append(f"{file} {problem}")
    if problems and not (config and any(map(fetch, _OWN_WEIGHTS))):
        raise InputError(
            f"--encoder {name} cannot be run ({problems[0]}); give a model that has its PyTorch weights too, or one "
            "ONNX file that gives a vector for each token, such as Xenova/all-MiniLM-L6-v2"
        )
    return None


def encoder_files(name: str, offline: bool, device: str = "cpu") -> EncoderFiles:
    """The encoder's ONNX export, if it has one that serves; or else its own weights."""
    folder = Path(os.path.expanduser(name))
    if folder.is_file():
        raise InputError(f"--encoder {name} is a file; give the folder that holds the model and its tokenizer")
    fetch: Fetch = partial(_in_folder, folder) if folder.is_dir() else partial(hub_file, name, offline=offline)
    config = _settings(fetch, _CONFIG)
    tokenizer = _text(fetch, _TOKENIZER)

    # The weights come last, so that a download that fails leaves no cache that would pass for whole when offline.
    family = " ".join(os.path.basename(path.rstrip("/")) for path in (name, config.get("_name_or_path", "")))
    pooling = _pooling(fetch, family)
    prefix = _prefix(fetch, family)
    length = _length(fetch, config)

    weights = None
    if tokenizer and not _prefers_own_weights(fetch, config, device):
        weights = _exported_weights(name, fetch, config, tokenizer)
    if weights is None and not config:
        missing = f"model.onnx and no {_CONFIG}" if tokenizer else _TOKENIZER
        where = "" if folder.is_dir() else " in the Hugging Face cache" if offline else " on the Hugging Face Hub"
        raise InputError(
            f"--encoder {name} has no {missing}{where}; "
            "give a Hugging Face model or its folder, such as Xenova/all-MiniLM-L6-v2"
        )
    if weights is None:
        weights = _own_weights(str(folder) if folder.is_dir() else name, offline, config)
    return EncoderFiles(
        network=np.frombuffer(weights.network, np.uint8),
        tokenizer=pa.array([weights.tokenizer]),
        config=weights.architecture,
        mask=weights.mask,
        pooling=pooling,
        prefix=prefix,
        length=length,
        output=weights.output,
    )
