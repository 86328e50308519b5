"""A folder that serves `--run` for tagging, and holds no sentence of the corpus."""

import dataclasses
from typing import Any

import pyarrow as pa

from ..core.errors import InputError
from ..core.settings import Settings
from ..evidence.model_parts import INVENTORY
from ..run.folder import commit, open_run, save
from ..run.formats import has_manifest
from ..run.manifest import ClassOptions, InductionOptions
from ..run.state import RunState
from ..storage import bundles, files
from ..storage.lock import sole_writer


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, tuple):
        return tuple(_renamed(each, names) for each in value)
    return names.get(value, value) if isinstance(value, str) else value


def export_model(run: RunState, folder: str, encoder: bool = True) -> None:
    """Write the run's model over any earlier export. An inventory's examples may be quotations, and are left out."""
    held = [name for name in files.names(folder) if not name.startswith(".")]
    if files.absolute(folder) == run.folder or (held and not (has_manifest(folder) and open_run(folder).exported)):
        raise InputError(f"--out {folder} is not empty; choose a new folder")
    model = run.model().for_tagging(False, encoder)
    inventory = run.model().load(INVENTORY)
    settings = Settings(words=run.settings.words, discourse=run.settings.discourse, corpus=run.settings.corpus)
    out = RunState(
        settings,
        run.wordnet_version,
        run.task,
        exported=True,
        language_name=run.language_name,
        induction=run.induction and InductionOptions(),
        classifying=run.classifying and ClassOptions(),
        folder=files.absolute(folder),
    )
    nothing = pa.array([[]] * len(inventory.sense), inventory.examples.type)
    described = inventory.description.to_pylist()
    definitions = [text and "\n\n".join(inventory.definitions(sense)) for sense, text in enumerate(described)]
    with sole_writer(folder):
        if not has_manifest(folder):  # it marks the folder as ours, should this be cut off
            commit(out)
        names = {}
        for name in set(model.names()) - {model.file(INVENTORY)}:
            stem = name.partition("-")[0]
            ending = name.rpartition(".")[2]
            content = bundles.compressed(model.path(name)) if ending == "arrow" else files.read(model.path(name))
            names[name] = bundles.store_file(content, out.path("models"), stem, ending)
        renamed = dataclasses.replace(model, **{field: _renamed(value, names) for field, value in vars(model).items()})
        bare = dataclasses.replace(inventory, examples=nothing, description=pa.array(definitions, pa.string()))
        save(dataclasses.replace(out, kept=out.located(renamed).with_part(INVENTORY, bare)))
