"""Options that several commands share, and their handling.

None stands for "not given", so that a run can keep its own setting.
"""

import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Overrides, Settings, check_device
from sensegrow.config import split
from sensegrow.terminal import TerminalReporter, safe, show

if TYPE_CHECKING:
    from sensegrow.bootstrap.tagging.model import Model
    from sensegrow.rules.llm.teacher import LlmTeacher
    from sensegrow.transforms.runners.runner import Runner

FORMATS = "The suffix gives the format: .jsonl, .json, .csv, .tsv, .parquet or .xlsx."

WordNetPath = Annotated[str | None, Option(metavar="PATH", help="WordNet's database files, WN-LMF or a tab file.")]
Offline = Annotated[bool, Option("--offline", help="Never fetch WordNet.")]
Verbose = Annotated[bool, Option("--verbose", help="Show Beam's logs, and tracebacks.")]
Quiet = Annotated[bool, Option("--quiet", help="Print only warnings and errors.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
RunFolder = Annotated[
    str | None,
    Option("--run", metavar="RUN", help="The run whose model to use. [default: WordNet's seed model]"),
]
Keys = Annotated[str | None, Option(metavar="KEYFILE", help="The gold senses of all-words XML.")]
TrustRules = Annotated[bool, Option("--trust-rules", help="Run the Python rules that the run holds.")]
NoEncoder = Annotated[bool, Option("--no-encoder", help="Leave out the run's encoder: much faster, and less accurate.")]

EncoderName = Annotated[str | None, Option(metavar="NAME", help="A Hugging Face model or its folder, as a teacher.")]
TeacherFile = Annotated[str | None, Option(metavar="FILE.py", help="Your own function that answers questions.")]
Llm = Annotated[str | None, Option(metavar="MODEL", help="An LLM that answers questions. Your text is sent to it.")]
LlmUrl = Annotated[
    str | None, Option(metavar="URL", help="Its OpenAI-compatible server. [default: $OPENAI_BASE_URL, or else none]")
]
LlmConcurrency = Annotated[int | None, Option(metavar="N", help="The most requests to it at once. [default: 16]")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where an encoder with PyTorch weights runs.")]
SomeWords = Annotated[str | None, Option("--words", metavar="bank.n,bass", help="Only these words of the run.")]
RandomSeed = Annotated[int | None, Option(metavar="N", help="[default: 0]")]
Floor = Annotated[float, Option(metavar="P", help="Below this, the sense is null.")]

Documents = Annotated[
    str | None, Option(metavar="auto|file|line|paragraph", help="What a document is. [default: auto]")
]
TextField = Annotated[str | None, Option(metavar="FIELD", help="The records' field of text. [default: text]")]
IdField = Annotated[str | None, Option(metavar="FIELD", help="The field to copy to doc_id. [default: id]")]
ReplaceById = Annotated[
    bool, Option("--replace-by-id", help="From now on, a record replaces the earlier ones with its id.")
]
NoReplaceById = Annotated[bool, Option("--no-replace-by-id", help="From now on, it joins them. [default]")]
Closed = Annotated[bool, Option("--closed", help="Your list is complete: take no use for one that it lacks.")]
NoClosed = Annotated[bool, Option("--no-closed", help="Allow for uses that your list lacks. [default]")]
Keep = Annotated[str | None, Option(metavar="FIELD,...", help="More fields to copy to the output.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of the corpus files. [default: UTF-8, or as a BOM says]")]
Strict = Annotated[bool, Option("--strict", help="Stop at text that cannot be read, and not just warn.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Local worker processes. [default: all cores; one for under 4 MB]")
]

# Of the commands under `sentences`.
Corpus = Annotated[list[str], Argument(metavar="CORPUS...", help="Files, folders or globs.")]
ModelFolder = Annotated[str, Argument(metavar="MODEL", help="A folder that train or grow wrote.")]
Run = Annotated[
    str | None, Option("--run", metavar="RUN", help="Use the word vectors of this run of senses. [default: WordNet's]")
]
Encoder = Annotated[
    str | None, Option(metavar="NAME", help="An ONNX encoder's folder or Hub name, such as Xenova/all-MiniLM-L6-v2.")
]
Network = Annotated[
    str | None, Option(metavar="MODEL", help="Use the vectors of this trained cnn, malstm or skip-thought model.")
]
Representation = Annotated[
    str | None,
    Option(metavar="NAME,...", help="Some of bag, vectors, encoder and network. [default: all that are given]"),
]
Positive = Annotated[
    str | None,
    Option(metavar="LABEL", help="The label whose F1 counts; for paraphrase, the one that marks a paraphrase."),
]
TrainingSeed = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="For whatever is drawn by chance.")]


def reading(
    documents: str | None,
    text_field: str | None,
    id_field: str | None,
    keep: str | None,
    encoding: str | None,
    strict: bool,
) -> Overrides:
    """Return, as settings, the command-line options that say how to read a corpus. One not given is None."""
    return Overrides(
        documents=documents,
        text_field=text_field,
        id_field=id_field,
        keep=split(keep),
        encoding=encoding,
        strict=strict or None,
    )


def switched(option: str, on: bool, off: bool) -> bool | None:
    """Return True for `--OPTION`, False for `--no-OPTION` and None for neither. Refuse both."""
    if on and off:
        raise InputError(f"--{option} and --no-{option} contradict each other; give one")
    return on if on or off else None


def opened_llm(
    model: str | None, url: str | None, concurrency: int | None, json: bool = False, quiet: bool = False
) -> "AbstractContextManager[LlmTeacher | None]":
    """Open the teacher of `--llm`, or give None without that option. With `--json` its lines go to standard error."""
    from sensegrow.rules.llm.teacher import open_llm

    def show_line(line: str) -> None:
        print(safe(line), file=sys.stderr if json else sys.stdout, flush=True)

    return open_llm(model, url, concurrency, show_line, quiet)


def show_dry_run(command: str, corpus: list[str], out: str, settings: Settings, runner: "Runner") -> None:
    """Build and validate a command's Beam jobs without running them, and print their sizes."""
    from sensegrow.transforms.jobs.dry_run import dry_run

    for title, job in dry_run(command, corpus, out, settings, runner).items():
        show(f"{title}: a valid job of {len(job.proto_pipeline.components.transforms):,} transforms")
    show("That was a dry run: nothing was read, written or submitted.")


def open_model(run: str | None, wordnet: str | None, offline: bool, round: int | None = None) -> "Model":
    """Open a run's model or, with no run, the seed model of WordNet's glosses."""
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.bootstrap.tagging.dictionaries import dictionary_model

    if run is not None:
        return open_run(run).model(round)
    return dictionary_model(wordnet, offline, TerminalReporter().say)


def tagging_model(model: "Model", trust_rules: bool, no_encoder: bool, device: str = "auto") -> "Model":
    """Apply `--trust-rules`, `--no-encoder` and `--device` to a model."""
    from sensegrow.views.tasks import views_of

    check_device(device)
    return views_of(model).tagging_model(model, trust_rules, no_encoder, device)


def check_not_input(option: str, path: str | None, folder: str, *inputs: str | None) -> None:
    """Refuse an output path that would change an input, or the model or index in `folder`."""
    from sensegrow.bootstrap.storage import files
    from sensegrow.bootstrap.tasks.sentences.folder import own_paths

    for protected in filter(None, [*inputs, *own_paths(folder)]):
        if path is not None and f"{files.absolute(path)}/".startswith(f"{files.absolute(protected)}/"):
            raise InputError(f"{option} {path} would overwrite or change the input {protected}; choose another name")
