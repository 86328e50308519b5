"""Beam transforms for each stage. docs/transforms.md shows how they fit together."""

import sensegrow.transforms.runners.beam_import  # noqa: F401
from sensegrow.bootstrap.core.settings import CorpusOptions, Settings
from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.rounds.plan import RoundPlan

from .runners.patches import unblock_printing as _unblock_printing
from .stages.rounds import CollectRows, Retrain, ScoreOccurrences, SelectTopK, ShareAcrossWords
from .stages.senses import EstimatePrior, FitSeedModel
from .stages.tagging import LabelDocuments, Tag, WriteLabels, stage_model
from .stages.text import BatchDocuments, LoadPrepared, Prepare, ReadCorpus, StorePrepared

_unblock_printing()  # a worker imports this before it runs any rule

__all__ = [
    "BatchDocuments",
    "CollectRows",
    "CorpusOptions",
    "Document",
    "EstimatePrior",
    "FitSeedModel",
    "LabelDocuments",
    "LoadPrepared",
    "Prepare",
    "ReadCorpus",
    "Retrain",
    "RoundPlan",
    "ScoreOccurrences",
    "SelectTopK",
    "Settings",
    "ShareAcrossWords",
    "StorePrepared",
    "Tag",
    "WriteLabels",
    "stage_model",
]
