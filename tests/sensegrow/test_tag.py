import subprocess
import sys
import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegrow.bootstrap.corpus.documents import WINDOW
from sensegrow.bootstrap.tagging.labels import SCHEMA
from sensegrow.views.tags import tag_text


def test_text_gets_senses_for_ambiguous_and_unambiguous_words(cli):
    rows = cli("tag", "--text", "She paid her wages into the bank to earn interest.", "--json").rows()
    assert [row["lemma"] for row in rows] == ["pay", "wage", "bank", "earn", "interest"]
    assert list(rows[0]) == SCHEMA.names
    assert rows[1]["sense"] == "wage%1:21:00::"
    assert 0.9 < rows[1]["confidence"] < 1  # its one sense is sure, but "wages" is a lemma too
    assert rows[2]["sense"] == "bank%1:14:00::"
    assert "a financial institution" in cli("tag", "--text", "She paid money into the bank.").out


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_offsets_after_quotes_capitals_emoji_and_accents(cli, form):
    text = unicodedata.normalize(form, "Olé! The bank’s vault — “the BANKS” 🏦 of café society")
    rows = cli("tag", "--text", text, "--json").rows()
    written = ["bank", "vault", "BANKS", unicodedata.normalize(form, "café"), "society"]
    assert [text[row["doc_start"] : row["doc_end"]] for row in rows] == written
    assert [row["text"][row["start"] : row["end"]] for row in rows] == written


@settings(max_examples=20)
@given(st.text(max_size=20), st.text(max_size=20))
def test_offsets_hold_in_any_surroundings(model, before, after):
    text = f"{before} and the banks ; {after}"
    (row,) = [row for row in tag_text(model, text) if row["doc_start"] == len(before) + len(" and the ")]
    assert row["text"][row["start"] : row["end"]] == text[row["doc_start"] : row["doc_end"]] == "banks"


def test_tagging_a_text_never_imports_beam(demo_run):
    code = f"from sensegrow.cli import run; import sys; run(['tag', '--run', {str(demo_run)!r}, '--text', 'a crane'])"
    code += "; print([name for name in ('apache_beam', 'nltk', 'sklearn') if name in sys.modules])"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "crane_" in output
    assert output.endswith("[]\n")


def test_corpus_rows_join_back_to_the_records(cli, demo_run, write, tmp_path):
    body = "Zzé 🏦 is not here.\r\n" * (WINDOW // 8) + "The crane built a nest."
    corpus = write("a.jsonl", [{"key": 7, "body": body, "source": "web", "year": 2020}, {"body": "A crane."}])
    options = "--text-field", "body", "--id-field", "key", "--keep", "source,year", "--min-confidence", 0.8
    assert cli("tag", "--run", demo_run, corpus, "--out", tmp_path / "out", *options).status == 0
    sure, unsure = pd.read_parquet(tmp_path / "out/labels").itertuples()
    assert (sure.doc_id, sure.record_source, sure.year, sure.source) == ("7", "web", "2020", str(corpus))
    assert (body[sure.doc_start : sure.doc_end], sure.text, sure.sense) == (
        "crane",
        "The crane built a nest.",
        "crane_bird",
    )
    assert pd.isna(unsure.sense)
    assert pd.isna(unsure.doc_id)


def test_ids_do_not_depend_on_the_file_or_the_command(cli, demo_run, demo_records, write, tmp_path):
    assert (
        cli("tag", "--run", demo_run, write("other name.jsonl", demo_records[::-1]), "--out", tmp_path / "out").status
        == 0
    )
    tagged, grown = pd.read_parquet(tmp_path / "out/labels"), pd.read_parquet(demo_run / "labels")
    assert tagged.id.is_unique
    assert len(grown.merge(tagged, on=["id", "doc_id", "doc_start", "text"])) == len(grown)


def test_a_rerun_replaces_the_output_but_a_failed_one_does_not(cli, write, tmp_path):
    out = tmp_path / "out"
    assert cli("tag", write("a.txt", "A bank."), "--out", out, "--json").rows() == [
        {"rows": 1, "documents": 1, "lost": 0, "rule_errors": {}}
    ]
    assert "line 1" in cli("tag", write("b.jsonl", "{"), "--out", out, "--strict").refusal()
    assert "no files to read" in cli("tag", write("empty/.hidden", "").parent, "--out", out).refusal()
    assert len(pd.read_parquet(out / "labels")) == 1
    assert cli("tag", write("c.txt", "Of the!"), "--out", out).status == 0
    assert sorted(path.name for path in out.iterdir()) == ["_SUCCESS", "labels"]
    assert pd.read_parquet(out / "labels").shape == (0, len(SCHEMA))


def test_someone_elses_labels_folder_is_left_alone(cli, write, tmp_path):
    kept = write("out/labels/mine.txt", "mine")
    assert "not written by tag" in cli("tag", write("a.txt", "A bank."), "--out", tmp_path / "out").refusal()
    write("out/_SUCCESS", ""), write("out/_work/notes.txt", "mine")  # as other tools leave them
    assert "not written by tag" in cli("tag", write("a.txt", "A bank."), "--out", tmp_path / "out").refusal()
    assert kept.exists()
