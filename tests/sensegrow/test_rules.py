import json
import subprocess
import sys

import pytest

import sensegrow

RULES = """
from pathlib import Path

from sensegrow import Context, rule

Path({marker!r}).touch()


@rule(words=["bass.n"], weight=50)
def contrary(context: Context) -> str | None:
    return "bass_fish" if context.near("amplifier") else None


@rule(words=["crane"])
def broken(context):
    return 1 / 0


@rule
def silent(context):
    return None
"""


@pytest.fixture
def rules(write, tmp_path):
    return write("rules.py", RULES.format(marker=str(tmp_path / "ran")))


def test_python_rules_reach_worker_processes_and_their_failures_are_counted(
    cli, grow_demo, rules, labels, tmp_path, write
):
    result = grow_demo("--rules", rules, "--rounds", 1, "--workers", 2)
    assert result.status == 0, result.err
    forced = [row for row in labels() if row["lemma"] == "bass" and "amplifier" in row["text"]]
    assert {(row["sense"], row["origin"]) for row in forced} == {("bass_fish", "rule:contrary")}
    cranes = sum(row["lemma"] == "crane" for row in labels())
    assert f'the rule "broken" failed on {cranes} occurrences' in result.err
    assert "line 16: ZeroDivisionError" in result.err

    gold = write("gold.csv", "text,sense\nA [[bass]] amplifier.,bass_music\nThe [[bass]] ate an amplifier.,bass_fish\n")
    (report,) = cli("rules", tmp_path / "run", "--gold", gold, "--trust-rules", "--json").rows()
    by_name = {each["name"]: each for each in report["rules"]}
    contrary = by_name["contrary"]
    assert (contrary["votes"], contrary["gold_votes"], contrary["precision"]) == (len(forced), 2, 0.5)
    assert contrary["coverage"] == len(forced) / report["occurrences"]
    assert {each["text"][each["start"] : each["end"]] for each in contrary["examples"]} == {"bass"}
    assert (by_name["broken"]["errors"], by_name["silent"]["votes"]) == (cranes, 0)
    assert "amplifier" in cli("rules", tmp_path / "run").out


def test_stored_code_runs_only_with_consent(cli, grow_demo, rules, tmp_path):
    assert grow_demo("--rules", rules, "--rounds", 1).status == 0
    (tmp_path / "ran").unlink()
    rules.unlink()
    run, text = tmp_path / "run", "He plugged the bass into an amplifier."
    refused = cli("tag", "--run", run, "--text", text, "--json")
    corpus = cli("tag", "--run", run, run / "manifest.json", "--out", tmp_path / "tagged")
    assert all("--trust-rules" in each.err for each in (refused, corpus))
    assert [cli(*command, run).status for command in (["status"], ["rules"], ["rules", "--word", "bass"])] == [0] * 3
    assert not (tmp_path / "ran").exists()
    assert refused.rows()[0]["sense"] == "bass_music"
    assert cli("tag", "--run", run, "--text", text, "--json", "--trust-rules").rows()[0]["sense"] == "bass_fish"


def test_overlap_and_conflict(cli, grow_demo, write, tmp_path):
    entry = '[[rule]]\nname = "{}"\nword = "bank"\nsense = "{}_bank"\ncues = {}\n'.format
    rules = write(
        "r.toml", entry("a", "money", ["xx", "yy", "zz"]) + entry("b", "money", ["yy"]) + entry("c", "river", ["zz"])
    )
    corpus = write("c.jsonl", [{"text": f"The bank {word}."} for word in ("xx", "yy", "zz", "qq")])
    assert grow_demo("--rules", rules, "--rounds", 1, corpus=[corpus]).status == 0
    (report,) = cli("rules", tmp_path / "run", "--json").rows()
    shares = [[each[name] for name in ("coverage", "overlap", "conflict")] for each in report["rules"][:3]]
    assert shares == [[0.75, 0.5, 0.25], [0.25, 0.25, 0], [0.25, 0.25, 0.25]]


def test_the_context_shows_words_lemmas_and_parts_of_speech(cli, grow_demo, write, tmp_path):
    source = """from sensegrow import rule
@rule(words=["bass"])
def show(c):
    raise ValueError([c.word(-2), c.lemma(-2), c.pos(-2), c.word(), c.lemma(), c.word(9), c.senses, c.doc_id])
"""
    corpus = write("c.jsonl", [{"id": "d", "text": "They Played the basses."}])
    result = grow_demo("--rules", write("show.py", source), "--rounds", 1, corpus=[corpus])
    assert str(["Played", "play", "v", "basses", "bass", "", ("bass_fish", "bass_music"), "d"]) in result.err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.py", "def oops(:\n", "r.py, line 1: SyntaxError"),
        ("r.py", "x = 1\n", "has no rule"),
        ("r.py", "import no_such_helper\n", "may import only installed packages"),
        ("r.yaml", "", "give a Python file (.py) or a TOML file (.toml)"),
    ],
)
def test_a_bad_rules_file_is_refused_before_any_work(grow_demo, write, name, content, message):
    result = grow_demo("--rules", write(name, content), "--verbose")
    assert message in result.refusal()
    assert "Preparing" not in result.err


def test_the_decision_list_is_learned_and_readable(cli, grow_demo, write, tmp_path):
    texts = [f"The striped bass swam in the lake with {n} fish." for n in range(20)]
    texts += [f"She played bass in a jazz band for {n} songs." for n in range(20)]
    assert grow_demo("--rounds", 1, corpus=[write("c.jsonl", [{"text": each} for each in texts])]).status == 0
    (listed,) = cli("rules", tmp_path / "run", "--word", "bass", "--json").rows()
    senses = {each["context"]: each["sense"] for each in listed["collocations"]}
    assert (senses["striped _"], senses["_ in a"], senses["jazz nearby"]) == ("bass_fish", "bass_music", "bass_music")
    (row,) = cli("tag", "--run", tmp_path / "run", "--text", "A striped bass.", "--json").rows()
    assert (row["sense"], row["origin"]) == ("bass_fish", "rule:collocation")


def test_a_rules_file_in_the_current_folder_does_not_hide_the_package(rules, model):
    command = [sys.executable, "-m", "sensegrow", "tag", "--text", "the bank", "--json"]
    assert (
        json.loads(subprocess.run(command, cwd=rules.parent, check=True, capture_output=True).stdout)["lemma"] == "bank"
    )


def test_naming_rules_in_python_is_consent_to_their_identical_copy_alone(rules, demo_data, tmp_path, caplog):
    def origin(**given):
        inventory = demo_data / "inventory.csv"
        run = sensegrow.grow(demo_data / "corpus.jsonl", tmp_path / "run", inventory=inventory, rounds=0, **given)
        return run.tag("A bass amplifier.")[0].origin

    assert [origin(rules=rules), origin(rules=str(rules))] == ["rule:contrary"] * 2
    (tmp_path / "ran").unlink()
    assert origin() != "rule:contrary"
    (stored,) = (tmp_path / "run" / "models").glob("rules-*.py")
    stored.write_text(stored.read_text().replace("weight=50", "weight=51"))
    caplog.clear()
    assert origin(rules=rules) != "rule:contrary"
    assert "allow them with trust_rules=True" in caplog.text
    assert not (tmp_path / "ran").exists()


def test_a_rule_with_no_weight_learns_one_and_a_given_weight_stands(cli, grow_demo, write, tmp_path):
    rule = '[[rule]]\nname = "{}"\nword = "crane"\nsense = "crane_bird"\ncues = {}\n{}\n'
    rules = (
        rule.format("good", ["nest", "marsh", "wing", "flock", "feather"], "")
        + rule.format("bad", ["lift", "steel", "site", "operator", "load", "hoist", "tower"], "")
        + rule.format("given", ["concrete"], "weight = 7")
    )
    assert grow_demo("--rules", write("rules.toml", rules), "--rounds", 1).status == 0
    weights = {each["name"]: each["weight"] for each in cli("rules", tmp_path / "run", "--json").rows()[0]["rules"]}
    assert weights["bad"] < weights["good"] - 3  # it has few votes here, so it keeps some of the default
    assert weights["given"] == 7
