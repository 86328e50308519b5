import pytest


@pytest.mark.parametrize(
    ("text", "lemma", "answered"),
    [
        ("We met Mr Crane at noon.", "crane", [False]),
        ("We met Dr. Jane Crane at noon. Crane was late.", "crane", [False, False]),
        ("we met mr. crane at noon.", "crane", [False]),
        ("Shares in Apple rose.", "apple", [False]),
        ("Apple Computers sold well.", "apple", [False]),
        ("the new apple software runs on every computer and phone network", "apple", [False]),
        ("She baked an apple with sugar.", "apple", [True]),
        ("Cranes are wading birds.", "crane", [True]),
        ('He said, "Banks lend money."', "bank", [True]),
        ("THE BANK LENDS MONEY.", "bank", [True]),
        ("They sailed to the island of Java.", "java", [True]),
    ],
)
def test_names_and_uses_that_fit_no_sense_get_none(cli, text, lemma, answered):
    rows = cli("tag", "--text", text, "--json").rows()
    assert [row["sense"] is not None for row in rows if row["lemma"] == lemma] == answered


def test_they_stay_out_of_the_labels_and_are_listed_but_evaluate_answers_them(
    cli, grow_demo, write, labels, manifest, tmp_path
):
    texts = [f"Mr Crane lifted {n} loads with a hoist." for n in range(3)] + [
        "The crane lifted the steel load with its hoist."
    ]
    corpus = write("c.jsonl", [{"text": each} for each in texts])
    result = grow_demo("--words", "crane.n", "--min-confidence", 0, corpus=[corpus], inventory=None)
    assert [row["text"] for row in labels()] == texts[-1:]
    assert manifest()["findings"]["withheld"] == [
        {"word": "crane.n", "occurrences": 4, "names": 3, "no_fit": 0, "keywords": []}
    ]
    assert "crane.n 75%" in result.out
    gold = write("gold.csv", "text,sense\nMr [[Crane]] left.,crane%1:18:00::\n")
    assert cli("evaluate", gold, "--run", tmp_path / "run", "--json").rows()[0]["answered"] == 1


def test_one_row_means_that_sense_or_anything_else(cli, grow_demo, write, tmp_path):
    inventory = write(
        "one.csv", "lemma,sense,definition\npython,language,a programming language for software and scripts\n"
    )
    assert grow_demo(inventory=inventory).status == 0
    for text, sense in (("I debug my Python code.", "language"), ("The python ate a rat in the jungle.", "other")):
        assert cli("tag", "--run", tmp_path / "run", "--text", text, "--json").rows()[0]["sense"] == sense
