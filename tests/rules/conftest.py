import dataclasses

import pytest

from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.tagging.targets import choose_inventory
from sensegrow.bootstrap.text.prepared import prepare_texts
from sensegrow.rules.loading import load_tagger
from sensegrow.rules.user_files import store_rules


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return str(tmp_path_factory.mktemp("models"))


@pytest.fixture
def voter(model, folder):
    """A function from a text and a word to each rule's vote on that word."""

    def voter(*rules, inventory=None, warn=lambda _: None):
        own = dataclasses.replace(model.copied_to(folder), rules=store_rules([*map(str, rules)], folder), run_code=True)
        if inventory:
            own = own.with_part(INVENTORY, choose_inventory(model, (), str(inventory)))
        tagger = load_tagger(own, warn=warn)

        def votes(text, word):
            reading = tagger.read(prepare_texts([text]))
            found = tagger.find(reading)
            row = tagger.inventory.lemma.take(found.group).to_pylist().index(word)
            cast = zip(tagger.rules, tagger.advise(reading, found).votes, strict=True)
            return {
                rule.name: str(tagger.inventory.sense[sense])
                for rule, each in cast
                for sense in each.sense[each.row == row]
            }

        return votes

    return voter
