"""Open an ONNX export, and find out whether it gives a vector for each token."""

import os
from typing import Any

import numpy as np

from ...core.arrays import Array
from .libraries import library

# What the exporters of Transformers and of Sentence Transformers call the token states.
_STATES = ("last_hidden_state", "token_embeddings")
_PROBE_SHAPE = (1, 7)  # texts, tokens


class UnusableExport(Exception):
    """The export cannot serve as an encoder. The message goes on from the file's name."""


def open_session(network: bytes) -> Any:
    """An ONNX Runtime session of one thread."""
    onnx = library("onnxruntime")
    options = onnx.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A run keeps only these bytes. Weights in other files would else be sought in the working directory.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    return onnx.InferenceSession(network, options, providers=["CPUExecutionProvider"])


def session_inputs(session: Any, ids: Array) -> dict[str, Array]:
    """What the session takes of the usual inputs, for (texts, tokens) ids with no padding."""
    usual = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return {node.name: usual[node.name] for node in session.get_inputs() if node.name in usual}


def states_output(network: bytes, hidden_size: int | None) -> int:
    """The index of the output that holds the token states, found by running the export once."""
    library("onnxruntime")  # if it is missing, that is no fault of the export
    try:
        session = open_session(network)
        outputs = session.run(None, session_inputs(session, np.zeros(_PROBE_SHAPE, np.int64)))
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        reason = " ".join(str(error).split())[:200]
        raise UnusableExport(f"does not run as one file, with no external data: {reason}") from error

    names = [node.name for node in session.get_outputs()]
    per_token = [index for index, output in enumerate(outputs) if np.shape(output)[:-1] == _PROBE_SHAPE]
    for index in per_token:
        if names[index] in _STATES:
            return index
    plausible = [
        index
        for index in per_token
        if "logits" not in names[index] and hidden_size in (None, np.shape(outputs[index])[-1])
    ]
    if len(plausible) != 1:
        raise UnusableExport(f"gives {', '.join(names)}, and none is known to be the states of the tokens")
    return plausible[0]
