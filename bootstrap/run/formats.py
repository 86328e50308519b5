"""`manifest.json` in each of its format versions. An older one is converted to the current one as it is read.

The conversion is in memory, so reading a run never writes to it; the next commit stores the current format.
"""

import contextlib
import dataclasses
import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ..core.errors import InputError
from ..storage import files, lock
from ..tagging.model import NOT_STORED

FORMAT_VERSION = 3
MANIFEST = "manifest.json"

# Until format 3 a model had a field for each of these parts, and listed its other parts under "more".
_PART_OF_FIELD = {
    "wordnet": "wordnet",
    "lexicon": "lexicon",
    "language": "word_statistics",
    "inventory": "inventory",
    "seeds": "glosses",
    "prior": "prior",
    "shared": "shared",
    "examples": "seeds",
    "taught": "seed_index",
    "network": "encoder",
    "meanings": "meanings",
    "lessons": "sample_scores",
    "alignments": "alignments",
}
_RENAMED_PARTS = {"trained.language": "trained.word_statistics", "trained.network": "trained.encoder"}
_RENAMED_IN_PENDING = {
    "new": "new_shards",
    "changed": "changed_groups",
    "removes": "removes_rows",
    "baseline": "drift_baseline",
    "best": "best_dev",
}
_ADDED_SINCE_FORMAT_1: dict[str, Any] = {
    "exported": False,
    "induction": None,
    "language_name": "",
    "classifying": None,
    "candidates": [],
    "ledger_parts": [],
}

Json = dict[str, Any]


def has_manifest(folder: str) -> bool:
    return files.entry(files.join(folder, MANIFEST)).is_file


@contextlib.contextmanager
def parsing(folder: str) -> Iterator[None]:
    """Turn any error in interpreting a folder's manifest into a message that the manifest is damaged."""
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, msgspec.ValidationError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{files.join(folder, MANIFEST)} is damaged, or not sensegrow's ({cause}); restore it or use another folder"
        ) from error


def read_manifest(folder: str) -> Any:
    """Parse a folder's manifest as it is stored. It may be of any format, or another program's."""
    with parsing(folder):
        return json.loads(files.read(files.join(folder, MANIFEST)).to_pybytes())


def write_manifest(folder: str, values: Json) -> None:
    """Replace a folder's manifest atomically, unless the lock on the folder has been lost."""
    content = json.dumps(values, indent=1).encode()

    def confirmed() -> list[bytes]:
        lock.confirm_lease(folder)  # at each attempt: the lease may have lapsed since the last
        return [content]

    files.write_blocks(files.join(folder, MANIFEST), confirmed)


def as_stored(record: Any) -> Json:
    """Convert a dataclass to the values that a manifest stores, without folder paths, so that the run may move."""
    return dataclasses.asdict(
        record, dict_factory=lambda pairs: {name: value for name, value in pairs if name not in NOT_STORED}
    )


def check_names(names: Iterable[str]) -> None:
    """Refuse a manifest that names a file outside its own folders. Call it within `parsing`."""
    for name in names:
        if "/" in name:
            raise ValueError(f"{name} is outside its folder")


def _checked_version(folder: str, values: Json) -> int:
    version: int = values["format_version"]
    if version > FORMAT_VERSION:
        path = files.join(folder, MANIFEST)
        raise InputError(f"{path} has format {version}, newer than {FORMAT_VERSION}; upgrade sensegrow")
    if version < 1:
        raise ValueError(f"there is no format {version}")
    return version


def current_model(model: Json) -> Json:
    """Convert the stored fields of a `Model` of any format to the current one."""
    if "parts" in model:
        return model
    parts = {part: model.get(name) for name, part in _PART_OF_FIELD.items()}
    parts |= {_RENAMED_PARTS.get(part, part): file for part, file in model.get("more", ())}
    current = {name: value for name, value in model.items() if name not in (*_PART_OF_FIELD, "more", "induced")}
    current["parts"] = sorted((part, file) for part, file in parts.items() if file)
    if "scheme" in parts:
        current["task"] = "classes"
    elif model.get("induced"):
        current |= {"task": "induction", "has_named_senses": False}
    return current


def _label_set(state: Json | None) -> Json | None:
    """Convert a round's record of labels from manifest format 1 or 2, where it held a model, to the current format."""
    if state is None:
        return None
    return state | {"round": state["model"].get("round", 0), "files": state.get("labels", ())}


def _pending(run: Json) -> Json:
    """Convert the record of a run's unfinished update from manifest format 1 or 2 to the current format.

    Those formats kept the model in training under one of three keys.
    """
    old = run["pending"]
    latest = old.get("latest")
    base = old.get("base")
    done = old.get("done", [])
    if latest and "start" not in done:  # format 1 did not list its steps
        done = ["start"] + ["round"] * (len(run["rounds"]) - run["intakes"][-1]["first_round"])
    furthest = latest or base
    prepared = old.get("prepared")
    return {_RENAMED_IN_PENDING.get(name, name): value for name, value in old.items()} | {
        "model": current_model(furthest["model"] if furthest else old["target"]),
        "prepared_characters": run["characters"] if prepared is None else prepared,
        "done": done,
        "carried": _label_set(base),
        "carried_model": current_model(base["model"]) if base and latest else None,
        "latest": _label_set(latest),
    }


def _task_name(run: Json) -> str:
    """Infer the task of a run from its options, since manifest formats 1 and 2 did not name it."""
    if run["classifying"]:
        return "classes"
    return "senses" if run["induction"] is None else "induction"


def current_run(folder: str, values: Json) -> Json:
    """Convert a run's manifest of any format to the current one, or refuse it. Call it within `parsing`."""
    if _checked_version(folder, values) == FORMAT_VERSION:
        return values
    run = _ADDED_SINCE_FORMAT_1 | values
    return run | {
        "task": _task_name(run),
        "kept": run["kept"] and current_model(run["kept"]),
        "published": _label_set(run["published"]),
        "pending": run["pending"] and _pending(run),
        "rounds": [record | {"model": record["model"] and current_model(record["model"])} for record in run["rounds"]],
        # Format 1 did not count a shard's characters. Its size stands in, until the next intake counts them.
        "shards": [shard | {"characters": shard.get("characters") or shard["size"]} for shard in run["shards"]],
    }


def current_sentence_folder(folder: str, values: Json) -> Json:
    """Convert the manifest of a sentence model or an index to the current format. Call it within `parsing`."""
    if _checked_version(folder, values) == FORMAT_VERSION:
        return values
    sources = values["sources"]
    models = {name: current_model(sources[name]) for name in ("language", "trained_on") if name in sources}
    return values | {"sources": sources | models}
