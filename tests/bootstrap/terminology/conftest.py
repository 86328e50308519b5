from dataclasses import dataclass

import pytest

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.terminology.reading import read_terminology
from sensegrow.bootstrap.terminology.terminology import NameScope, Terminology


@dataclass
class Read:
    """A terminology in plain Python, by id."""

    terminology: Terminology
    notes: list[str]

    @property
    def ids(self):
        return self.terminology.id.to_pylist()

    def _by_concept(self, values, offsets):
        return {concept: values[offsets[at] : offsets[at + 1]] for at, concept in enumerate(self.ids)}

    @property
    def names(self):
        scopes = [NameScope(scope).name for scope in self.terminology.scope]
        names = list(zip(self.terminology.name.to_pylist(), scopes, strict=True))
        return self._by_concept(names, self.terminology.name_offsets)

    @property
    def parents(self):
        return self._by_concept([self.ids[at] for at in self.terminology.parent], self.terminology.parent_offsets)

    @property
    def definitions(self):
        return dict(zip(self.ids, self.terminology.definition.to_pylist(), strict=True))

    @property
    def successors(self):
        successors = [self.ids[at] if at >= 0 else None for at in self.terminology.successor]
        return dict(zip(self.terminology.former_id.to_pylist(), successors, strict=True))

    def note(self, words):
        (note,) = [note for note in self.notes if words in note]
        return note


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGROW_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def read(write, tmp_path):
    """Write a file, unless no content is given, and read it."""

    def read(name, content=None, **options):
        path = tmp_path / name if content is None else write(name, content)
        notes = []
        return Read(read_terminology(str(path), note=notes.append, **options), notes)

    return read


@pytest.fixture
def refusal(read):
    def refusal(name, content=None, **options):
        with pytest.raises(InputError) as raised:
            read(name, content, **options)
        assert name in str(raised.value)
        assert "\n" not in str(raised.value)
        return str(raised.value)

    return refusal
