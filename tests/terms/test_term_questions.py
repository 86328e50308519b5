"""Questions about names and matches: from a teacher, an LLM, the review page and an audit."""

import csv

import sensegrow
from benchmarks.mock_llm import MockLlm, first_option

ROCKS = "The seismograph shook with tremor and was reset."


def written(question):
    return question.text[question.start : question.end]


def clinician(questions):
    """Neither a tremor of the earth nor the chill of a wine is a finding."""
    return [
        "other" if written(question) in ("tremor", "chill") else next(iter(question.senses)) for question in questions
    ]


def name_question(page, name):
    """Skip to the review page's question about a name, and return its view."""
    for _ in range(40):
        view = page.get("/state")
        item = view["item"]
        if item["matches"] and item["text"][item["start"] : item["end"]] == name:
            return view
        page.act("skip", id=item["id"])
    raise AssertionError(f"there is no question about {name}")


def test_a_teacher_is_first_asked_about_a_frequent_doubtful_name_and_never_twice(term_run, labels):
    asked = []

    def teacher(questions):
        asked.extend(questions)
        return clinician(questions)

    assert "X:9" in {row["sense"] for row in labels()}
    run = sensegrow.grow([], term_run, teacher=teacher, quiet=True)
    first, second = sorted(asked[:2], key=written)
    assert (written(first), written(second), second.matches) == ("chill", "tremor", 12)
    assert second.senses == {"X:9": "Tremor: Shaking that is not willed.", "other": "it names none of these concepts"}
    names = [written(question) for question in asked if question.matches]
    assert len(names) == len(set(names))
    assert [written(question) for question in asked if not question.matches] == ["colitis"]
    assert "X:9" not in {row["sense"] for row in labels()}
    assert run.tag(ROCKS)[0].sense is None
    assert "X:11" in {row["sense"] for row in labels()}


def test_an_llm_is_asked_what_a_name_usually_means(cli, term_run):
    with MockLlm(first_option) as server:
        result = cli("grow", "--out", term_run, "--llm", "mock", "--llm-url", server.url, "--teacher-budget", 3)
    assert result.status == 0, result.err
    assert len(server.calls) == 3
    assert all("usually name" in call.prompt for call in server.calls)


def test_a_reviewer_rules_out_a_name_accepts_a_synonym_and_corrects_a_line(cli, term_run, serve, labels, tmp_path):
    page = serve(term_run)
    page.act("decide", id=name_question(page, "tremor")["item"]["id"], sense=None)
    page.act("decide", id=name_question(page, "hypoplastic nails")["item"]["id"], sense="X:2")
    wrong = page.get("/lines?word=X:11")["items"][0]
    page.act("correct", word="X:11", id=wrong["id"], sense=None)
    assert cli("grow", "--out", term_run).status == 0

    assert "X:9" not in {row["sense"] for row in labels()}
    assert wrong["id"] not in {row["id"] for row in labels()}
    assert [row["sense"] for row in labels()].count("X:11") == 4
    assert cli("export", term_run, "--format", "synonyms", "--out", tmp_path / "new.csv").status == 0
    (row,) = csv.DictReader((tmp_path / "new.csv").read_text("utf-8-sig").splitlines())
    assert (row["id"], row["synonym"], row["mentions"], row["accepted"]) == ("X:2", "hypoplastic nails", "4", "True")


def release(*stanzas):
    return "format-version: 1.2\n\n" + "\n\n".join(f"[Term]\n{stanza}" for stanza in stanzas) + "\n"


def test_a_merged_concept_keeps_its_rows_and_decisions(cli, grow_terms, write, serve, labels, tmp_path):
    colitis = "id: X:7\nname: Ulcerative colitis"
    ontology = write("x.obo", release("id: X:9\nname: Tremor", "id: X:20\nname: Shaking", colitis))
    assert grow_terms(terms=ontology).status == 0
    page = serve(tmp_path / "run")
    line = page.get("/lines?word=X:9")["items"][0]
    page.act("correct", word="X:9", id=line["id"], sense="X:9")
    ids = {row["id"] for row in labels() if row["sense"] == "X:9"}

    write("x.obo", release('id: X:20\nname: Shaking\nalt_id: X:9\nsynonym: "Tremor" EXACT []', colitis))
    assert "Edited: review, terms" in cli("grow", "--out", tmp_path / "run").out
    merged = {row["id"]: row for row in labels() if row["sense"] == "X:20"}
    assert merged.keys() == ids
    assert (merged[line["id"]]["origin"], merged[line["id"]]["confidence"]) == ("review", 1)

    write("x.obo", release(colitis))
    assert "1 concept that the terminology no longer has, such as X:9" in cli("grow", "--out", tmp_path / "run").err
    assert len(list((tmp_path / "run/review").iterdir())) == 1


def test_an_audit_measures_only_precision_and_teaches_the_next_model(cli, term_run, labels, write):
    wrong = sum(row["sense"] in ("X:9", "X:16") for row in labels())
    result = sensegrow.audit(term_run, teacher=clinician, answers=500, quiet=True)
    assert (result.answers, result.precision.right) == (len(labels()), len(labels()) - wrong)
    by_concept = {sense.sense: sense for sense in result.senses}
    assert (by_concept["X:9"].precision.estimate, by_concept["X:11"].precision.estimate) == (0, 1)
    assert {(sense.recall, sense.count) for sense in result.senses} == {(None, None)}
    assert cli("grow", "--out", term_run).status == 0
    assert "X:9" not in {row["sense"] for row in labels()}

    teacher = write("t.py", "import sensegrow\nask = sensegrow.teacher(lambda asked: [[*q.senses][0] for q in asked])")
    printed = cli("audit", term_run, "--teacher", teacher, "--labels", "--answers", 10).out
    assert "Only precision is measured" in printed
    assert "true count" not in printed
    assert "cannot measure" in cli("audit", term_run, "--teacher", teacher, "--by", "ward").refusal()
