"""An encoder as a run stores it: weights, tokenizer and the model's own way of reading. None of it is code."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from ...core.arrays import Array
from ..model_parts import ModelPart

POOLINGS = MEAN, FIRST, LAST, MAX = "mean", "cls", "lasttoken", "max"


@dataclass(frozen=True)
class EncoderFiles:
    network: Array  # the bytes of an ONNX file; with a `config`, of a safetensors file
    tokenizer: pa.Array  # one string of JSON
    config: str = ""  # the architecture, as the JSON of Hugging Face's Transformers
    mask: str = ""  # the token that hides a word, if the weights have a head that predicts words
    pooling: str = MEAN  # of the word pieces' states, into one for the text
    prefix: str = ""  # what the model was trained to find before a text
    length: int = 512  # the most word pieces that it reads at once
    centres: Array | None = None  # (2, dimensions) to take off the vectors of texts and of words, if all are alike
    output: int = 0  # which of an ONNX file's outputs holds the states of the word pieces

    @cached_property
    def fingerprint(self) -> str:
        """A cache key, equal for files that give the same vectors."""
        digest = hashlib.sha256(self.network.data)
        ways = self.tokenizer[0].as_py(), self.pooling, self.prefix, self.length, self.centres is None
        digest.update(repr((*ways, self.output) if self.output else ways).encode())
        return digest.hexdigest()[:16]


ENCODER_FILES = ModelPart("encoder", EncoderFiles)
