"""Fetch a model's files from the Hugging Face Hub, and tell a file that the model lacks from one that did not come."""

from http import HTTPStatus
from pathlib import Path

from ...core.errors import InputError
from .libraries import library


def _first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


def hub_file(name: str, file: str, offline: bool) -> Path | None:
    """The cached copy of a file of the model `name`, or None if it has none. Offline, the cache is the whole model."""
    hub = library("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(name, file, local_files_only=offline))
    except hub.errors.RemoteEntryNotFoundError:
        return None
    except hub.errors.LocalEntryNotFoundError as error:  # the file is not cached, and did not come
        cause = error.__cause__ or error
        if offline or isinstance(cause, hub.errors.OfflineModeIsEnabled):
            return None
        if isinstance(cause, hub.errors.HfHubHTTPError) and cause.response.status_code == HTTPStatus.NOT_FOUND:
            return None  # a mirror's 404 lacks the header by which the library knows it
        if hub.try_to_load_from_cache(name, file) is hub._CACHED_NO_EXIST:  # the Hub has said so before
            return None
        raise InputError(
            f"--encoder {name} is no folder, and the Hugging Face Hub did not answer for its {file} "
            f"({_first_line(cause)}); try again later, or give --offline if the whole model is in the cache"
        ) from error
    except Exception as error:
        raise InputError(
            f"--encoder {name} is no folder, and the Hugging Face Hub does not give its {file} ({_first_line(error)}); "
            "try again, or check the name, such as Xenova/all-MiniLM-L6-v2"
        ) from error
