import json

import pytest

XML = """<corpus><text id="d"><sentence id="d.s">
<wf>The</wf><instance id="t0" lemma="bank" pos="NOUN">banks</instance><wf>lend</wf>
<instance id="t1" lemma="money" pos="NOUN">money</instance><wf>to</wf>
<instance id="t2" lemma="new_zealander" pos="NOUN">New Zealanders</instance>
</sentence></text></corpus>"""
KEYS = "t0 bank%1:06:00:: bank%1:14:00::\nt1 money%1:21:00::\nt2 new_zealander%1:18:00::\n"


def test_all_words_xml_with_the_model_a_baseline_and_a_key_file(cli, write, tmp_path):
    gold = write("gold.xml", XML), "--keys", write("gold.key", KEYS), "--json"
    (scores,) = cli("evaluate", *gold, "--predictions", tmp_path / "p.jsonl").rows()
    assert (scores["answered"], scores["f1"]) == (3, 1)
    predictions = [json.loads(line) for line in (tmp_path / "p.jsonl").read_text().splitlines()]
    assert predictions[2] == {"id": "t2", "sense": "new_zealander%1:18:00::", "confidence": 1}
    assert cli("evaluate", *gold, "--baseline", "first-sense").rows()[0]["accuracy"] == pytest.approx(2 / 3)
    assert cli("evaluate", *gold, "--answers", write("a.key", "t0 bank%1:06:00::\n")).rows()[0]["f1"] == 0.5
    assert "none of the gold ids" in cli("evaluate", *gold, "--answers", write("a.key", "x y\n")).refusal()
    assert "--keys" in cli("evaluate", gold[0]).refusal()


def test_a_table_of_examples_against_a_run(cli, demo_run, write):
    gold = write(
        "gold.csv",
        "text,sense\nThe [[cranes]] flew to the marsh.,crane_bird\nA [[crane]] lifts steel.,crane_bird\n"
        "The [[bank]] lends money.,bank%1:06:00::\nA [[dog]] barked.,dog%1:05:00::\n",
    )
    result = cli("evaluate", gold, "--run", demo_run, "--round", 0, "--json")
    cells = [(cell["gold"], cell["predicted"]) for cell in result.rows()[0]["confusion"]]
    assert cells == [
        ("money_bank", "money_bank"),
        ("crane_bird", "crane_bird"),
        ("crane_bird", "crane_machine"),
        ("dog%1:05:00::",) * 2,
    ]
    assert "answers 1 instance of words that the run was not grown for" in result.err
    shown = cli("evaluate", gold, "--run", demo_run, "--beta", 2).out
    assert "crane.n: 50.0% of 2" in shown
    assert "F2" in shown
    assert "rounds 0, 1, 2, 3" in cli("evaluate", gold, "--run", demo_run, "--round", 4).refusal()


def test_labels_are_an_examples_table(cli, demo_run):
    assert cli("evaluate", demo_run / "labels", "--run", demo_run, "--json").rows()[0]["accuracy"] > 0.95


@pytest.mark.parametrize(("system", "published"), [("syntagrank", 71.7), ("bem", 79.0)])
def test_the_scorer_gives_the_published_figures(cli, benchmark_data, system, published):
    folder = benchmark_data / "all-words"
    (scores,) = cli(
        "evaluate", folder / "ALL.data.xml", "--answers", folder / f"{system}-predictions.key.txt", "--json"
    ).rows()
    assert round(100 * scores["f1"], 1) == published


SAMPLE = """<corpus lang="english"><lexelt item="bank.n">
<instance id="bank.n.1"><answer senseid="bank%1:14:00::"/><context>&bquo;Pay the cheque into the <head>bank</head> .
</context></instance>
<instance id="bank.n.2"><answer senseid="bank%1:17:01::"/><context><s>On the river <head>banks</head> .</s></context>
</instance>
<instance id="bank.n.3"><answer senseid="P"/><context>Mr <head>Banks</head></context></instance>
</lexelt></corpus>"""


def test_lexical_sample_xml_holds_its_senses_or_has_a_key_file(cli, write):
    result = cli("evaluate", write("gold.xml", SAMPLE), "--json")
    assert (result.rows()[0]["instances"], result.rows()[0]["f1"]) == (2, 1)
    assert "having no sense (U or P): 1" in result.err
    bare = write("bare.xml", SAMPLE.replace("<answer", "<other"))
    assert "--keys" in cli("evaluate", bare).refusal()
    keys = write("a.key", "bank.n bank.n.1 bank%1:14:00::\nbank.n bank.n.2 bank%1:14:00::/1 U\nbank.n bank.n.3 U\n")
    assert cli("evaluate", bare, "--keys", keys, "--json").rows()[0]["f1"] == 0.5
    assert cli("evaluate", bare, "--keys", keys, "--answers", keys, "--json").rows()[0]["instances"] == 2
    assert (
        "bank.n.3: the <context> has no target"
        in cli("evaluate", write("x.xml", SAMPLE.replace("<head>Banks</head>", ""))).refusal()
    )
