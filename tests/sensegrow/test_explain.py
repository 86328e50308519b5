import pytest

TEXT = "Each bank and credit union lends money at interest. The old bank stood by a muddy river, and a crane flew past."


@pytest.mark.parametrize("grown", ["seed model", "inventory", "all words"])
def test_the_reasons_add_up_to_the_decision(cli, demo_run, grow_demo, tmp_path, grown):
    if grown == "all words":
        assert grow_demo("--rounds", 1, "--min-confidence", 0.3, inventory=None).status == 0
    run = {"seed model": [], "inventory": ["--run", demo_run], "all words": ["--run", tmp_path / "run"]}[grown]
    rows = [row for row in cli("tag", *run, "--text", TEXT, "--explain", "--json").rows() if row["explanation"]]
    assert len(rows) >= 3
    for row in rows:
        why = row["explanation"]
        assert row["sense"] in (why["sense"], None)
        assert sum(each["log_odds"] for each in why["reasons"]) == pytest.approx(why["lead"], abs=0.02)
    first = {(each["kind"], each["name"]): each["log_odds"] for each in rows[0]["explanation"]["reasons"]}
    assert first["word", "credit"] > 0
    assert {("prior", ""), ("discourse", ""), ("document", "")} <= first.keys()


def test_it_shows_rules_and_why_it_abstains(cli):
    shown = cli("tag", "--text", "Each bank and credit union paid Mr Crane.", "--explain").out
    assert "+1.50  rule relatives" in shown
    assert "Crane: no sense is given, because it is written as a name" in shown
