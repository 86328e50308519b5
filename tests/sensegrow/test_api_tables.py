"""The API with tables in memory, spans and tokens."""

import json
import logging
import pickle
from pathlib import Path

import datasets
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow
from sensegrow.bootstrap.core.machine import cache_folder

CRANE = {"crane": {"bird": "a tall wading bird of marshes", "machine": {"definition": "a machine that lifts loads"}}}
LIFTS, NESTS = "A crane lifted the steel beams.", "Cranes nest in the marsh."


@pytest.fixture(scope="module")
def run(demo_run):
    return sensegrow.load(demo_run)


@pytest.fixture(scope="module")
def seed_model():
    return sensegrow.load()


def test_every_kind_of_table_grows_what_its_file_does(cli, demo_data, demo_records, write, tmp_path):
    def rows(name, corpus, inventory, seeds):
        run = sensegrow.grow(corpus, tmp_path / name, inventory=inventory, seeds=seeds, rounds=1)
        return run.labels().drop_columns("source").sort_by("id").to_pylist()

    seed = {"text": "The [[crane]] flew off.", "sense": "bird"}
    senses = write(
        "s.csv",
        "lemma,sense,definition\ncrane,bird,a tall wading bird of marshes\ncrane,machine,a machine that lifts loads\n",
    )
    expected = rows("files", demo_data / "corpus.jsonl", senses, write("seeds.jsonl", [seed]))
    frame = pd.DataFrame([*demo_records, {"id": "empty"}]).assign(unread=object())
    assert len(expected) > 5
    assert rows("pandas", frame, CRANE, {seed["text"]: "bird"}) == expected
    assert (
        rows(
            "datasets",
            datasets.Dataset.from_list(demo_records).shuffle(0),
            pa.Table.from_pandas(pd.read_csv(senses)),
            [seed],
        )
        == expected
    )
    (spooled,) = json.loads((tmp_path / "pandas" / "manifest.json").read_text())["inputs"]
    assert Path(spooled["path"]).is_relative_to(cache_folder())
    assert not Path(spooled["path"]).parent.exists()
    again = cli("grow", "--out", tmp_path / "pandas", "--json")
    assert (again.rows()[0]["changed"], again.err) == (False, "")
    with pytest.raises(sensegrow.InputError, match="row 1"):
        sensegrow.grow([], tmp_path / "pandas", inventory={"crane": {"bird": ""}})
    assert len(list((tmp_path / "pandas" / ".tables").iterdir())) == 2


def test_induce_takes_a_table(demo_records, tmp_path):
    table = pa.table({"body": [each["text"] for each in demo_records]})
    with pytest.raises(sensegrow.InputError, match='no column "text"; name one of body'):
        sensegrow.induce(table, tmp_path / "run", words=["crane"])
    run = sensegrow.induce(table, tmp_path / "run", words=["crane"], senses=2, text_field="body")
    assert len(run.senses("crane")) == len(run.tag(LIFTS)[0].probabilities) == 2


def test_a_column_joins_back_and_is_still_a_list(run):
    frame = pd.DataFrame({"text": [LIFTS, None, f"{NESTS} A python hissed."]}, index=["a", "b", "c"])
    tagged = run.tag(frame["text"])
    joined = frame.join(tagged.to_pandas())
    assert list(zip(joined.index, joined["lemma"].fillna(""), strict=True)) == [
        ("a", "crane"),
        ("b", ""),
        ("c", "crane"),
        ("c", "python"),
    ]
    assert tagged == run.tag(frame) == run.tag(pa.array(frame["text"])) == pickle.loads(pickle.dumps(tagged))
    assert tagged.to_arrow()["row"].to_pylist() == [0, 2, 2]
    assert frame.assign(labels=tagged)["labels"].map(len).tolist() == [1, 0, 2]
    with pytest.raises(sensegrow.InputError, match='no column "text"'):
        run.tag(frame.rename(columns={"text": "body"}))


def test_a_label_has_its_definition_synset_and_probabilities(run, seed_model):
    (label,) = run.tag(LIFTS)
    assert (label.synset, label.definition) == ("crane.n.04", run.senses("crane")[1].definition)
    assert label.probabilities == pytest.approx({"crane_machine": label.confidence, "crane_bird": 1 - label.confidence})
    assert len({label, run.tag(LIFTS)[0]}) == 1
    for each in seed_model.tag("She paid her wages into the bank to buy an aardvark."):
        assert sum(each.probabilities.values()) == pytest.approx(1, abs=1e-4)
        assert max(each.probabilities, key=each.probabilities.get) == each.sense
        assert list(each.probabilities) == [own.sense for own in seed_model.senses(f"{each.lemma}.{each.pos}")]
    (doubted,) = run.tag("A crane.", min_confidence=1)
    assert (doubted.sense, doubted.definition, len(doubted.probabilities)) == (None, None, 2)


def test_spans_are_labelled_in_their_order(run, seed_model):
    text = "🏦 " + "It rained. " * 4000 + "The river bank had an aardvark and a hot dog, zzyzx."
    words = ["dog", "bank", "aardvark", "zzyzx", "hot dog", "bank", ","]
    labels = seed_model.tag(text, spans=[(text.index(each), text.index(each) + len(each)) for each in words])
    assert [each.word for each in labels] == words
    assert [each.lemma for each in labels if each.sense] == ["dog", "bank", "aardvark", "hot_dog", "bank"]
    assert labels[1].synset == "bank.n.01"
    assert run.tag([LIFTS, NESTS], spans=[[(2, 7)], []]) == [run.tag(LIFTS), []]
    for wrong in [(7, 2)], [(0, 99)], [2, 7]:
        with pytest.raises(sensegrow.InputError, match="span"):
            run.tag(LIFTS, spans=wrong)


@given(st.lists(st.lists(st.integers(0, 40), min_size=2, max_size=2, unique=True).map(sorted), max_size=4))
def test_any_spans_get_a_label_each(seed_model, spans):
    text = "Café 🏦:  the well-known banks took off.  "
    assert [(each.start, each.end) for each in seed_model.tag(text, spans=spans)] == list(map(tuple, spans))


def test_tokens_are_not_misread_in_silence(run, caplog):
    tokens = ["A", "crane", "lifted", "the", "steel", "."]
    assert [each and each.sense for each in run.tag(tokens, tokens=True)] == [None, "crane_machine", *[None] * 4]
    assert run.tag([tokens, []], tokens=True) == [run.tag(tokens, tokens=True), []]
    with caplog.at_level(logging.WARNING):
        assert len(run.tag(tokens)) == len(tokens)
    assert "tokens=True" in caplog.text
    with pytest.raises(TypeError, match="tokens=True"):
        run.tag([tokens])


def test_explain_weak_spots_and_evaluate_agree_with_the_commands(cli, run, demo_run):
    (why,), (row,) = run.explain(LIFTS), cli("tag", "--run", demo_run, "--text", LIFTS, "--explain", "--json").rows()
    assert (why.label, why.rival, why.lead) == (run.tag(LIFTS)[0], "crane_bird", row["explanation"]["lead"])
    stored = json.loads((demo_run / "manifest.json").read_text())["findings"]["weak_spots"]
    assert [each.problem for each in run.weak_spots()] == [each["problem"] for each in stored]
    gold = pd.DataFrame({"text": ["A [[crane]] lifted steel beams."] * 2, "sense": ["crane_machine", "crane_bird"]})
    assert run.evaluate(gold).accuracy == 0.5
    with pytest.raises(sensegrow.InputError, match="crane"):
        run.senses("cranee")


def test_text_stays_text_in_a_notebook(run, hostile_run):
    shown = run.tag(["<img src=x onerror='a()'> A crane & \ud800"])._repr_html_()
    assert "<img" not in shown
    assert "&lt;img" in shown
    assert "<mark>crane</mark>" in shown.encode().decode()
    assert "rows" in sensegrow.load(hostile_run)._repr_html_()
