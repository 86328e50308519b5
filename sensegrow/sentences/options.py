"""Options that several sentence commands share."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.commands.options import reading

if TYPE_CHECKING:
    from sensegrow.bootstrap.core.settings import CorpusOptions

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
RandomSeed = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="For whatever is drawn by chance.")]


def corpus_options(
    documents: str | None,
    text_field: str | None,
    id_field: str | None,
    encoding: str | None,
    strict: bool,
    keep: str | None = None,
) -> "CorpusOptions":
    return Settings().updated(reading(documents, text_field, id_field, keep, encoding, strict)).corpus


def check_not_input(option: str, path: str | None, folder: str, *inputs: str | None) -> None:
    """Refuse an output path that would change an input, or the model or index in `folder`."""
    from sensegrow.bootstrap.storage import files
    from sensegrow.bootstrap.tasks.sentences.folder import own_paths

    for each in filter(None, [*inputs, *own_paths(folder)]):
        if path is not None and f"{files.absolute(path)}/".startswith(f"{files.absolute(each)}/"):
            raise InputError(f"{option} {path} would overwrite or change the input {each}; choose another name")
