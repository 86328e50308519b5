"""Senses that are names, beside the ordinary words that they are spelt like."""

import pytest

import sensegrow

ORDINARY = [
    "The oil company reported a total of 40 million in profit.",
    "Sales of gas rose, and the total was higher than the company had forecast.",
    "Its oil revenue totalled 3 billion.",
    "The retailer missed its sales target.",
    "Discount stores are the targets of the chain.",
    "Retail Chain Misses The Target",
]
NAMES = ["Target said that it would open more discount stores.", "Shares in the oil group Total SA rose."]
SENSES = "lemma,sense,definition,proper\ntotal,company,a French oil and gas company,{0}\n"
SENSES += "target,company,a chain of discount stores,{0}\n"


@pytest.mark.parametrize("written", [str, str.lower])
def test_the_ordinary_word_is_not_the_company(cli, grow_demo, write, labels, tmp_path, written):
    corpus = write("c.jsonl", [{"id": at, "text": written(text)} for at, text in enumerate([*ORDINARY, *NAMES])])
    assert grow_demo(corpus=[corpus], inventory=write("senses.csv", SENSES.format("Yes"))).status == 0
    assert cli("tag", corpus, "--run", tmp_path / "run", "--out", tmp_path / "tagged").status == 0
    rows = labels("tagged")
    assert len(rows) == 8
    assert [row["sense"] for row in rows] == ["other" if int(row["doc_id"]) < 6 else "company" for row in rows]


def test_setting_proper_is_an_edit_of_its_word(cli, grow_demo, write, tmp_path):
    corpus = write("c.jsonl", [{"text": f"The oil and gas company's total was {n} barrels."} for n in range(20)])
    first = grow_demo(corpus=[corpus], inventory=write("senses.csv", SENSES.format("")))
    assert "company has 20 of its 20 rows" in first.out
    assert "if it is a name, set proper to yes" in first.out
    write("senses.csv", SENSES.format("yes"))
    assert "words that changed: 2" in grow_demo(corpus=[corpus], inventory=None).out
    (row,) = cli("tag", "--run", tmp_path / "run", "--text", "The oil company's total was high.", "--json").rows()
    assert row["sense"] == "other"


def test_an_unclear_value_is_refused(grow_demo, write):
    refusal = grow_demo(inventory=write("senses.csv", SENSES.format("maybe"))).refusal()
    assert 'row 2: proper is "maybe"' in refusal


@pytest.mark.parametrize("name", ["eBay", "Nestlé", "adidas"])
def test_a_name_that_is_written_as_it_should_be_is_the_name(cli, grow_demo, write, tmp_path, name):
    senses = write("senses.csv", f"lemma,sense,definition,proper\n{name},company,a large company,yes\n")
    corpus = write("c.txt", text := f"Shares of {name} rose in London.")
    assert grow_demo("--rounds", 0, corpus=[corpus], inventory=senses).status == 0
    (row,) = cli("tag", "--run", tmp_path / "run", "--text", text, "--json", "--explain").rows()
    by_name = [each["log_odds"] for each in row["explanation"]["reasons"] if each["kind"] == "name"]
    assert (row["sense"], by_name) == ("company", [] if name.islower() else [8])


NAMESAKES = """lemma,sense,definition,proper
jordan,country,an Arab kingdom in the Middle East,yes
ford,company,an American maker of cars and trucks,yes
lincoln,president,an American president who won the Civil War,yes
"""


def test_a_capital_does_not_say_whose_name_it_is(cli, grow_demo, write, tmp_path):
    wanted = {
        "The king of Jordan met other Arab leaders in the Middle East.": "country",
        "The crowd cheered as Michael Jordan won the game.": "other",
        "Trucks and cars are built by the Ford Motor Company.": "company",
        "Shares in Ford Inc. rose as it sold more cars and trucks.": "company",
        "The actor Harrison Ford starred in the film.": "other",
        "The war was won under Abraham Lincoln, the president.": "president",
        "The orchestra played at Lincoln Center.": "other",
    }
    corpus = write("c.jsonl", [{"text": text} for text in wanted])
    assert grow_demo("--rounds", 0, corpus=[corpus], inventory=write("senses.csv", NAMESAKES)).status == 0
    tagged = {text: cli("tag", "--run", tmp_path / "run", "--text", text, "--json").rows()[0] for text in wanted}
    assert {text: row["sense"] for text, row in tagged.items()} == wanted
    (bare,) = cli("tag", "--run", tmp_path / "run", "--text", "They spoke of Ford.", "--json", "--explain").rows()
    assert "name" not in {each["kind"] for each in bare["explanation"]["reasons"]}


def test_answers_outrank_the_capital_also_in_text_that_nobody_asked_about(write, tmp_path):
    """WordNet knows no namesake of the company, so at first the capital gives it every use."""
    firm = "Shares of Vandor rose {} points as profit from its oil refineries beat forecasts."
    town = "The choir of Vandor sang {} hymns in the old church by the village green."
    texts = [text.format(number) for number in range(60) for text in (firm, town)]
    corpus = write("c.jsonl", [{"text": text} for text in texts])
    senses = write("senses.csv", "lemma,sense,definition,proper\nVandor,company,an oil company,yes\n")
    unasked = town.format("many")

    def ask(questions):
        return ["company" if "Shares" in each.text else "other" for each in questions]

    untaught = sensegrow.grow(corpus, inventory=senses, out=tmp_path / "untaught", rounds=1)
    assert untaught.tag(unasked)[0].sense == "company"
    taught = sensegrow.grow(corpus, inventory=senses, out=tmp_path / "run", rounds=3, teacher=ask, teacher_budget=40)
    assert [taught.tag(text)[0].sense for text in (unasked, firm.format("many"))] == ["other", "company"]
