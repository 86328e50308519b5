"""A small terminology and a corpus about it. The ids are made up, and all the texts are model-written."""

import json
import os
import shutil

import pytest

TERMS = """\
id,name,synonyms,definition,parents
X:0,Finding,,,
X:1,Nail abnormality,Nail anomaly,,X:0
X:2,Nail hypoplasia,Small nail,Nails that are underdeveloped.,X:1
X:3,Marsh fever syndrome,,A fever of those who live by marshes.,X:0
X:4,Palmar pit,,,X:0
X:5,Plantar pit,,,X:0
X:6,Colitis,,Inflammation of the colon.,X:0
X:7,Ulcerative colitis,,,X:6
X:8,Wasting and stunting,WAS,,X:0
X:9,Tremor,,Shaking that is not willed.,X:0
X:10,Renal cyst,Kidney cyst,,X:0
X:11,Renal failure,Kidney failure,,X:0
X:12,Renal stone,Kidney stone,,X:0
X:13,Renal atrophy,,,X:0
X:14,Haemolytic anaemia,,,X:0
X:16,Chill,,,X:0
X:15,Marsh fever syndrome antibody deficiency,,,X:0
"""
FINDINGS = [
    "nail hypoplasia",
    "ulcerative colitis",
    "renal failure",
    "kidney cysts",
    "palmar pits",
    "marsh fever syndrome",
]
WARDS = ["north", "south", "east", "west", "day"]


def ward_notes():
    texts = [
        f"A child on the {ward} ward presented with {finding} and was seen again in week {week}."
        for week, ward in enumerate(WARDS)
        for finding in FINDINGS
    ]
    texts += [f"The seismograph of station {number} shook with tremor and was reset." for number in range(12)]
    texts += [f"Wine {number} is best after a chill overnight." for number in range(12)]
    texts += [f"Patient {number} presented with hypoplastic nails and was sent home." for number in range(4)]
    texts.append("Nothing of note happened. The canteen was closed.")
    return [{"id": f"note-{number}", "text": text, "ward": "a"} for number, text in enumerate(texts)]


@pytest.fixture(scope="session")
def term_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    (folder / "terms.csv").write_text(TERMS)
    (folder / "notes.jsonl").write_text("".join(json.dumps(record) + "\n" for record in ward_notes()))
    return folder


@pytest.fixture(scope="session")
def shared_term_run(cli, term_files):
    run = term_files / "run"
    result = cli(
        "grow", term_files / "notes.jsonl", "--terms", term_files / "terms.csv", "--out", run, "--keep", "ward"
    )
    assert result.status == 0, result.err
    return run


@pytest.fixture
def term_run(shared_term_run, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(shared_term_run, tmp_path / "run", copy_function=os.link)


@pytest.fixture
def grow_terms(cli, term_files, tmp_path):
    def grow(*options, terms=None, out="run"):
        terms = terms or term_files / "terms.csv"
        return cli("grow", term_files / "notes.jsonl", "--terms", terms, "--out", tmp_path / out, *options)

    return grow


@pytest.fixture
def document():
    """Make a gold document from a text and its mentions, which map a phrase to its concept."""

    def make(text, mentions=(), id="gold"):
        spans = [(text.index(phrase), len(phrase), concept) for phrase, concept in dict(mentions).items()]
        marked = [{"start": start, "end": start + length, "concept": concept} for start, length, concept in spans]
        return {"id": id, "text": text, "mentions": marked}

    return make
