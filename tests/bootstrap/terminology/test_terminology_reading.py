import dataclasses
import graphlib
import random
import subprocess
import sys

import numpy as np
import pytest

from sensegrow.bootstrap.storage import bundles
from sensegrow.bootstrap.terminology.hierarchy import descendants, roll_up
from sensegrow.bootstrap.terminology.terminology import Terminology


def term(number, *clauses):
    return "\n".join([f"[Term]\nid: T:{number}\nname: term {number}", *clauses, "\n"])


def obo_of(parents):
    return "".join(term(child, *(f"is_a: T:{parent}" for parent in above)) for child, above in parents.items())


OBSOLETE = "is_obsolete: true"
RELEASE = "".join(
    [
        term(1),
        term(2, "is_a: T:1", "alt_id: T:20", "alt_id: T:1"),
        term(3, "is_a: T:5", "is_a: T:2"),
        term(4, "is_a: T:1", "alt_id: T:40"),
        term(5, OBSOLETE, "replaced_by: T:6", "alt_id: T:50"),
        term(6, OBSOLETE, "replaced_by: T:20"),
        term(7, OBSOLETE),
        term(8, OBSOLETE, "replaced_by: T:3", "replaced_by: T:4"),
        term(9, OBSOLETE, "replaced_by: T:9"),
    ]
)


def test_former_ids_follow_chains_of_replacements(read):
    release = read("a.obo", RELEASE)
    assert release.parents == {"T:1": [], "T:2": ["T:1"], "T:3": ["T:2"], "T:4": ["T:1"]}
    merged = dict.fromkeys(["T:20", "T:5", "T:50", "T:6"], "T:2")
    assert release.successors == {**merged, "T:40": "T:4", "T:7": None, "T:8": None, "T:9": None}
    assert release.note("no successor").endswith("(2): T:8, T:9")
    assert release.note("only as former ids").endswith("(5): T:5, T:6, T:7, ...")
    assert release.note("also the ids of current").endswith("T:1")


@pytest.mark.parametrize("root", ["T:2", "t_2", " T:50", "http://purl.obolibrary.org/obo/T_2"])
def test_under_keeps_a_branch_by_any_spelling_of_its_id(read, root):
    branch = read("a.obo", RELEASE, under=[root])
    assert branch.parents == {"T:2": [], "T:3": ["T:2"]}
    assert branch.successors["T:5"] == "T:2"
    assert "T:40" not in branch.successors


def test_under_takes_several_ids_and_names_a_bad_one(read, refusal):
    assert read("a.obo", RELEASE, under=["T:4", "T:3"]).ids == ["T:3", "T:4"]
    assert 'no concept "T:99"; give --under an id of the file, such as "T:1"' in refusal("a.obo", under=["T:1", "T:99"])
    assert '"T:7" is obsolete' in refusal("a.obo", under=["T:7"])


def test_under_takes_the_end_of_an_iri_unless_it_is_ambiguous(read, refusal):
    table = "id,name\nhttp://example.org/a/E_1,a\nhttp://example.org/a/x,b\nhttp://example.org/b#x,c\n"
    assert read("a.csv", table, under=["E:1"]).ids == ["http://example.org/a/E_1"]
    assert "could be any of http://example.org/a/x, http://example.org/b#x" in refusal("a.csv", under=["x"])


def test_stanzas_with_one_id_are_merged_with_a_note(read):
    merged = read("a.obo", term(1) + term(2) + term(2, "is_a: T:1", 'synonym: "saw" EXACT []'))
    assert merged.names["T:2"] == [("term 2", "PREFERRED"), ("saw", "EXACT")]
    assert merged.parents["T:2"] == ["T:1"]
    assert "T:2 (line 9)" in merged.note("same id")


def test_a_cycle_in_an_ontology_is_named_and_stays_under_its_root(read):
    cyclic = read("a.obo", obo_of({1: [3], 2: [1], 3: [2, 4], 4: []}), under=["T:4"])
    assert cyclic.parents == {"T:1": ["T:3"], "T:2": ["T:1"], "T:3": ["T:4"], "T:4": []}
    assert cyclic.note("cycles").endswith("T:3 -> T:2 -> T:1 -> T:3")


@pytest.mark.parametrize("seed", range(10))
def test_any_hierarchy_loses_its_cycles_and_then_agrees_with_a_plain_search(read, seed):
    chance = random.Random(seed)
    given = {child: chance.sample(range(30), chance.randrange(4)) for child in range(30)}
    result = read("a.obo", obo_of(given))
    ancestors = {}
    for concept in graphlib.TopologicalSorter(result.parents).static_order():  # which refuses a cycle
        ancestors[concept] = {concept}.union(*(ancestors[parent] for parent in result.parents[concept]))

    counts = {concept: chance.choice([0, 1, 5]) for concept in result.ids}
    totals = [sum(counts[lower] for lower in counts if upper in ancestors[lower]) for upper in counts]
    assert roll_up(result.terminology, np.array(list(counts.values()))).tolist() == totals
    assert not roll_up(result.terminology, np.zeros(30, int)).any()
    for roots in ([], [3], [3, 17]):
        below = [any(result.ids[root] in ancestors[concept] for root in roots) for concept in result.ids]
        assert descendants(result.terminology, np.array(roots, int)).tolist() == below


@pytest.mark.parametrize("content", [RELEASE, term(1)], ids=["full", "empty arrays"])
def test_a_terminology_round_trips_through_a_bundle(read, write, content):
    original = read("a.obo", content).terminology
    loaded = bundles.load(Terminology, str(write("a.arrow", bundles.encode(original).to_pybytes())))
    for field in dataclasses.fields(Terminology):
        assert type(getattr(loaded, field.name)) is type(getattr(original, field.name))
        np.testing.assert_equal(getattr(loaded, field.name).tolist(), getattr(original, field.name).tolist())


def test_the_cache_knows_content_and_arguments_and_repeats_the_notes(read, cache):
    first = read("a.obo", RELEASE)
    copy = read("b.obo", RELEASE)
    assert len(list(cache.rglob("*.arrow"))) == 1
    assert copy.notes == [note.replace("a.obo", "b.obo") for note in first.notes]
    assert read("a.obo", under=["T:4"]).ids == ["T:4"]
    assert read("a.obo", term(5)).ids == ["T:5"]


def test_a_cached_terminology_loads_no_parser(read, tmp_path):
    read("a.obo", RELEASE)
    code = f"""import sys
from sensegrow.bootstrap.terminology.reading import read_terminology
assert len(read_terminology({str(tmp_path / "a.obo")!r})) == 4
assert not {{"lxml", "pyoxigraph", "scipy"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_damaged_cache_is_replaced_and_an_unwritable_one_is_noted(read, cache, monkeypatch):
    first = read("a.obo", RELEASE)
    (stored,) = cache.rglob("*.arrow")
    stored.write_bytes(stored.read_bytes()[:100])
    assert read("a.obo").names == first.names
    assert stored.stat().st_size > 100
    monkeypatch.setenv("SENSEGROW_CACHE", str(stored))  # a file, where a folder is needed
    assert "set SENSEGROW_CACHE" in read("a.obo").note("cannot write")
