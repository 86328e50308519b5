"""`review.csv`, and seeds that disagree. The tickets are model-written."""

import csv

import pytest

CLASSES = "label,description\nbilling,payments and invoices\ndelivery,shipping of a parcel by a courier\n"
TICKETS = [
    {"id": f"t{at}", "text": f"My {thing} is odd."} for at, thing in enumerate(["invoice", "parcel", "box", "fee"])
]


@pytest.fixture
def grow(cli, write, tmp_path):
    """Every text is left to the sheet."""

    def grow(*options):
        own = "--classes", write("classes.csv", CLASSES), "--rounds", 1, "--min-confidence", 1, "--json"
        return cli(
            "sentences", "grow", "--no-encoder", write("a.jsonl", TICKETS), *own, "--out", tmp_path / "run", *options
        )

    return grow


class Sheet:
    def __init__(self, path):
        self.path = path

    def read(self):
        return list(csv.reader(self.path.read_text("utf-8-sig").splitlines()))

    def save(self, rows, delimiter=","):
        with self.path.open("w", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)

    def label(self, thing, label):
        self.save([label, *row[1:]] if thing in row[3] else row for row in self.read())


@pytest.fixture
def sheet(grow, tmp_path):
    grow().rows()
    return Sheet(tmp_path / "run/review.csv")


@pytest.fixture
def decided(labels):
    return lambda: {row["text"].split()[1]: row["label"] for row in labels() if row["origin"] == "review"}


def test_a_labelled_row_keeps_its_place_in_the_corpus(cli, grow, sheet, labels, tmp_path):
    sheet.label("box", "Delivery")
    grow().rows()
    (row,) = labels()
    assert cli("tag", tmp_path / "a.jsonl", "--run", tmp_path / "run", "--out", tmp_path / "tags").status == 0
    (tagged,) = (each for each in labels("tags") if each["doc_id"] == "t2")
    assert row == tagged | {"label": "delivery", "confidence": 1, "round": 0, "origin": "review"}
    assert cli("status", tmp_path / "run", "--json").rows()[0]["reviewed"]["decisions"] == 1
    assert not grow().rows()[0]["changed"]


@pytest.mark.parametrize(("heading", "delimiter"), [([], ","), (["", ""], ";"), (["Note", "note"], "\t")])
def test_notes_stay_wherever_they_are(grow, sheet, heading, delimiter):
    header, first, second, *rest = sheet.read()
    written = [["billing", *first[1:], "", "ask Finance"], [*second, "=not sure", "two, really"]]
    sheet.save([["Second pass"], [], header + heading, *written, *rest], delimiter)
    grow().rows()
    written[0][4] += "*"
    written[1][5] = "'=not sure"
    assert sheet.read()[:4] == [["Second pass"], header + (heading or ["", ""]), *written]


def test_decisions_outlast_their_rows_and_the_sheet(grow, sheet, decided, write):
    sheet.label("box", "delivery"), sheet.label("fee", "billing")
    grow().rows()
    sheet.save(row for row in sheet.read() if "box" not in row[3])
    assert not grow().rows()[0]["changed"]
    sheet.path.rename(sheet.path.parent.with_name("elsewhere.csv"))
    grow(write("b.jsonl", [{"text": "My refund is odd."}])).rows()
    assert decided() == {"box": "delivery", "fee": "billing"}


def test_a_label_can_be_changed_and_emptied(grow, sheet, decided):
    for label, wanted in (("delivery", {"box": "delivery"}), ("billing", {"box": "billing"}), ("", {})):
        sheet.label("box", label)
        result = grow()
        assert (decided(), "1 decision is taken back" in result.err) == (wanted, not label)


def test_two_people_can_each_fill_in_a_copy(grow, sheet, decided):
    blank = sheet.read()
    for thing, label in (("box", "delivery"), ("fee", "billing")):
        sheet.save(blank)
        sheet.label(thing, label)
        grow().rows()
    assert decided() == {"box": "delivery", "fee": "billing"}


def test_a_blank_copy_of_a_sheet_that_was_all_labelled_takes_nothing_back(grow, sheet, decided):
    blank = sheet.read()
    sheet.label("odd", "billing")
    grow().rows()
    sheet.save(blank)
    assert (grow().rows()[0]["changed"], len(decided())) == (False, 4)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("cp1252", "replace").decode("cp1252"),
        lambda text: text[:400],
        lambda text: f"{text},",
        lambda _: "Other words.",
    ],
    ids=["narrow encoding", "cut", "mended", "overwritten"],
)
def test_a_row_whose_text_has_changed_keeps_its_document(cli, grow, sheet, labels, write, text_in, tmp_path, saved):
    text = "😀 My xylophone in Łódź is odd." + " It really is." * 40
    grow(path := write("b.jsonl", [{"id": "x", "text": text}])).rows()
    sheet.save(["billing", *row[1:3], saved(row[3]), row[4]] if row[3] == text else row for row in sheet.read())
    grow().rows()
    (row,) = labels()
    assert (row["text"], row["doc_id"]) == ((text, "x") if "odd" in saved(text) else ("Other words.", None))
    assert len(sheet.read()) == 6
    assert cli("forget", tmp_path / "run", path).status == 0
    assert labels() == [name for name, content in text_in(tmp_path / "run").items() if "My xylophone" in content] == []


def test_a_row_that_is_copied_for_a_new_text_is_not_taken_for_the_old(grow, sheet, decided):
    header, *rows = sheet.read()
    sheet.save([header, ["billing", *rows[0][1:3], "My VAT is odd.", rows[0][4]], *rows])
    grow().rows()
    assert decided() == {"VAT": "billing"}


def test_of_the_page_and_the_sheet_the_later_stands(grow, sheet, decided, serve, tmp_path):
    sheet.label("box", "delivery")
    grow().rows()
    server = serve(tmp_path / "run")
    (line,) = server.get("/lines?word=classes&text=box")["items"]
    server.act("correct", word="classes", id=line["id"], sense="billing")
    grow().rows()
    assert decided() == {"box": "billing"}
    sheet.label("box", "Delivery")
    grow().rows()
    assert decided() == {"box": "delivery"}


def test_a_text_that_a_person_adds_is_a_decision_too_and_can_be_corrected(grow, sheet, decided, serve, tmp_path):
    sheet.save([*sheet.read(), ["billing", "", "", "My VAT is odd."], ["billing", "", "", "my  fee is odd ."]])
    sheet.label("My fee", "billing")
    grow().rows()
    assert not grow().rows()[0]["changed"]
    server = serve(tmp_path / "run")
    (line,) = server.get("/lines?word=classes&text=VAT")["items"]
    server.act("correct", word="classes", id=line["id"], sense="delivery")
    grow().rows()
    assert decided() == {"VAT": "delivery", "fee": "billing"}


def test_a_sheet_that_cannot_be_used_is_refused_and_left_as_it_is(grow, sheet):
    header, *rows = sheet.read()
    for broken, message in (
        ([["class", *header[1:]], *rows], 'needs the columns "label" and "text"'),
        ([header, ["billing", "", "", ""]], 'row 2: "text" is empty'),
    ):
        sheet.save(broken)
        assert message in grow().refusal()
        assert sheet.read() == broken


def test_seeds_that_give_one_text_two_labels_are_left_out(cli, grow, write, labels, tmp_path):
    seeds = write("seeds.csv", "text,label\nIt is late,delivery\nI paid twice,billing\nit is  LATE,billing\n")
    assert "row 4: " in grow("--seeds", seeds, "--strict").refusal()
    result = grow("--seeds", seeds)
    assert "row 2 gives the same text another label; keep one. Both seeds are left out" in result.err
    assert (result.rows()[0]["lost"], [row["text"] for row in labels()]) == (1, ["I paid twice"])
    write("seeds.csv", "text,label\nIt is late,0\nI paid twice,1\nIt is late,1\n")
    alone = cli(
        "sentences", "grow", "--no-encoder", tmp_path / "a.jsonl", "--seeds", seeds, "--out", tmp_path / "alone"
    )
    assert 'every seed of "0" has its text again with another label' in alone.refusal()
