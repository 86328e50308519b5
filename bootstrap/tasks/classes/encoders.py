"""The encoder that a new run of classes gets if the user names none."""

import contextlib
from collections.abc import Iterator

from ...core.errors import InputError
from ...text.languages import ENGLISH

_ENGLISH = "Xenova/all-MiniLM-L6-v2"
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def default_encoder(language: str | None) -> str:
    """Return the name on the Hugging Face Hub of the default encoder for a value of `--language`."""
    return _ENGLISH if language in (None, ENGLISH.code) else _MULTILINGUAL


@contextlib.contextmanager
def explaining_default_encoder(name: str | None) -> Iterator[None]:
    """If the encoder that the block fetches is a default one and does not come, say how to do without the Hub."""
    try:
        yield
    except InputError as error:
        cause = str(error).removeprefix(f"--encoder {name} ")
        if name not in (_ENGLISH, _MULTILINGUAL) or cause == str(error):
            raise
        raise InputError(
            f"the encoder {name} could not be fetched: it {cause.rpartition('; ')[0]}; give --encoder FOLDER with a "
            "copy of it, or --no-encoder, which is faster and less accurate"
        ) from error
