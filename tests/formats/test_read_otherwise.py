"""A run of an earlier release still knows the documents that are read to another text today.

The archives are of `make_markup_fixture.py`.
"""

import gzip
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

ARCHIVES = sorted(Path(__file__).with_name("markup").glob("*.tar.xz"))
NEW_MAIL = (
    "From: bo@example.org\nMessage-ID: <2@example.org>\nSubject: Loans\n\nThe bank lends money to a flute firm.\n"
)
NEW_ITEM = '<item id="new"><q>The bank lends money for a flute.</q></item>\n'


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name, autouse=True)
def archive(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as tar:
        tar.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    if request.param.name == "format-1.tar.xz":  # which refused these, and so has no documents of theirs
        for path in Path().glob("*/list.json"):
            path.unlink()
    return request.param.name


def rows(folder="run/labels"):
    return {row["id"]: (row["text"], row["sense"], row["origin"]) for row in pq.read_table(folder).to_pylist()}


def save_again(*folders):
    """Write each file under another name, with other line ends and compressed, so that no digest tells it."""
    for path in (path for folder in folders for path in Path(folder).iterdir()):
        copy = Path("copies", f"{path.parent}-{path.name}.gz")
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n")))


def prepared(text_in):
    return " ".join(text_in(Path("run/prepared")).values())


def test_no_document_comes_twice_or_back_and_decisions_stand(cli, text_in):
    before = rows()
    assert sum(origin == "review" for _, _, origin in before.values()) >= 5
    save_again("kept", "secret")
    (summary,) = cli("grow", "copies", "--out", "run", "--json").rows()
    assert (summary["documents"], summary["lost"]) == (0, 0)
    assert summary["known_documents"] == len(list(Path("copies").iterdir()))
    assert any("as that release read it" in warning for warning in summary["warnings"])
    assert rows() == before
    assert "xylophone" not in prepared(text_in)


def test_a_new_file_is_read_as_today(cli, write):
    (summary,) = cli("grow", write("new.eml", NEW_MAIL), "--out", "run", "--json").rows()
    assert summary["characters"] == len("Loans\n\nThe bank lends money to a flute firm.")


def test_a_file_with_a_forgotten_record_gives_only_its_others(cli, write, text_in, archive):
    if archive == "format-1.tar.xz":
        pytest.skip("to format 1 a file of XML was one document")
    write("more.xml", Path("secret/faq.xml").read_text().replace("</faq>", f"{NEW_ITEM}</faq>"))
    assert cli("grow", "more.xml", "--out", "run", "--json").rows()[0]["documents"] == 1
    assert ("flute" in prepared(text_in), "xylophone" in prepared(text_in)) == (True, False)


def test_a_file_that_neither_reading_can_match_is_refused(cli, write, archive):
    if archive == "format-1.tar.xz":
        pytest.skip("to format 1 a file of XML was one document")
    item = NEW_ITEM.replace("</q>", "</q><answer>It does.</answer>")
    assert cli("grow", write("new.xml", f"<faq>{item}</faq>"), "--out", "run").status == 0
    write("both.xml", Path("secret/faq.xml").read_text().replace("</faq>", f"{item}</faq>"))
    (summary,) = cli("grow", "both.xml", "--out", "run", "--json").rows()
    assert (summary["documents"], summary["lost"]) == (0, 1)
    assert "give its new documents in a file of their own" in summary["warnings"][0]


def test_what_is_forgotten_today_stays_out_too(cli, text_in):
    assert cli("forget", "run", "kept/page.html", "kept/note.eml").status == 0
    save_again("kept")
    assert cli("grow", "copies", "--out", "run", "--json").rows()[0]["documents"] == 0
    assert not any(word in prepared(text_in) for word in ("trombone shop", "trombone club"))
    assert "trombone band" in prepared(text_in)


def test_a_stream_labels_no_forgotten_document(stream_until, write):
    save_again("secret")
    write("copies/new.eml", NEW_MAIL)
    arrivals = len(list(Path("copies").iterdir()))
    stream_until(
        lambda: len(list(Path("run").glob("stream/documents/*"))) >= arrivals, "--watch", "copies", "--run", "run"
    )
    assert [text for text, _, _ in rows("run/tagged").values()] == ["The bank lends money to a flute firm."]
