"""`export --split` leaks nothing. The texts are model-written, or drawn from lists of words."""

import itertools
import json
import random
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.export.groups import group_rows
from sensegrow.bootstrap.export.selection import assign_splits
from sensegrow.bootstrap.text.languages import ENGLISH

PARTS = ("train", "dev", "test")
FILLERS = ["".join(letters) for letters in itertools.product("bdfgklmnprstvz", "aeiou", "bdgklmnprt", "aeiou")]
TOPICS = {"billing": "invoice refund payment charge", "login": "password account login locked"}
FOOTER = "This message and its attachments are meant only for the person named above, so " + " ".join(FILLERS[:20])


def words(draw, count):
    return " ".join(draw.sample(FILLERS, count))


def tickets(count, length=8):
    draw = random.Random(0)
    topics = itertools.islice(itertools.cycle(TOPICS.values()), count)
    return [f"{words(draw, length - 3)} {draw.choice(own.split())} {words(draw, 1)} {own.split()[0]}" for own in topics]


def sentence(draw):
    return f"The {words(draw, 4)} crane flew over the {words(draw, 3)} marsh."


@pytest.fixture
def split(cli, tmp_path):
    """Export the run in `tmp_path`, and give the rows of each part. `split.warnings` has what it said."""

    def split(shares="60,20,20", seed=0):
        out = tmp_path / "out"
        options = "--format", "jsonl", "--split", shares, "--random-seed", seed
        result = cli("export", tmp_path / "run", "--out", out, *options)
        assert result.status == 0, result.err
        split.warnings = result.err
        return [[json.loads(line) for line in (out / f"{part}.jsonl").read_text().splitlines()] for part in PARTS]

    return split


@pytest.fixture
def grow_senses(grow_demo):
    def grow(*corpus, options=()):
        result = grow_demo("--rounds", 1, "--min-confidence", 0, *options, corpus=corpus)
        assert result.status == 0, result.err

    return grow


@pytest.fixture
def grow_classes(cli, write, tmp_path):
    def grow(corpus, *options, seeds=None):
        seeds = seeds or [{"text": text, "label": label} for label, text in TOPICS.items()]
        given = write("corpus.jsonl", corpus), "--seeds", write("seeds.jsonl", seeds), "--out", tmp_path / "run"
        result = cli(
            "sentences", "grow", "--no-encoder", *given, "--rounds", 1, "--min-confidence", 0, "--top-k", 500, *options
        )
        assert result.status == 0, result.err

    return grow


def parts_of(parts, keys):
    """The parts that have each key. `keys` gives those of a row."""
    found = defaultdict(set)
    for name, rows in zip(PARTS, parts, strict=True):
        for row in rows:
            for key in keys(row):
                found[key].add(name)
    return found


def assert_no_leak(parts, keys):
    assert {key: names for key, names in parts_of(parts, keys).items() if len(names) > 1 and key is not None} == {}


def assert_shares(parts, shares=(0.6, 0.2, 0.2)):
    total = sum(map(len, parts))
    assert [len(rows) / total for rows in parts] == pytest.approx(shares, abs=0.04)


def test_a_sentence_that_documents_share_is_in_one_part(grow_senses, split, write):
    draw = random.Random(0)
    shared = [f"A crane {words(draw, 4)} saw another crane {words(draw, 3)}." for _ in range(40)]
    records = [
        {"id": f"{copy}{number}", "text": f"{text} {sentence(draw)}"}
        for copy in "ab"
        for number, text in enumerate(shared)
    ]
    grow_senses(write("a.jsonl", records))
    parts = split()
    documents = defaultdict(set)
    for row in itertools.chain(*parts):
        documents[row["text"]].add(row["doc_id"])
    assert sum(len(own) == 2 for own in documents.values()) > 5
    assert_no_leak(parts, lambda row: [row["text"], row["doc_id"]])
    assert_shares(parts)
    assert split.warnings == ""


def test_near_duplicate_tickets_are_in_one_part(grow_classes, split):
    edits = [
        lambda text: f"{text} Sent from my phone",
        lambda text: f"Fwd: hello team, {text.upper()}!!! Many thanks",
        lambda text: f"{text}\n\n{FOOTER}" if len(text) % 7 == 0 else f"Re: {text}",
        lambda text: " ".join([*text.split()[:2], "typo", *text.split()[3:]]),
        lambda text: f"Ticket 4711: {text}",
    ]
    corpus = []
    for number, (text, edit) in enumerate(zip(tickets(100), itertools.cycle(edits), strict=False)):
        corpus += [
            {"id": f"{number}{copy}", "text": own, "twin": number} for copy, own in enumerate([text, edit(text)])
        ]
    grow_classes(corpus, "--keep", "twin")
    exports = [split(seed=seed) for seed in (0, 1, 2, 0)]
    assert sum(count == 2 for count in Counter(row["twin"] for row in itertools.chain(*exports[0])).values()) > 60
    for parts in exports:
        assert_no_leak(parts, lambda row: [row["twin"]])
        assert_shares(parts)
    assert exports[0] == exports[3] != exports[1]


def test_a_class_of_few_rows_has_one_in_train(grow_classes, split):
    draw = random.Random(1)
    seeds = [{"text": words(draw, 6), "label": f"class {number // 2}"} for number in range(40)]
    grow_classes([{"text": words(draw, 6)} for _ in range(5)], seeds=seeds)
    for seed in range(5):
        parts = split(seed=seed)
        assert len({row["label"] for row in parts[0]}) == 20
        assert_shares(parts)
    assert len({row["label"] for row in split("10,45,45")[0]}) == 20
    assert "not 10,45,45: every class keeps a row in train" in split.warnings


@pytest.mark.parametrize(("ending", "documents"), [("jsonl", "auto"), ("log", "line")])
def test_records_with_one_id_are_in_one_part_whatever_their_file(grow_senses, split, write, ending, documents):
    draw = random.Random(0)
    files = [write(f"{day}.{ending}", [{"id": at, "text": sentence(draw)} for at in range(50)]) for day in "ab"]
    grow_senses(*files, options=("--documents", documents))
    parts = split()
    assert set(Counter(row["doc_id"] for row in itertools.chain(*parts)).values()) == {2}
    assert_no_leak(parts, lambda row: [row["doc_id"]])
    assert_shares(parts)


def test_line_numbers_are_no_ids(grow_senses, split, write):
    draw = random.Random(0)
    grow_senses(*(write(f"{number}.txt", sentence(draw)) for number in range(30)), options=("--documents", "line"))
    parts = split()
    assert {row["doc_id"] for row in itertools.chain(*parts)} == {"1"}
    assert_shares(parts)


def test_boilerplate_that_joins_all_documents_is_named(grow_senses, split, write):
    draw = random.Random(0)
    texts = [f"{sentence(draw)} Our crane hire desk takes calls about order {number} daily." for number in range(40)]
    grow_senses(write("a.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts)]))
    assert list(map(len, split())) == [80, 0, 0]
    assert "the split is 100,0,0 and not 60,20,20" in split.warnings
    assert 'has 80 of the 80 rows; 40 documents have "Our crane hire desk' in split.warnings


def test_pairs_that_share_a_text_or_a_document_are_in_one_part(grow_classes, split):
    draw = random.Random(0)
    corpus = []
    for number in range(40):
        stem = words(draw, 7).split()
        corpus += [{"id": f"{number}-{copy}", "text": " ".join(draw.sample(stem, 7))} for copy in range(3)]
    seeds = []
    for _ in range(10):
        text = words(draw, 6)
        seeds.append({"text_a": text, "text_b": f"{text} too", "label": "paraphrase"})
        seeds.append({"text_a": words(draw, 6), "text_b": text, "label": "different"})
    grow_classes(corpus, seeds=seeds)
    parts = split()
    assert sum(row["doc_id_b"] is not None for row in itertools.chain(*parts)) > 40
    assert_no_leak(parts, lambda row: [row[name] for name in ("text_a", "text_b", "doc_id", "doc_id_b")])
    assert_shares(parts)


def groups_of(texts):
    return group_rows([pa.chunked_array([texts])], [np.arange(len(texts), dtype=np.uint64)], ENGLISH).of_row


def test_texts_of_one_template_are_not_all_one_group():
    slots = itertools.product(FILLERS[:8], FILLERS[8:14], FILLERS[14:20])
    assert np.bincount(groups_of([f"The {thing} was {one} and {other}." for thing, one, other in slots])).max() <= 28


@given(st.randoms(use_true_random=True), st.integers(6, 40), st.integers(1, 4), st.integers(0, 4))
def test_a_text_with_more_round_it_joins_its_original_and_no_other(draw, length, before, after):
    texts = [words(draw, length) for _ in range(20)]
    opening = words(draw, min(before, length // 3))
    closing = words(draw, min(after, length // 3))
    group = groups_of(texts + [f"{opening}, {text.title()}. {closing}" for text in texts])
    assert group[:20].tolist() == group[20:].tolist()
    assert len(set(group)) == 20


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8)), min_size=1, max_size=200),
    st.tuples(st.integers(1, 9), st.integers(0, 9), st.integers(0, 9)),
    st.integers(0, 2**32),
)
def test_groups_stay_whole_and_every_sense_is_in_train(rows, weights, seed):
    group, sense = (np.unique(column, return_inverse=True)[1] for column in zip(*rows, strict=True))
    shares = np.array(weights) / sum(weights)
    lot = np.random.default_rng(seed).integers(0, 2**64, len(rows), np.uint64)
    split = assign_splits(group, sense, lot, shares.tolist())
    assert len(set(zip(group, split, strict=True))) == len(set(group))
    assert set(sense[split == 0]) == set(sense)
    counts = np.bincount(split, minlength=3)
    assert not counts[shares == 0].any()
    # A part that is short by more than a group's size is so only because no group may leave train.
    shortfall = (shares * len(rows) - counts)[1:].max()
    for candidate in set(group[split == 0]):
        may_leave = set(sense[(split == 0) & (group != candidate)]) == set(sense)
        assert not (may_leave and (group == candidate).sum() <= shortfall)
