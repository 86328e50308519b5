"""Give a model an encoder."""

import dataclasses

import numpy as np

from ..core.errors import InputError
from ..core.machine import cores
from ..core.reporter import Reporter
from ..core.threads import ONE_BLAS_THREAD
from ..evidence.encoder.encoder import Encoder, load_encoder
from ..evidence.encoder.head import HEAD, train_head
from ..evidence.encoder.meanings import entry_passages
from ..evidence.encoder.network import Network
from ..evidence.encoder.source import encoder_files
from ..evidence.encoder.stored import ENCODER_FILES, EncoderFiles
from ..evidence.encoder.stored_scores import MEANINGS, Meanings
from ..evidence.model_parts import WORDNET
from ..knowledge.database import KnowledgeBase
from .model import Model

_PROBES = 40  # synsets
_ALIKE = 0.5  # the length of the mean of unit vectors: 0.3 for sentence-transformers' models, and 0.9 for e5
_SMALL = 512  # the most dimensions of an encoder that reads all of WordNet in minutes


def _with_centres(files: EncoderFiles, network: Network, wordnet: KnowledgeBase) -> EncoderFiles:
    """The files, with what to take off the encoder's vectors if they all point much the same way."""
    synsets = np.flatnonzero(wordnet.examples.value_lengths())
    synsets = synsets[:: len(synsets) // _PROBES + 1]
    columns = (each.take(synsets).to_pylist() for each in (wordnet.words, wordnet.definition, wordnet.examples))
    probes = [
        each for words, gloss, own in zip(*columns, strict=True) for each in entry_passages(words, gloss, own[:1])
    ]
    if len(probes) < _PROBES:
        return files
    embedded = network.embed(probes)
    centres = np.stack([embedded.passages.mean(axis=0), embedded.spans.mean(axis=0)])
    return dataclasses.replace(files, centres=centres) if np.linalg.norm(centres, axis=1).max() > _ALIKE else files


def with_network(model: Model, name: str, offline: bool) -> Model:
    """Copy the encoder among the model's files, so that workers and later commands need no download."""
    try:
        files = encoder_files(name, offline, model.device)
        files = _with_centres(files, Network(files, cores(), model.device), model.load(WORDNET))
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"--encoder {name} cannot be run ({reason}); it must be a text model that Transformers loads without "
            "code of its own, or one ONNX file that gives a vector for each token, such as Xenova/all-MiniLM-L6-v2"
        ) from error
    return model.with_part(ENCODER_FILES, files)


def encoder_of(model: Model, reporter: Reporter) -> Encoder:
    """The model's encoder, on all the cores of this machine."""
    encoder = load_encoder(model, cores(), reporter)
    assert encoder is not None
    return encoder


def with_meanings(model: Model, reporter: Reporter) -> Model:
    """Encode the senses of a user's inventory."""
    vectors = encoder_of(model, reporter).reader.users_senses().astype(np.float16)
    return model.with_part(MEANINGS, Meanings(vectors, np.zeros(len(vectors), np.float32), word_alone=True))


def with_head(model: Model, reporter: Reporter) -> Model:
    """Train a head on all of WordNet's examples. A large encoder would take most of an hour, and gets none."""
    if model.load(WORDNET).borrows or (encoder := encoder_of(model, reporter)).network.dimensions > _SMALL:
        return model
    with ONE_BLAS_THREAD:
        return model.with_part(HEAD, train_head(encoder.reader))
