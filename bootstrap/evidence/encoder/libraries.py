"""Import the optional libraries that an encoder needs."""

import importlib
import os
from types import ModuleType

from ...core.errors import InputError

_NEURAL = ("torch", "transformers", "safetensors")


def library(name: str) -> ModuleType:
    """Import a module of an extra, told not to report its use to its makers."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module(name)
    except ImportError as error:
        extras = "encoder,neural" if name.startswith(_NEURAL) else "encoder"
        raise InputError(
            f"this encoder needs {name}: run pip install 'sensegrow[{extras}]', or tag and evaluate with --no-encoder"
        ) from error
