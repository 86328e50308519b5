"""Take what people said of forgotten texts out of a run of whole texts, since it quotes them."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.run.folder import CANDIDATES, RunFolder
from sensegrow.bootstrap.run.sheet import said_in, write_sheet
from sensegrow.bootstrap.storage.parts import Part, read_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.growing.candidates import PARTNER
from sensegrow.bootstrap.tasks.sentences.growing.given import GivenTexts, repeats
from sensegrow.bootstrap.tasks.sentences.growing.parts import GIVEN, VOTERS, Voters
from sensegrow.bootstrap.tasks.sentences.scheme import Scheme, as_model, sources_of
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items, text_columns


def _repeats_from(run: RunFolder, sources: Sequence[str], columns: Sequence[str]) -> Array:
    """The `repeat` of the candidates that only these sources have."""
    parts = [Part(run.path(CANDIDATES, each.name)) for each in run.candidates if each.shard != GIVEN]
    theirs, others = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for table in read_parts(parts, ["repeat", *columns]):
        is_theirs = np.any([pc.is_in(table[name], pa.array(sources)).to_numpy() for name in columns], axis=0)
        theirs.append(table["repeat"].to_numpy()[is_theirs])
        others.append(table["repeat"].to_numpy()[~is_theirs])
    return np.setdiff1d(np.concatenate(theirs), np.concatenate(others))


def without_texts(run: RunFolder, sources: Sequence[str]) -> Model:
    """Remove these sources' rows from the sheet, and give a model to grow anew that has no decision on them."""
    old, scheme = run.model(), Scheme.of(run.model())
    gone = _repeats_from(run, sources, ["source", *[PARTNER["source"]] * (scheme.name != CLASSIFY)])
    write_sheet(
        run.folder,
        text_columns(scheme.name),
        (),
        lambda sides: repeats(Items(tuple([each] for each in sides)))[0] not in gone,
    )
    run.store("sheet", said_in(()))  # the next grow reads the sheet again
    given = old.load_part("examples", GivenTexts)
    assert given is not None
    model = as_model(sources_of(old), scheme.task, scheme.unit, scheme.options)
    model = dataclasses.replace(model, inventory=old.inventory, rules=old.rules)
    return model.with_parts(**{"examples": given.without_decisions(gone, sources), VOTERS: Voters.of(old)})
