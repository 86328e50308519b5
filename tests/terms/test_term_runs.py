"""A terminology's run through the commands: growing, edits, seeds, gold, forgetting and streaming."""

import json

import pyarrow.parquet as pq
import pytest

import sensegrow


def found(rows):
    return sorted((row["doc_id"], row["doc_start"], row["doc_end"], row["sense"], row["confidence"]) for row in rows)


def test_the_labels_are_the_mentions_that_tag_gives(cli, term_run, term_files, labels, tmp_path):
    assert cli("tag", term_files / "notes.jsonl", "--run", term_run, "--out", tmp_path / "tags").status == 0
    assert found(row for row in labels("tags") if row["sense"]) == found(labels())
    cyst = next(row for row in labels() if row["sense"] == "X:10")
    assert (cyst["text"][cyst["start"] : cyst["end"]], cyst["lemma"], cyst["ward"]) == (
        "kidney cysts",
        "Kidney cyst",
        "a",
    )
    assert "terms.csv" in cli("status", term_run).out
    assert "Nothing new" in cli("grow", "--out", term_run).out


def test_the_rounds_learn_which_words_stand_where_mentions_do(shared_term_run):
    first, last = (sensegrow.load(shared_term_run, round=number) for number in (0, 3))
    text = "It was tremor, or it was chill."
    before, after = (
        {label.word: sum(label.probabilities.values()) for label in run.tag(text)} for run in (first, last)
    )
    assert after["tremor"] > before["tremor"]
    assert after["chill"] < before["chill"]


def test_a_short_list_of_single_words_is_found_in_a_small_corpus(demo_data, tmp_path):
    run = sensegrow.grow(demo_data / "corpus.jsonl", tmp_path / "run", terms={"B": "heron", "M": "guitar"}, quiet=True)
    assert set(run.labels()["sense"].to_pylist()) == {"B", "M"}


def test_the_labels_do_not_depend_on_how_the_text_arrived(cli, term_run, term_files, write, labels, tmp_path):
    lines = (term_files / "notes.jsonl").read_text().splitlines(keepends=True)
    options = "--terms", term_files / "terms.csv", "--out", tmp_path / "parts"
    assert cli("grow", write("a.jsonl", "".join(lines[:20])), *options).status == 0
    assert cli("grow", write("b.jsonl", "".join(lines[20:])), *options, "--workers", 2).status == 0
    assert found(labels("parts")) == found(labels())


def test_under_keeps_a_branch_and_may_change(cli, grow_terms, labels, tmp_path):
    assert grow_terms("--under", "X:1").status == 0
    assert {row["sense"] for row in labels()} == {"X:2"}
    assert cli("grow", "--out", tmp_path / "run", "--under", "X:6,X:10").status == 0
    assert {row["sense"] for row in labels()} - {"X:6"} == {"X:7", "X:10"}
    assert "X:99" in cli("grow", "--out", tmp_path / "run", "--under", "X:99").refusal()
    assert "Nothing new" in cli("grow", "--out", tmp_path / "run").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--words", "bank"], "--words is for word senses"),
        (["--top-k", 5], "--top-k is for word senses"),
        (["--min-confidence", 0.1], "only from 0.3"),
        (["--max-prepared", "1GB"], "--max-prepared"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(grow_terms, tmp_path, options, message):
    assert message in grow_terms(*options).refusal()
    assert not (tmp_path / "run" / "manifest.json").exists()


def test_a_terminology_is_not_added_to_a_run_of_senses(cli, grow_demo, term_files, demo_run):
    assert "give --terms" in grow_demo("--under", "X:1").refusal()
    assert "other settings: --terms" in cli("grow", "--out", demo_run, "--terms", term_files / "terms.csv").refusal()


def test_a_concept_that_cannot_be_matched_is_named_and_so_is_a_corpus_with_no_mention(grow_terms, write, labels):
    result = grow_terms(terms=write("odd.csv", "id,name\nO:1,of the\nO:2,Quasar\n"))
    assert result.status == 0
    assert "no text can match 1 concept, such as O:1" in result.err
    assert "no mention was found" in result.err
    assert labels() == []


def test_seeds_are_never_overruled_and_give_new_names(grow_terms, write, document, labels, tmp_path):
    seeds = [
        document("A child on the north ward presented with renal failure and was seen again in week 0."),
        document("Nothing of note happened. The canteen was closed.", {"canteen was closed": "X:8"}),
    ]
    assert grow_terms("--seeds", write("seeds.jsonl", seeds)).status == 0
    assert len([row for row in labels() if row["sense"] == "X:11"]) == 4
    (row,) = (row for row in labels() if row["origin"] == "seed")
    assert (row["text"][row["start"] : row["end"]], row["sense"], row["confidence"]) == ("canteen was closed", "X:8", 1)
    assert sensegrow.load(tmp_path / "run").tag("Then the canteen was closed.")[0].sense == "X:8"


def test_evaluate_by_mention_and_by_document(cli, shared_term_run, write, document, tmp_path):
    gold = [
        document("She presented with renal failure and fits.", {"renal failure": "X:13|X:11", "fits": "X:9"}),
        document("She presented with severe nail hypoplasia.", {"severe nail hypoplasia": "X:2"}),
        document("She presented with kidney stones and gout.", {"gout": "Y:1"}),
    ]
    path = write("gold.jsonl", gold)
    result = cli("evaluate", path, "--run", shared_term_run, "--json", "--predictions", tmp_path / "given.csv")
    (scores,) = result.rows()
    assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx((1 / 3, 1 / 4, 2 / 7))
    assert (scores["by_document"]["precision"], scores["by_document"]["recall"]) == pytest.approx((2 / 3, 2 / 4))
    assert "lacks the concepts of 1 mention, such as Y:1" in result.err
    assert len((tmp_path / "given.csv").read_text().splitlines()) == 4
    assert sensegrow.load(shared_term_run).evaluate(gold).f1 == scores["f1"]
    assert "by document" in cli("evaluate", path, "--run", shared_term_run).out


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "abc", "mentions": [{"start": 1, "end": 9, "concept": "X:1"}]}, "not within the text's 3 characters"),
        ({"text": "abc", "mentions": [{"start": "a", "end": 2, "concept": "X:1"}]}, 'no whole number as its "start"'),
        ({"text": "abc", "mentions": [{"start": 0, "end": 2}]}, 'has no "concept"'),
        ({"text": "abc", "mentions": [[0, 2, "X:1"]]}, "is no object"),
        ({"text": "abc", "sense": "X:1"}, 'there is no "mentions"'),
    ],
)
def test_bad_gold_names_its_row(cli, shared_term_run, write, record, message):
    refusal = cli("evaluate", write("gold.jsonl", [record]), "--run", shared_term_run).refusal()
    assert "gold.jsonl, row 1" in refusal
    assert message in refusal


def test_gold_may_be_a_spreadsheet(cli, shared_term_run, write):
    marked = json.dumps([{"Start": 8, "End": 21, "Concept": "X:11"}]).replace('"', '""')
    gold = write("gold.csv", f'Text;Mentions\nShe has renal failure.;"{marked}"\nShe is well.;\n')
    assert cli("evaluate", gold, "--run", shared_term_run, "--json").rows()[0]["f1"] == 1


def test_forget_leaves_no_trace_and_the_labels_of_the_rest(cli, term_run, write, labels, text_in, term_files):
    before = found(labels())
    private = write("private.txt", "Zebediah presented with renal stones. Zebediah has a tremor.")
    teacher = write("teacher.py", "import sensegrow\nask = sensegrow.teacher(lambda asked: [None] * len(asked))")
    assert cli("grow", private, "--out", term_run, "--teacher", teacher).status == 0
    assert any("Zebediah" in content for name, content in text_in(term_run).items() if name.startswith("answers"))
    assert cli("forget", term_run, private).status == 0
    assert [name for name, content in text_in(term_run).items() if "Zebediah" in content] == []
    assert found(labels()) == before
    assert cli("forget", term_run, term_files / "notes.jsonl").status == 0
    assert labels() == []
    assert [name for name, content in text_in(term_run).items() if "seismograph" in content] == []


def test_a_stream_labels_and_learns(term_run, write, stream_until, manifest, tmp_path):
    write("in/a.txt", "A girl presented with kidney stones and was seen. " * 3)
    stream_until(
        lambda: len(manifest()["intakes"]) == 2 and manifest()["stopped"],
        *("--watch", tmp_path / "in", "--run", term_run, "--learn-after", "0.1KB"),
    )
    assert pq.read_table(term_run / "tagged")["sense"].to_pylist() == ["X:12"] * 3
    assert "X:12" in pq.read_table(term_run / "labels")["sense"].to_pylist()


def test_the_spacy_component_keeps_nested_mentions(shared_term_run):
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("sensegrow", config={"run": str(shared_term_run)})
    doc = nlp("She presented with ulcerative colitis.")
    assert [(span.text, span.label_) for span in doc.spans["senses"]] == [
        ("ulcerative colitis", "X:7"),
        ("colitis", "X:6"),
    ]


def test_an_encoder_adds_close_phrases_and_tagging_then_needs_none(tmp_path):
    terms = {"E:1": "heart attack", "E:2": "broken leg"}
    texts = [f"Patient {number} has cardiac attack and a yellow bicycle." for number in range(3)]
    plain = sensegrow.grow({"text": texts}, tmp_path / "plain", terms=terms, quiet=True)
    run = sensegrow.grow({"text": texts}, tmp_path / "run", terms=terms, encoder="Xenova/all-MiniLM-L6-v2", quiet=True)
    assert plain.tag(texts[0]) == []
    for tagger in (run, sensegrow.load(run.path, encoder=False)):
        (label,) = tagger.tag(texts[0])
        assert (label.word, label.origin, [*label.probabilities]) == ("cardiac attack", "encoder", ["E:1"])
