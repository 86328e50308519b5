"""What runs an encoder's weights: ONNX Runtime, or PyTorch. Each call uses one thread, so that results repeat."""

import importlib.util
import json
import shutil
from typing import Any, Protocol

from ...core.arrays import Array
from ...core.errors import InputError
from .libraries import library
from .onnx_export import open_session, session_inputs
from .stored import EncoderFiles

# Settings by which a configuration would fetch code, or want other libraries.
_NOT_FOLLOWED = ("_", "auto_map", "attn_implementation", "experts_implementation", "quantization_config")


class Runtime(Protocol):
    precision: str  # results are the same only within one
    together: int  # the word pieces to read in one call; a text is never cut for that
    on_gpu: bool

    def states(self, ids: Array) -> Array:
        """(texts, pieces, dimensions) states, for (texts, pieces) ids."""


class OnnxRuntime:
    precision = "onnx"
    on_gpu = False
    together = 1  # a quantised model lets the texts of a batch change each other's states

    def __init__(self, files: EncoderFiles) -> None:
        self._session = open_session(files.network.tobytes())
        self._output = self._session.get_outputs()[files.output].name

    def states(self, ids: Array) -> Array:
        return self._session.run([self._output], session_inputs(self._session, ids))[0]


def _uses_gpu(device: str) -> bool:
    found = device != "cpu" and bool(library("torch").cuda.is_available())
    if device == "cuda" and not found:
        raise InputError("--device cuda: PyTorch finds no GPU on this machine; give --device cpu, or leave it out")
    return found


def wants_gpu(device: str) -> bool:
    """Whether a GPU is to run an encoder. PyTorch is slow to import, so it is asked only where there is a driver."""
    may_have = device == "auto" and shutil.which("nvidia-smi") and importlib.util.find_spec("transformers")
    return bool(device == "cuda" or may_have) and _uses_gpu(device)


def _module(files: EncoderFiles) -> Any:
    transformers = library("transformers")
    settings = {name: value for name, value in json.loads(files.config).items() if not name.startswith(_NOT_FOLLOWED)}
    kind = transformers.AutoModelForMaskedLM if files.mask else transformers.AutoModel
    with library("transformers.initialization").no_init_weights():
        module = kind.from_config(transformers.AutoConfig.for_model(**settings), trust_remote_code=False)
    module = module.get_encoder() if module.config.is_encoder_decoder else module
    module.load_state_dict(library("safetensors.torch").load(files.network.tobytes()), assign=True)
    return module.eval()


class TorchRuntime:
    def __init__(self, files: EncoderFiles, device: str) -> None:
        self._torch = torch = library("torch")
        self.on_gpu = _uses_gpu(device)
        self._device, self.together = ("cuda", 16_000) if self.on_gpu else ("cpu", 600)
        # Where the processor has them, numbers of 16 bits are more than twice as fast.
        narrow = torch.cuda.is_bf16_supported() if self.on_gpu else torch.cpu.get_capabilities().get("avx512_bf16")
        kind = torch.bfloat16 if narrow else torch.float32
        self._module = _module(files).to(self._device, kind)
        self.precision = f"{self._device}-{kind.itemsize}"

    def _call(self, module: Any, ids: Array) -> Any:
        self._torch.set_num_threads(1)
        given = self._torch.from_numpy(ids).to(self._device)
        with self._torch.inference_mode():
            return module(input_ids=given, attention_mask=self._torch.ones_like(given))

    def states(self, ids: Array) -> Array:
        return self._call(self._module.base_model, ids).last_hidden_state.float().cpu().numpy()

    def predictions(self, ids: Array, places: list[int]) -> Array:
        """A masked language model's (texts, vocabulary) scores at one place in each text."""
        return self._call(self._module, ids).logits[list(range(len(ids))), places].float().cpu().numpy()


def load_runtime(files: EncoderFiles, device: str) -> Runtime:
    if device == "cuda" and not files.config:
        raise InputError(
            "--device cuda: this encoder is an ONNX export, which runs on the CPU; leave the option out, or grow with "
            "a model that has PyTorch weights, such as sentence-transformers/all-mpnet-base-v2"
        )
    return TorchRuntime(files, device) if files.config else OnnxRuntime(files)
