"""The networks. Their modules import PyTorch, so call `require_torch` before importing one."""

import importlib.util

from ....core.errors import InputError


def require_torch(network: str) -> None:
    if importlib.util.find_spec("torch") is None:
        raise InputError(f"the model {network} needs PyTorch: run pip install 'sensegrow[neural]'")
