"""Add an encoder to a model: its files, the embeddings of a user's senses, and a trained head."""

import dataclasses

import numpy as np

from ..core.errors import InputError
from ..core.machine import cores
from ..core.reporter import Reporter
from ..core.threads import ONE_BLAS_THREAD
from ..evidence.encoder.encoder import MEANINGS, Encoder, SenseEmbeddings, load_encoder
from ..evidence.encoder.meanings import HEAD, synset_passages, train_head
from ..evidence.encoder.network import Network
from ..evidence.encoder.runtimes import ENCODER_FILES, EncoderFiles
from ..evidence.encoder.source import encoder_files
from ..evidence.model_parts import WORDNET
from ..knowledge.database import KnowledgeBase
from .model import Model

_PROBES = 40  # the synsets that are embedded to measure anisotropy
_MAX_MEAN_NORM = 0.5  # the mean of unit vectors has a norm of 0.3 for sentence-transformers' models, and 0.9 for e5
_MAX_HEAD_DIMENSIONS = 512  # an encoder this small reads all of WordNet in minutes


def _with_centres(files: EncoderFiles, network: Network, wordnet: KnowledgeBase) -> EncoderFiles:
    """Record the mean vectors to subtract, if the encoder is anisotropic (its vectors point much the same way)."""
    synsets = np.flatnonzero(wordnet.examples.value_lengths())
    synsets = synsets[:: len(synsets) // _PROBES + 1]
    probes = [passage for passages in synset_passages(wordnet, synsets, max_examples=1) for passage in passages]
    if len(probes) < _PROBES:
        return files
    embedded = network.embed(probes)
    centres = np.stack([embedded.passages.mean(axis=0), embedded.spans.mean(axis=0)])
    is_anisotropic = np.linalg.norm(centres, axis=1).max() > _MAX_MEAN_NORM
    return dataclasses.replace(files, centres=centres) if is_anisotropic else files


def with_network(model: Model, name: str, offline: bool, reads_much: bool = True) -> Model:
    """Fetch the encoder `name` into the model's files, so that workers and later commands need no download.

    `reads_much` is false if it will read only a bounded sample of the corpus.
    """
    try:
        files = encoder_files(name, offline, model.device, reads_much)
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
    """Load the encoder that the model must have, to run on all the cores of this machine."""
    encoder = load_encoder(model, cores(), reporter)
    assert encoder is not None
    return encoder


def with_meanings(model: Model, reporter: Reporter) -> Model:
    """Embed the senses of a user's inventory with the model's encoder, and store them in the model."""
    vectors = encoder_of(model, reporter).reader.custom_senses().astype(np.float16)
    return model.with_part(MEANINGS, SenseEmbeddings(vectors, np.zeros(len(vectors), np.float32), word_alone=True))


def with_head(model: Model, reporter: Reporter) -> Model:
    """Return the model with a contrastive head for its encoder, trained on WordNet's example sentences.

    No head is added if the wordnet borrows another language's glosses, or if the encoder is large, for which training
    would take most of an hour.
    """
    if model.load(WORDNET).borrows:
        return model
    encoder = encoder_of(model, reporter)
    if encoder.network.dimensions > _MAX_HEAD_DIMENSIONS:
        return model
    with ONE_BLAS_THREAD:
        return model.with_part(HEAD, train_head(encoder.reader))
