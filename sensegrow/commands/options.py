"""Options that several commands share. None stands for "not given", so that a run can keep its own setting."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Overrides, check_device
from sensegrow.config import split
from sensegrow.terminal import TerminalReporter, show

if TYPE_CHECKING:
    from sensegrow.bootstrap.core.settings import Settings
    from sensegrow.bootstrap.run.task import Task
    from sensegrow.bootstrap.tagging.model import Model
    from sensegrow.transforms.runners.runner import Runner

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
TeacherFile = Annotated[
    str | None, Option(metavar="FILE.py", help="Your own function, such as an LLM, that answers questions.")
]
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


def reading(
    documents: str | None,
    text_field: str | None,
    id_field: str | None,
    keep: str | None,
    encoding: str | None,
    strict: bool,
) -> Overrides:
    """Collect the options for reading a corpus that were given."""
    return Overrides(
        documents=documents,
        text_field=text_field,
        id_field=id_field,
        keep=split(keep),
        encoding=encoding,
        strict=strict or None,
    )


def switched(option: str, on: bool, off: bool) -> bool | None:
    """What a flag and its opposite ask for; None if neither is given."""
    if on and off:
        raise InputError(f"--{option} and --no-{option} contradict each other; give one")
    return on if on or off else None


def show_dry_run(command: str, corpus: list[str], out: str, settings: "Settings", runner: "Runner") -> None:
    from sensegrow.transforms.jobs.dry_run import dry_run

    for title, job in dry_run(command, corpus, out, settings, runner).items():
        show(f"{title}: a valid job of {len(job.proto_pipeline.components.transforms):,} transforms")
    show("That was a dry run: nothing was read, written or submitted.")


def open_model(run: str | None, wordnet: str | None, offline: bool, round: int | None = None) -> "Model":
    """A run's model, which has its own WordNet, or else WordNet's gloss model."""
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.bootstrap.tagging.cache import dictionary_model

    if run is not None:
        return open_run(run).model(round)
    return dictionary_model(wordnet, offline, TerminalReporter().say)


def require_words(task: "Task", option: str, value: object) -> None:
    """Refuse an option about words that is given for a run of whole texts."""
    if value and task.labels_texts:
        raise InputError(f"{option}: this run labels whole texts, and no words in them; leave it out")


def for_a_corpus(model: "Model", documents: str) -> "Model":
    """The model for text that is cut into such documents. One of pairs is refused."""
    from sensegrow.bootstrap.run.task import task_of

    if task_of(model).labels_texts:
        from sensegrow.bootstrap.tasks.sentences.labelling import require_single_texts

        require_single_texts(model)
    return dataclasses.replace(model, corpus_documents=documents)


def usable(model: "Model", trust_rules: bool, no_encoder: bool, device: str = "auto") -> "Model":
    """The model as the user wants it to tag."""
    from sensegrow.bootstrap.run.task import task_of

    check_device(device)
    for file in model.rules:
        if file.is_code and not (trust_rules or task_of(model).labels_texts):  # rules are no part of such a model
            TerminalReporter().warn(
                f"the Python rules of {file.source} are left out; "
                f"read {model.path(file.stored)}, and allow it with --trust-rules"
            )
    return model.for_tagging(trust_rules, not no_encoder, device)
