"""A new kind of evidence is one class, its loader, and one line in the registry."""

from dataclasses import dataclass, replace

import numpy as np

import sensegrow
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.evidence import registry
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, ModelPart
from sensegrow.bootstrap.evidence.votes import Boosts
from sensegrow.bootstrap.run.folder import open_run, save


@dataclass(frozen=True)
class Favourites:
    """Adds its log odds to one sense of each word."""

    sense: Array
    name = "favourite"
    costly = False

    def boosts(self, reading, found):
        return Boosts(np.arange(len(found)), self.sense[found.group], np.full(len(found), 500, np.float32))


FAVOURITES = ModelPart("favourites", Favourites)


def load_favourites(model, threads, reporter):
    return model.get(FAVOURITES)


def test_new_evidence_is_stored_decides_and_explains_itself(monkeypatch, cli, grow_demo, labels, tmp_path):
    monkeypatch.setattr(registry, "SOURCES", [*registry.SOURCES, f"{__name__}:load_favourites"])
    assert grow_demo("--rounds", 0).status == 0
    run = open_run(str(tmp_path / "run"))
    inventory = run.model().load(INVENTORY)
    last = inventory.sense_offsets[1:] - 1
    save(replace(run, kept=run.model().with_part(FAVOURITES, Favourites(last))))

    assert grow_demo("--rounds", 1).status == 0
    assert {row["sense"] for row in labels()} == set(inventory.sense.take(last).to_pylist())
    assert sensegrow.load(tmp_path / "run").tag("The crane flew.")[0].sense in inventory.sense.take(last).to_pylist()
    assert "favourite" in cli("tag", "--run", tmp_path / "run", "--text", "The crane flew.", "--explain").out
