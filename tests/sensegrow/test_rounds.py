"""Rounds that make things worse: with gold to tell, and without."""

import pytest


@pytest.fixture
def misleading(write):
    """Rounds learn from this corpus that "zorp" means the fish."""
    texts = [f"The zorp bass swam in the lake with {n} fish." for n in range(30)]
    texts += [f"She played bass in a jazz band for {n} songs." for n in range(30)]
    return write("c.jsonl", [{"text": each} for each in texts])


def test_dev_keeps_the_best_round_and_says_when_growing_hurt(
    cli, grow_demo, write, misleading, manifest, labels, tmp_path
):
    dev = write("dev.csv", "text,sense\nThe zorp [[bass]] swam in the lake to the tune.,bass_music\n")
    result = grow_demo("--dev", dev, "--top-k", 10, corpus=[misleading])
    assert [each["dev"] for each in manifest()["rounds"]] == [1, 0, 0, 0]
    assert "growing made things worse on --dev: 100.0% in round 0, and 0.0% in round 3" in result.err
    assert [row["round"] for row in labels()] == [1] * 20
    scores = [
        cli("evaluate", dev, "--run", tmp_path / "run", "--json", *more).rows()[0] for more in ([], ["--round", 3])
    ]
    assert [each["accuracy"] for each in scores] == [1, 0]


def test_dev_keeps_the_last_round_when_it_is_as_good(grow_demo, write, misleading, manifest, labels):
    dev = write("dev.csv", "text,sense\nA zorp [[bass]] swam.,bass_fish\n")
    assert "worse" not in grow_demo("--dev", dev, "--top-k", 10, corpus=[misleading]).err
    assert (manifest()["kept"]["round"], len(labels())) == (3, 60)


def test_a_word_whose_shares_run_away_is_frozen(cli, grow_demo, write, manifest, labels, tmp_path, monkeypatch):
    # A few sure rows teach the classifier a phrase that the many doubtful ones share. Those are outside the sample,
    # or their neighbours would settle them in the first round.
    monkeypatch.setattr("sensegrow.bootstrap.tasks.senses.adapting.sample._MAX_PER_WORD", 0)
    texts = [f"The zorp blick bass frotz plugh swam in the lake with {n} fish." for n in range(15)]
    texts += [f"She played bass in a jazz band for {n} songs." for n in range(15)]
    texts += [f"The zorp blick bass frotz plugh {n} qq." for n in range(60)]
    rules = write("r.toml", '[[rule]]\nword = "bass"\nsense = "bass_music"\ncues = ["qq"]\nweight = 1\n')
    corpus = write("c.jsonl", [{"text": each} for each in texts])
    result = grow_demo(
        "--top-k",
        15,
        "--prior",
        "uniform",
        "--min-confidence",
        0.7,
        "--rules",
        rules,
        "--model",
        "loglinear",
        corpus=[corpus],
    )
    assert [(each["word"], each["round"]) for each in manifest()["frozen"]] == [("bass.n", 2)]
    assert "Frozen for drift in round 2: bass.n, where bass_fish went from 17% to 83%" in result.out
    assert {row["round"] for row in labels()} == {1}
    assert cli("tag", "--run", tmp_path / "run", "--text", texts[-1], "--json").rows()[0]["sense"] == "bass_music"
