"""BERT's forward pass (Devlin et al. 2019) in NumPy, for a model that has no ONNX export where there is no PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints, softmax
from ...core.threads import ONE_BLAS_THREAD
from .pooling import CpuRuntime

_WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"


def is_plain_bert(config: Any) -> bool:
    """Tell whether a configuration of Hugging Face's Transformers is of the architecture that `BertRuntime` runs."""
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def compact_weights(path: Path) -> bytes:
    """Read a BERT's safetensors file, and return one with only the encoder's weights, in half precision."""
    from safetensors.numpy import load_file, save

    weights = {name.removeprefix("bert."): value for name, value in load_file(path).items()}
    used = [name for name in weights if name.startswith(("embeddings.", "encoder."))]
    return save({name: weights[name].astype(np.float16) for name in used})


def _gelu(values: Floats) -> Floats:
    """Return the Gaussian error linear unit, by the approximation with tanh of Hendrycks and Gimpel 2016."""
    inner = np.float32(np.sqrt(2 / np.pi)) * values * (1 + np.float32(0.044715) * values * values)
    return values * (1 + np.tanh(inner)) / 2


class BertRuntime(CpuRuntime):
    """Runs a BERT on the CPU, given the file that `compact_weights` made and the JSON of its configuration."""

    precision = "numpy"
    batch_pieces = 600

    def __init__(self, network: bytes, config: str) -> None:
        from safetensors.numpy import load

        stored = load(network)
        self._words = stored.pop(_WORD_EMBEDDINGS)  # most of the weights, so they stay in half precision
        self._weights = {name: value.astype(np.float32) for name, value in stored.items()}
        self._config = json.loads(config)

    def _dense(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _layer_norm(self, name: str, inputs: Floats) -> Floats:
        centred = inputs - inputs.mean(axis=1, keepdims=True)
        variance = np.square(centred).mean(axis=1, keepdims=True) + self._config.get("layer_norm_eps", 1e-12)
        return centred / np.sqrt(variance) * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    def _self_attention(self, name: str, states: Floats, texts: int) -> Floats:
        heads = self._config["num_attention_heads"]
        head_size = states.shape[1] // heads
        query, key, value = (  # each is (texts, heads, pieces, head size)
            self._dense(f"{name}.{part}", states).reshape(texts, -1, heads, head_size).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        attention = softmax(query @ key.swapaxes(2, 3) / np.float32(np.sqrt(head_size)), axis=3)
        return (attention @ value).swapaxes(1, 2).reshape(states.shape)

    def _layer(self, name: str, states: Floats, texts: int) -> Floats:
        """Apply one Transformer layer to the (all pieces, dimensions) states of so many texts of one length."""
        attended = self._self_attention(f"{name}.attention.self", states, texts)
        states = states + self._dense(f"{name}.attention.output.dense", attended)
        states = self._layer_norm(f"{name}.attention.output.LayerNorm", states)
        hidden = _gelu(self._dense(f"{name}.intermediate.dense", states))
        return self._layer_norm(f"{name}.output.LayerNorm", states + self._dense(f"{name}.output.dense", hidden))

    def states(self, ids: Ints) -> Floats:
        texts, pieces = ids.shape
        positions = self._weights["embeddings.position_embeddings.weight"][:pieces]
        embedded = self._words[ids] + positions + self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._layer_norm("embeddings.LayerNorm", embedded.reshape(texts * pieces, -1))
        with ONE_BLAS_THREAD:
            for layer in range(self._config["num_hidden_layers"]):
                states = self._layer(f"encoder.layer.{layer}", states, texts)
        return states.reshape(texts, pieces, -1)
