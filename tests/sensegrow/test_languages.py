"""Runs in other languages. The texts and the wordnets are model-written."""

import pytest

import sensegrow

LAWYER, AVOCADO = "10249950-n", "07764847-n"
FRENCH = {
    "avocat": [LAWYER, AVOCADO],
    **{"juge": ["10225219-n"], "tribunal": ["08329453-n"], "procès": ["01195867-n"], "plaider": ["00760576-v"]},
    **{"salade": ["07806221-n"], "tomate": ["07734017-n"], "citron": ["07749582-n"], "manger": ["01168468-v"]},
}
COURT, KITCHEN = (
    "L’avocat plaide au tribunal devant le juge du procès {}.",
    "Nous mangeons des avocats en salade avec {} tomates et du citron.",
)


@pytest.fixture(scope="module")
def french(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("french")
    rows = "".join(f"{synset}\tfra:lemma\t{lemma}\n" for lemma, synsets in FRENCH.items() for synset in synsets)
    (folder / "fr.tab").write_text(f"# Petit\tfra\n{rows}")
    (folder / "text.fr").write_text(
        "".join(f"{each.format(n)}\n" for each in (COURT, KITCHEN) for n in range(20)) + "Un avocat dort.\n"
    )
    (folder / "text.en").write_text("The lawyer pleads.\n" * 20 + "We eat avocados.\n" * 20 + "The avocado sleeps.\n")
    aligned = "--aligned", folder / "text.fr", folder / "text.en"
    (grown,) = cli(
        "grow", *aligned, "--wordnet", folder / "fr.tab", "--rounds", 1, "--out", folder / "run", "--json"
    ).rows()
    return folder / "run", grown


def test_a_run_remembers_its_language_and_wordnet(cli, french):
    run, grown = french
    assert 0.9 < grown["wordnet_coverage"] < 1
    court, kitchen = sensegrow.load(run).tag(["Le juge écoute l'avocat.", "Une salade d’avocats au citron."])
    assert [(each.word, each.start, each.sense) for each in court] == [
        ("juge", 3, "10225219-n"),
        ("avocat", 17, LAWYER),
    ]
    assert (kitchen[1].word, kitchen[1].lemma, kitchen[1].sense) == ("avocats", "avocat", AVOCADO)
    assert "--language es (the run has fr)" in cli("grow", "--out", run, "--language", "es").refusal()


def test_english_text_labels_its_translation(french):
    rows = sensegrow.load(french[0]).labels().to_pylist()
    assert {row["sense"] for row in rows if row["origin"] == "rule:aligned" and "salade" in row["text"]} == {AVOCADO}


def test_gold_that_the_wordnet_lacks_is_scored_as_wrong(cli, french, write):
    gold = f"text,sense,lemma\nLe juge et l'[[avocat]],{LAWYER},avocat\n"
    gold += "Un [[avocat]],09774783-n,avocat\nUn [[chat]],02121620-n,chat\n"
    result = cli("evaluate", write("gold.csv", gold), "--run", french[0], "--json")
    assert [result.rows()[0][name] for name in ("instances", "answered", "accuracy")] == [3, 2, pytest.approx(1 / 3)]
    assert "lacks the gold sense of 2 of 3 instances" in result.err


def test_the_report_and_the_exports_read_the_language(cli, french, tmp_path):
    assert cli("report", french[0]).status == 0
    assert cli("export", french[0], "--format", "xml", "--out", tmp_path / "fr.data.xml").status == 0
    xml = (tmp_path / "fr.data.xml").read_text()
    assert '<corpus lang="fr"' in xml
    assert '<wf lemma="plaider" pos="VERB">plaide</wf>' in xml
    assert cli("evaluate", tmp_path / "fr.data.xml", "--run", french[0], "--json").rows()[0]["accuracy"] > 0.9


def test_chinese_definitions_and_rules_need_no_wordnet(cli, write, labels, tmp_path):
    texts = [
        each.format(n)
        for each in ("苹果公司发布了{}款新手机和电脑。", "他吃了{}个又甜又红的苹果，这种水果很好。")
        for n in range(20)
    ]
    inventory = write(
        "senses.csv", "lemma,sense,definition\n苹果,公司,发布手机和电脑的公司\n苹果,水果,又甜又红的水果\n"
    )
    rules = write("rules.toml", '[[rule]]\nname = "股票"\nword = "苹果"\nsense = "公司"\ncues = ["股票价格"]\n')
    options = "--language", "zh", "--inventory", inventory, "--rules", rules, "--rounds", 1, "--offline"
    result = cli("grow", write("a.jsonl", [{"text": each} for each in texts]), *options, "--out", tmp_path / "run")
    assert result.status == 0, result.err
    assert {(row["start"] == 0, row["text"][row["start"] : row["end"]], row["sense"]) for row in labels()} == {
        (True, "苹果", "公司"),
        (False, "苹果", "水果"),
    }
    assert (
        cli("tag", "--run", tmp_path / "run", "--text", "苹果的股票价格涨了。", "--json").rows()[0]["origin"]
        == "rule:股票"
    )


def test_a_german_nouns_capital_is_no_name(cli, write):
    entries = [("Bank", "n", "i81364"), ("Essen", "n", "i76467"), ("essen", "v", "i27379")]
    lmf = '<LexicalResource><Lexicon id="d" language="de">' + "".join(
        f'<LexicalEntry><Lemma writtenForm="{word}" partOfSpeech="{pos}"/><Sense id="d-{word}-{pos}" synset="{ili}"/>'
        f'</LexicalEntry><Synset id="{ili}" ili="{ili}"/>'
        for word, pos, ili in entries
    )
    wordnet = write("de.xml", lmf + "</Lexicon></LexicalResource>")
    rows = cli("tag", "--wordnet", wordnet, "--text", "Wir essen vor den Banken das Essen.", "--json").rows()
    assert [row["sense"] for row in rows] == ["d-essen-v", "d-Bank-n", "d-Essen-n"]


def test_another_language_is_read_plainly_and_says_so(cli, write, labels, tmp_path):
    texts = [{"text": f"Waxay lacag dhigeen bangi weyn {n} jeer."} for n in range(12)]
    result = cli("induce", write("a.jsonl", texts), "--words", "bangi", "--language", "so", "--out", tmp_path / "run")
    assert '"so" is read in a plain way' in result.err
    assert len(labels()) == 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--language", "es"], "--wordnet, or your own definitions with --inventory"),
        (["--language", "spanish"], "ISO 639-1"),
        (["--language", "ja", "--inventory", "senses.csv"], "segment the text first"),
    ],
)
def test_a_language_that_cannot_be_grown_is_refused(cli, write, tmp_path, options, cause):
    assert cause in cli("grow", write("a.txt", "Hola."), *options, "--out", tmp_path / "run").refusal()


def test_an_encoder_checks_rows_against_the_borrowed_glosses(cli, french, labels, tmp_path):
    folder, encoder = french[0].parent, ("--encoder", "Xenova/all-MiniLM-L6-v2")
    options = "--wordnet", folder / "fr.tab", "--documents", "line", "--rounds", 1, "--out", tmp_path / "run"
    assert "the encoder read" in cli("grow", folder / "text.fr", *encoder, *options).out
    assert {row["sense"] for row in labels() if "salade" in row["text"]} == {AVOCADO}
    (row,) = cli("tag", "--run", tmp_path / "run", "--text", "Un avocat au guacamole.", "--explain", "--json").rows()
    assert row["sense"] == AVOCADO
    assert any(
        "encoder" in (each["kind"], each["name"]) and each["log_odds"] > 0 for each in row["explanation"]["reasons"]
    )


def test_aligned_files_in_the_wrong_order_are_refused(cli, french, write, tmp_path):
    english = write("text.en", "The lawyer and the judge have to be with you, which is what they are for.\n" * 41)
    folder = french[0].parent
    options = "--aligned", english, folder / "text.fr", "--wordnet", folder / "fr.tab", "--out", tmp_path / "run"
    assert "give that file first" in cli("grow", *options).refusal()
