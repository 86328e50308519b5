"""Fetch an encoder from a folder or the Hugging Face Hub, and detect its pooling, prompt and maximum length."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.errors import InputError
from .bert import compact_weights, is_plain_bert
from .pooling import FIRST, MEAN, POOLINGS
from .runtimes import EncoderFiles, UnusableExport, has_torch, library, states_output, wants_gpu

Fetch = Callable[[str], Path | None]  # the local path of one of the model's files, or None if it has no such file

# Best first. The quantised model is about three times as fast.
_ONNX = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_SMALL_HIDDEN_SIZE = 512
_TORCH_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_HIDDEN_SIZE = ("hidden_size", "dim", "d_model", "n_embd")  # its names in the configurations of different families
_TOKENIZER = "tokenizer.json"
_CONFIG = "config.json"
_MAX_LENGTH = 512
# These families state their prompt or pooling only in their model cards, or lose it in an ONNX export.
_E5 = re.compile(r"(?<![a-z0-9])e5(?![a-z0-9])", re.IGNORECASE)
_BGE = re.compile(r"(?<![a-z0-9])bge(?![a-z0-9])", re.IGNORECASE)
_E5_PREFIX = "query: "


@dataclass(frozen=True)
class _FetchedWeights:
    """The fields of `EncoderFiles` that differ between an ONNX export and PyTorch weights."""

    network: bytes
    tokenizer: str
    architecture: str = ""
    mask: str = ""
    output: int = 0
    for_numpy: bool = False


def _first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


def _hub_file(name: str, file: str, offline: bool) -> Path | None:
    """Download a file of a Hub model into the cache. Return None if the model lacks it; raise if the download fails.

    Offline, a file that is not cached counts as one that the model lacks.
    """
    hub = library("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(name, file, local_files_only=offline))
    except hub.errors.RemoteEntryNotFoundError:
        return None
    except hub.errors.LocalEntryNotFoundError as error:  # the file is not cached, and did not come
        cause = error.__cause__ or error
        if offline or isinstance(cause, hub.errors.OfflineModeIsEnabled):
            return None
        if isinstance(cause, hub.errors.HfHubHTTPError) and cause.response.status_code == HTTPStatus.NOT_FOUND:
            return None  # a mirror's 404 lacks the header by which the library knows it
        if hub.try_to_load_from_cache(name, file) is hub._CACHED_NO_EXIST:  # the Hub has said so before
            return None
        raise InputError(
            f"--encoder {name} is no folder, and the Hugging Face Hub did not answer for its {file} "
            f"({_first_line(cause)}); try again later, or give --offline if the whole model is in the cache"
        ) from error
    except Exception as error:
        raise InputError(
            f"--encoder {name} is no folder, and the Hugging Face Hub does not give its {file} ({_first_line(error)}); "
            "try again, or check the name, such as Xenova/all-MiniLM-L6-v2"
        ) from error


def _in_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _text(fetch: Fetch, file: str) -> str:
    path = fetch(file)
    return path.read_text(encoding="utf-8") if path else ""


def _settings(fetch: Fetch, file: str) -> Any:
    return json.loads(_text(fetch, file) or "{}")


def _pooling(fetch: Fetch, family: str) -> str:
    folders = [module["path"] for module in _settings(fetch, "modules.json") if module["type"].endswith("Pooling")]
    stated = _settings(fetch, f"{folders[0]}/{_CONFIG}") if folders else {}
    for pooling in POOLINGS:
        flags = (value for name, value in stated.items() if name.startswith(f"pooling_mode_{pooling}"))
        if stated.get("pooling_mode") == pooling or any(flags):
            return pooling
    return FIRST if _BGE.search(family) else MEAN


def _prefix(fetch: Fetch, family: str) -> str:
    """Return the model's prompt for symmetric similarity. A prompt that is only for search queries is ignored."""
    stated = _settings(fetch, "config_sentence_transformers.json")
    default = stated.get("default_prompt_name")
    if default:
        return str(stated["prompts"][default])
    card = _text(fetch, "README.md")
    return _E5_PREFIX if _E5.search(family) or f'"{_E5_PREFIX}" prefix' in card else ""


def _length(fetch: Fetch, config: Any) -> int:
    positions = config.get("max_position_embeddings")
    if positions and positions != _MAX_LENGTH:
        positions -= 2  # some architectures reserve two
    limits = (
        _settings(fetch, "sentence_bert_config.json").get("max_seq_length"),
        _settings(fetch, "tokenizer_config.json").get("model_max_length"),
        positions,
    )
    return int(min(filter(None, (*limits, _MAX_LENGTH))))


def _names_a_masked_model(config: Any) -> bool:
    return any(name.endswith(("MaskedLM", "PreTraining")) for name in config.get("architectures") or ())


def _is_masked_model(fetch: Fetch, config: Any) -> bool:
    """Tell whether a model is a masked language model, and no sentence encoder that was made from one."""
    return _names_a_masked_model(config) and fetch("modules.json") is None


def _hidden_size(config: Any) -> int | None:
    return next((config[key] for key in _HIDDEN_SIZE if key in config), None)


def _prefers_torch_weights(fetch: Fetch, config: Any, device: str, reads_much: bool) -> bool:
    """Tell whether to prefer PyTorch weights to ONNX: for a GPU, or a masked LM, whose export gives no states."""
    # A small export has read a sample before PyTorch has been imported and has started a GPU.
    is_worth_gpu = device == "cuda" or reads_much or (_hidden_size(config) or 0) > _SMALL_HIDDEN_SIZE
    is_preferred = _is_masked_model(fetch, config) or (is_worth_gpu and wants_gpu(device))
    return is_preferred and bool(config) and fetch("model.safetensors") is not None


def _numpy_weights(fetch: Fetch, config: Any, tokenizer: str) -> _FetchedWeights | None:
    """Return the weights of a plain BERT for `BertRuntime`, or None for a model that needs PyTorch."""
    is_supported = tokenizer and is_plain_bert(config) and not _is_masked_model(fetch, config)
    path = fetch("model.safetensors") if is_supported else None
    return _FetchedWeights(compact_weights(path), tokenizer, json.dumps(config), for_numpy=True) if path else None


def _torch_weights(name: str, offline: bool, config: Any) -> _FetchedWeights:
    """Load a model with Transformers and serialise it as safetensors, with its masked language head if it has one."""
    library("torch")
    transformers = library("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"local_files_only": offline, "trust_remote_code": False}
    masked = _names_a_masked_model(config)
    if masked:
        module, loading = transformers.AutoModelForMaskedLM.from_pretrained(name, output_loading_info=True, **options)
        masked = not loading["missing_keys"]  # many sentence encoders name the head that they have dropped
    if not masked:
        module, loading = transformers.AutoModel.from_pretrained(name, output_loading_info=True, **options)
    architecture = module.config.to_json_string(use_diff=False)
    module = module.get_encoder() if module.config.is_encoder_decoder else module
    # What the file lacks, such as a pooler that is never used, was filled at random.
    weights = {key: value.clone() * (key not in loading["missing_keys"]) for key, value in module.state_dict().items()}
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    mask = tokenizer.mask_token if masked else ""
    return _FetchedWeights(
        library("safetensors.torch").save(weights), tokenizer.backend_tokenizer.to_str(), architecture, mask
    )


def _exported_weights(name: str, fetch: Fetch, config: Any, tokenizer: str) -> _FetchedWeights | None:
    """Return the model's best usable ONNX export, or None. Raise if all are unusable and it has no PyTorch weights."""
    problems = []
    for file in _ONNX:
        path = fetch(file)
        if path is None:
            continue
        network = path.read_bytes()
        try:
            return _FetchedWeights(network, tokenizer, output=states_output(network, _hidden_size(config)))
        except UnusableExport as problem:
            problems.append(f"{file} {problem}")
    if problems and not (config and any(map(fetch, _TORCH_WEIGHTS))):
        raise InputError(
            f"--encoder {name} cannot be run ({problems[0]}); give a model that has its PyTorch weights too, or one "
            "ONNX file that gives a vector for each token, such as Xenova/all-MiniLM-L6-v2"
        )
    return None


def encoder_files(name: str, offline: bool, device: str = "cpu", reads_much: bool = True) -> EncoderFiles:
    """Fetch the encoder in the folder or Hub model `name`: a suitable ONNX export, or else its own weights.

    `reads_much` is false if it will read only a bounded sample, for which "auto" gives a small encoder no GPU.
    """
    folder = Path(os.path.expanduser(name))
    if folder.is_file():
        raise InputError(f"--encoder {name} is a file; give the folder that holds the model and its tokenizer")
    fetch: Fetch = partial(_in_folder, folder) if folder.is_dir() else partial(_hub_file, name, offline=offline)
    config = _settings(fetch, _CONFIG)
    tokenizer = _text(fetch, _TOKENIZER)

    # The weights come last, so that a download that fails leaves no cache that would pass for whole when offline.
    family = " ".join(os.path.basename(path.rstrip("/")) for path in (name, config.get("_name_or_path", "")))
    pooling = _pooling(fetch, family)
    prefix = _prefix(fetch, family)
    length = _length(fetch, config)

    weights = None
    if tokenizer and not _prefers_torch_weights(fetch, config, device, reads_much):
        weights = _exported_weights(name, fetch, config, tokenizer)
    if weights is None and not config:
        missing = f"model.onnx and no {_CONFIG}" if tokenizer else _TOKENIZER
        is_offline = offline or library("huggingface_hub").constants.HF_HUB_OFFLINE
        on_hub = " in the Hugging Face cache" if is_offline else " on the Hugging Face Hub"
        where = "" if folder.is_dir() else on_hub
        raise InputError(
            f"--encoder {name} has no {missing}{where}; "
            "give a Hugging Face model or its folder, such as Xenova/all-MiniLM-L6-v2"
        )
    if weights is None and not has_torch():
        weights = _numpy_weights(fetch, config, tokenizer)
    if weights is None:
        weights = _torch_weights(str(folder) if folder.is_dir() else name, offline, config)
    return EncoderFiles(
        network=np.frombuffer(weights.network, np.uint8),
        tokenizer=pa.array([weights.tokenizer]),
        config=weights.architecture,
        mask=weights.mask,
        pooling=pooling,
        prefix=prefix,
        length=length,
        output=weights.output,
        for_numpy=weights.for_numpy,
    )
