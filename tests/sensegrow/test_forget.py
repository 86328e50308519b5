"""`forget` goes by documents, and not by the names of files. The tickets are model-written."""

import csv
import gzip
import json
import shutil

import pyarrow.parquet as pq
import pytest

CRANE = "The crane lifted steel beams at the {} building site."
TEACHER = "from sensegrow import teacher\n@teacher\ndef ask(questions): return [min(q.senses) for q in questions]\n"
CLASSES = "label,description\nbilling,payments and invoices\ndelivery,shipping of a parcel by a courier\n"


def cranes(word, count=4, first=0):
    return [{"id": f"{word}-{number}", "text": CRANE.format(f"{word}{number}")} for number in range(first, count)]


def tickets(word):
    return [{"id": f"{word}-{thing}", "text": f"My {thing} is {word}."} for thing in ("invoice", "parcel", "payment")]


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def holding(text_in, run):
    return lambda word: sorted(path for path, content in text_in(run).items() if word in content)


@pytest.fixture
def sort(cli, write, run):
    """Grow a run of classes that leaves every text to the sheet."""

    def sort(*arguments):
        options = "--classes", write("classes.csv", CLASSES), "--rounds", 1, "--min-confidence", 1, "--out", run
        result = cli("sentences", "grow", "--no-encoder", *arguments, *options)
        assert result.status == 0, result.err
        return result

    return sort


def label_in_sheet(run, word, label):
    rows = list(csv.reader((run / "review.csv").read_text("utf-8-sig").splitlines()))
    with (run / "review.csv").open("w", newline="") as file:
        csv.writer(file).writerows([label, *row[1:]] if word in "".join(row[3:]) else row for row in rows)


def decide_all(server):
    while server.get("/state")["item"]:
        server.decide()


def reviewed(labels):
    return [row for row in labels() if row["origin"] == "review"]


def test_forgetting_an_old_copy_keeps_the_decisions_on_the_files_new_text(
    cli, grow_demo, write, serve, labels, holding, run
):
    path = write("tickets.jsonl", cranes("monday"))
    assert grow_demo(corpus=[path]).status == 0
    old = write("old/monday.jsonl", path.read_text())
    assert grow_demo(corpus=[write("tickets.jsonl", cranes("tuesday"))]).status == 0
    decide_all(serve(run, "--audit"))
    assert cli("forget", run, old, "--json").rows()[0]["forgotten"] == [str(old)]
    assert cli("grow", "--out", run).status == 0
    assert sorted(row["text"] for row in reviewed(labels)) == [each["text"] for each in cranes("tuesday")]
    assert holding("site") != holding("monday0") == []


def test_answers_and_decisions_go_whichever_file_they_were_read_from(cli, grow_demo, write, serve, holding, run):
    corpus = write("all.jsonl", cranes("open") + cranes("hidden")), write("secret.jsonl", cranes("hidden"))
    assert grow_demo("--teacher", write("llm.py", TEACHER), corpus=corpus).status == 0
    decide_all(serve(run, "--audit"))
    assert {path.split("/")[0] for path in holding("hidden0")} >= {"answers", "review"}
    assert cli("forget", run, corpus[1]).status == 0
    assert holding("the hidden") == []
    assert grow_demo(corpus=corpus).status == 0
    assert holding("the hidden") == []
    assert {path.split("/")[0] for path in holding("the open")} >= {"answers", "review", "labels"}


@pytest.mark.parametrize("options", [(), ("--replace-by-id",)])
def test_a_ticket_labelled_in_the_sheet_goes_even_after_an_edit(cli, sort, write, labels, holding, run, options):
    path = write("a.jsonl", tickets("xylophonic"))
    sort(path, write("b.jsonl", tickets("late")), *options)
    label_in_sheet(run, "invoice", "billing")
    sort(write("a.jsonl", [each | {"text": each["text"] + " Sorry."} for each in tickets("xylophonic")]))
    assert len(reviewed(labels)) == 2
    assert cli("forget", run, path).status == 0
    assert holding("is xylophonic") == []
    assert [row["text"] for row in reviewed(labels)] == ["My invoice is late."]


def test_a_sheet_that_was_open_during_forget_does_not_bring_the_text_back(cli, sort, write, labels, holding, run):
    sort(path := write("a.jsonl", tickets("xylophonic")), write("b.jsonl", tickets("late")))
    label_in_sheet(run, "invoice", "billing")
    in_the_spreadsheet = (run / "review.csv").read_bytes()
    assert cli("forget", run, path).status == 0
    (run / "review.csv").write_bytes(in_the_spreadsheet)
    sort()
    assert holding("is xylophonic") == []
    assert [row["text"] for row in reviewed(labels)] == ["My invoice is late."]


def test_an_open_review_stops_asking_about_forgotten_text(cli, grow_demo, write, serve, holding, run):
    assert grow_demo(corpus=[secret := write("a.jsonl", cranes("hidden"))]).status == 0
    server = serve(run)
    server.decide()
    asked = server.get("/state")["item"]
    assert "the hidden" in server.get("/report")
    assert grow_demo(corpus=[write("b.jsonl", cranes("open"))]).status == 0
    assert cli("forget", run, secret).status == 0
    assert server.ask("/state", {"action": "decide", "id": asked["id"], "sense": asked["sense"]})[0] == 409
    assert "the hidden" not in str([server.act("undo"), server.get("/report"), server.get("/lines?word=crane.n")])
    decide_all(server)
    assert (holding("the hidden"), len(server.get("/decisions"))) == ([], 4)


def test_a_decision_stays_with_another_document_that_has_its_sentence(cli, grow_demo, write, serve, labels, run):
    sentence = CRANE.format("shared")
    assert grow_demo(corpus=[first := write("a.jsonl", [{"id": "a", "text": sentence}])]).status == 0
    serve(run).decide(lambda _: "crane_bird")
    second = write("b.jsonl", [{"id": "b", "text": f"Hello there. {sentence.upper()}"}])
    assert grow_demo(corpus=[second]).status == 0
    assert cli("forget", run, first).status == 0
    (row,) = labels()
    assert (row["sense"], row["origin"], row["text"]) == ("crane_bird", "review", sentence.upper())
    assert (row["source"], row["doc_id"], row["doc_start"]) == (str(second), "b", 17)
    assert cli("forget", run, second).status == 0
    assert (labels(), list(run.glob("review/*"))) == ([], [])


def test_a_reviewed_row_has_the_kept_fields_of_its_own_record(cli, grow_demo, write, serve, labels, holding, run):
    records = [{"id": name, "text": CRANE.format("shared"), "desk": f"{name} office"} for name in ("north", "south")]
    assert grow_demo("--keep", "desk", corpus=[first := write("a.jsonl", records[:1])]).status == 0
    serve(run).decide(lambda _: "crane_bird")
    assert grow_demo(corpus=[write("b.jsonl", records[1:])]).status == 0
    assert [row["desk"] for row in reviewed(labels)] == ["north office"]
    assert cli("forget", run, first).status == 0
    assert [row["desk"] for row in reviewed(labels)] == ["south office"]
    assert holding("north office") == []


def test_a_row_labelled_in_the_sheet_has_its_kept_fields(cli, sort, write, labels, holding, run):
    late, lost = ([each | {"desk": f"{word} office"} for each in tickets(word)] for word in ("late", "lost"))
    sort(first := write("a.jsonl", late), write("b.jsonl", lost), "--keep", "desk")
    label_in_sheet(run, "invoice", "billing")
    sort()
    assert {row["doc_id"]: row["desk"] for row in reviewed(labels)} == {
        "late-invoice": "late office",
        "lost-invoice": "lost office",
    }
    assert cli("forget", run, first).status == 0
    assert [row["desk"] for row in reviewed(labels)] == ["lost office"]
    assert holding("late office") == []


def test_a_pair_goes_with_either_of_its_texts(cli, write, labels, holding, run):
    seeds = [
        {"text_a": "A man is cooking.", "text_b": second, "label": label}
        for second, label in (("A man cooks.", "paraphrase"), ("It rains.", "different"))
    ]
    first = write("a.txt", "Heavy snow closed three roads in the north. The council approved the bridge on Monday.")
    second = write("b.txt", "Three roads in the north stayed closed after heavy xylophonic snow.")
    third = write("c.txt", "On Monday the bridge was approved by the council.")
    options = "--seeds", write("seeds.jsonl", seeds), "--pair-rules", "none", "--min-confidence", 1, "--rounds", 1
    assert cli("sentences", "grow", "--no-encoder", first, second, third, *options, "--out", run).status == 0
    label_in_sheet(run, "the", "paraphrase")
    assert cli("grow", "--out", run).status == 0
    assert {row["source"] for row in reviewed(labels)} == {str(first)}
    assert len(reviewed(labels)) == 2
    assert cli("forget", run, second).status == 0
    assert holding("xylophonic") == []
    assert [row["text_b"] for row in reviewed(labels)] == [third.read_text()]


def test_a_forgotten_record_does_not_come_back_with_other_fields(cli, grow_demo, write, holding, run):
    def export(day):
        return write(f"{day}.jsonl", [each | {"day": day} for each in cranes("hidden") + cranes(day)])

    assert grow_demo("--keep", "day", corpus=[export("monday"), write("a.jsonl", cranes("open"))]).status == 0
    assert cli("forget", run, run.with_name("monday.jsonl")).status == 0
    assert grow_demo("--json", corpus=[export("tuesday")]).rows()[0]["documents"] == 4
    assert holding("the hidden") == []


def test_a_middle_version_of_a_file_is_known_by_the_name_of_a_copy_that_is_gone(cli, grow_demo, write, labels, run):
    versions = [
        cranes("kept", 2) + cranes("all", 1),
        cranes("all", 1) + cranes("mid", 1),
        cranes("kept") + cranes("all"),
    ]
    for version in [*versions, [*versions[2], *cranes("last", 1)]]:
        corpus = [write("a.jsonl", version), *[write("backup.jsonl", version)] * (version is versions[1])]
        assert grow_demo("--rounds", 1, corpus=corpus).status == 0
    (backup := run.with_name("backup.jsonl")).unlink()
    assert cli("forget", run, backup).status == 0
    left = cranes("kept") + cranes("all", first=1) + cranes("last", 1)
    assert {row["doc_id"] for row in labels()} == {each["id"] for each in left}


def test_what_waits_in_a_stream_loses_the_forgotten_documents_alone(
    cli, grow_demo, write, stream_until, labels, holding, run, tmp_path
):
    def body(records):
        return "".join(json.dumps({"id": each["id"], "body": each["text"]}) + "\n" for each in records)

    assert grow_demo(corpus=[secret := write("secret.jsonl", cranes("hidden"))]).status == 0
    write("in/all.jsonl.gz", gzip.compress(body(cranes("hidden") + cranes("open")).encode()))
    options = "--watch", tmp_path / "in", "--run", run, "--text-field", "body"
    stream_until(lambda: list(run.glob("stream/journal/*1.json")), *options)
    shutil.rmtree(tmp_path / "in")
    assert cli("forget", run, secret).status == 0
    assert holding("the hidden") == []
    assert len(pq.read_table(run / "tagged")) == cli("status", run, "--json").rows()[0]["streamed"]["rows"] == 4
    (tmp_path / "in").mkdir()
    stream_until(lambda: not list(run.glob("stream/waiting/*")), *options, "--learn-every", "0.1s")
    assert sorted(row["text"] for row in labels()) == [each["text"] for each in cranes("open")]


@pytest.mark.parametrize("word", ["hidden", "hidden |\N{NO-BREAK SPACE}fenced"])
def test_an_edited_inventory_of_an_induced_run_loses_only_the_forgotten_examples(cli, write, holding, run, word):
    corpus = write("a.jsonl", cranes(word, 2)), write("b.jsonl", cranes("open", 2))
    assert cli("induce", *corpus, "--words", "crane", "--senses", 1, "--language", "en", "--out", run).status == 0
    header, row = csv.reader((run / "inventory.csv").read_text().splitlines())
    row[2], row[7] = "hoist", f"{row[7]}|A crane of my own."
    with (run / "inventory.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, row])
    assert "inventory.csv" in holding("the hidden")
    assert cli("forget", run, corpus[0]).status == 0
    assert holding("the hidden") == []
    (row,) = csv.DictReader((run / "inventory.csv").read_text().splitlines())
    assert row["sense"] == "hoist"
    assert set(row["examples"].split("|")) == {"A crane of my own.", *(each["text"] for each in cranes("open", 2))}


@pytest.mark.parametrize("name", ["s.txt.1", "s.txt.2.gz", "elsewhere/notes.txt"])
def test_a_forgotten_plain_file_that_has_grown_is_refused_under_any_name(
    cli, grow_demo, write, stream_until, holding, run, name
):
    text = "".join(each["text"] + "\n" for each in cranes("hidden", 2))
    assert grow_demo(corpus=[path := write("s.txt", text), write("a.jsonl", cranes("open"))]).status == 0
    assert cli("forget", run, path).status == 0
    longer = f"{text}And more.\n".encode()
    path = write(f"in/{name}", gzip.compress(longer) if name.endswith("gz") else longer)
    assert "starts with forgotten text" in grow_demo(corpus=[path]).err
    write("in/z.txt", CRANE)
    stream_until(lambda: list(run.glob("tagged/z*")), "--watch", run.with_name("in"), "--run", run)
    assert holding("the hidden") == []


def test_forgetting_a_file_reaches_the_half_row_of_its_shorter_version(cli, sort, write, holding, run):
    whole = "text\nMy parcel is late.\nMy invoice is xylophonic and wrong.\n"
    sort(write("a.csv", whole[:-8]), write("b.jsonl", tickets("odd")))
    label_in_sheet(run, "xylophonic", "billing")
    sort(write("a.csv", whole))
    assert cli("forget", run, write("copy.csv", whole)).status == 0
    assert holding("is xylophonic") == []


def test_a_longer_version_of_a_plain_file_that_stays_is_named(cli, grow_demo, write, run):
    for text in (CRANE, f"{CRANE} And more."):
        assert grow_demo(corpus=[write("s.txt", text)]).status == 0
    assert "s.txt was read with that text and more" in cli("forget", run, write("day1.txt", CRANE)).err


def test_a_review_goes_on_when_all_is_forgotten(cli, grow_demo, write, serve, run):
    assert grow_demo(corpus=[path := write("a.jsonl", cranes("hidden"))]).status == 0
    server = serve(run)
    assert cli("forget", run, path).status == 0
    assert server.get("/state")["item"] is None
