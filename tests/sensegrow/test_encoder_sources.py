"""Where an encoder comes from: a Hub that fails, and ONNX exports that cannot serve. The models are toys."""

import hashlib
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from huggingface_hub import constants
from tokenizers import Tokenizer, models, pre_tokenizers

from sensegrow.bootstrap.evidence.encoder.network import Network
from sensegrow.bootstrap.evidence.encoder.source import encoder_files

WORDS = ["[UNK]", "bank", "crane", "river", "money", "bird", "steel", "the"]
STATES = np.random.default_rng(0).normal(size=(len(WORDS), 64)).astype(np.float32)  # of each word
OUTPUTS = {
    "states": "Gather(states, input_ids)",
    "scores": "Gather(scores, input_ids)",
    "pooled": "ReduceMean<axes=[1], keepdims=0>(tokens)",
}


def export(**outputs):
    """An ONNX model. The keywords name its outputs, in order, and their values are keys of `OUTPUTS`."""
    declared = ", ".join(f"float[] {name}" for name in outputs)
    nodes = "\n".join(f"{name} = {OUTPUTS[kind]}" for name, kind in outputs.items())
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 13]>
        toy (int64[texts, length] input_ids) => ({declared}) {{ tokens = Gather(states, input_ids) {nodes} }}"""
    )
    for name, table in (("states", STATES), ("scores", np.eye(len(WORDS), dtype=np.float32))):
        model.graph.initializer.append(onnx.numpy_helper.from_array(table, name))
    return model


def model_files(**outputs):
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return {
        "config.json": json.dumps({"hidden_size": STATES.shape[1]}).encode(),
        "tokenizer.json": tokenizer.to_str().encode(),
        "modules.json": b'[{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]',
        "1_Pooling/config.json": b'{"pooling_mode_cls_token": true}',
        "model.onnx": export(**outputs).SerializeToString(),
    }


@pytest.fixture
def folder_with(write, tmp_path):
    def make(**outputs):
        for name, content in model_files(**outputs).items():
            write(f"encoder/{name}", content)
        return tmp_path / "encoder"

    return make


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.split("/", 5)[-1]  # after /owner/model/resolve/revision/
        fault = self.server.faults.get(name, self.server.faults.get("*"))
        if fault == "silence":
            self.server.closing.wait(0.5)
            return
        content = self.server.files.get(name, b"")
        self.send_response(fault or (200 if content else 404))
        if not fault:
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
        if not fault and not content:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def do_GET(self):
        self.do_HEAD()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A Hub on loopback, and an empty cache. `faults` maps a file's name, or "*", to a status or to "silence"."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), HubHandler)
    server.files = model_files(last_hidden_state="states")
    server.faults = {}
    server.closing = threading.Event()
    endpoint = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr("huggingface_hub.file_download._DEFAULT_RETRY_ON_STATUS_CODES", ())  # its retries take 23 s
    monkeypatch.setattr("huggingface_hub.file_download._DEFAULT_RETRY_ON_EXCEPTIONS", ())
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("file", "fault"),
    [
        ("modules.json", 429),
        ("1_Pooling/config.json", "silence"),
        ("config_sentence_transformers.json", 503),
        ("sentence_bert_config.json", 429),
        ("onnx/model_quantized.onnx", 500),
    ],
)
def test_a_file_that_the_hub_does_not_answer_for_is_not_taken_for_absent(
    hub, grow_demo, monkeypatch, tmp_path, file, fault
):
    if fault == "silence":
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.4)
    hub.faults[file] = fault
    refusal = grow_demo("--encoder", "toys/toy").refusal()
    assert f"did not answer for its {file}" in refusal
    assert "try again" in refusal
    assert not list((tmp_path / "hub").rglob("model.onnx"))  # so that --offline cannot take the rest for whole
    hub.faults.clear()
    assert encoder_files("toys/toy", offline=False).pooling == "cls"


def test_a_mirrors_plain_404_means_absent(hub):
    hub.faults["README.md"] = 404
    assert encoder_files("toys/toy", offline=False).pooling == "cls"


def test_a_model_that_was_fetched_serves_while_the_hub_is_down(hub):
    fetched = encoder_files("toys/toy", offline=False)
    hub.faults["*"] = 503
    for offline in (False, True):
        assert encoder_files("toys/toy", offline).fingerprint == fetched.fingerprint


@pytest.mark.parametrize(
    "outputs",
    [
        {"sentence_embedding": "pooled", "token_embeddings": "states"},
        {"logits": "scores", "last_hidden_state": "states"},
        {"first": "scores", "second": "states"},
    ],
)
def test_the_token_states_are_found_among_the_outputs(folder_with, outputs):
    network = Network(encoder_files(str(folder_with(**outputs)), offline=True))
    assert np.array_equal(network.runtime.states(np.array([[1, 2, 3]])), STATES[None, 1:4])


def test_a_run_remembers_which_output_it_reads(cli, grow_demo, folder_with, tmp_path):
    for out, outputs in (("first", {"a": "states"}), ("second", {"a": "pooled", "b": "states"})):
        result = grow_demo("--encoder", folder_with(**outputs), "--rounds", 1, out=out)
        assert result.status == 0, result.err
    tag = "tag", "--text", "The crane stood by the river bank.", "--json", "--run"
    assert cli(*tag, tmp_path / "first").rows() == cli(*tag, tmp_path / "second").rows() != []


@pytest.mark.parametrize("outputs", [{"logits": "states"}, {"output_0": "scores"}, {"last_hidden_state": "pooled"}])
def test_an_export_without_token_states_is_refused(grow_demo, folder_with, outputs):
    assert "none is known to be the states of the tokens" in grow_demo("--encoder", folder_with(**outputs)).refusal()


def test_an_export_with_external_data_gives_way(grow_demo, folder_with, write, monkeypatch):
    folder = folder_with(last_hidden_state="states")
    whole = (folder / "model.onnx").read_bytes()
    onnx.save(export(last_hidden_state="states"), folder / "model.onnx", save_as_external_data=True, location="data")
    monkeypatch.chdir(folder)  # where ONNX Runtime would find the data now, though no worker would later
    assert "external data" in grow_demo("--encoder", folder).refusal()

    write("encoder/model.safetensors", "weights")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "needs torch" in grow_demo("--encoder", folder).refusal()

    (folder / "model.onnx").rename(folder / "model_quantized.onnx")
    write("encoder/model.onnx", whole)
    assert encoder_files(str(folder), offline=True).network.tobytes() == whole
