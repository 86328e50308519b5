"""The documents and queries are model-written."""

import json

import pytest

DOCUMENTS = {
    "bees": "Bees gather nectar from flowers and store honey in the hive.",
    "cars": "The mechanic repaired the engine and the brakes of the automobile.",
    "ships": "Sailors steered the vessel into the harbour during the storm.",
    "bread": "Knead the dough, let the yeast work, and bake the loaf in a hot oven.",
    "stars": "Astronomers point telescopes at distant galaxies.",
    "empty": "",
}


@pytest.fixture
def corpus(write):
    rows = [{"_id": name, "title": "Apiary" * (name == "bees"), "text": text} for name, text in DOCUMENTS.items()]
    return write("beir/corpus.jsonl", rows)


def found(rows):
    return [row["id"] for row in rows]


def test_the_three_methods(cli, sentences, corpus, tmp_path):
    assert sentences("index", corpus, "--out", index := tmp_path / "index")["texts"] == 5
    assert found(sentences("search", index, "repairing engines", "--method", "bm25")) == ["cars"]
    assert found(sentences("search", index, "apiary", "--method", "bm25")) == ["bees"]
    assert sentences("search", index, "boat", "--method", "bm25") == []
    for method in ("dense", "hybrid"):
        assert found(sentences("search", index, "boat", "--method", method, "--top-k", 1)) == ["ships"]
        assert sentences("search", index, "qzxv of", "--method", method) == []
    assert "ships" in cli("sentences", "search", index, "storm").out.splitlines()[2]
    assert "must be one of bm25" in cli("sentences", "search", index, "a", "--method", "tfidf").refusal()
    assert "give either" in cli("sentences", "search", index).refusal()
    assert "is no sentence index" in cli("sentences", "search", tmp_path, "a").refusal()


def test_an_encoder_finds_what_shares_no_word(sentences, corpus, encoder_name, tmp_path):
    sentences("index", corpus, "--out", tmp_path / "index", "--encoder", encoder_name, "--workers", 1)
    assert found(sentences("search", tmp_path / "index", "how do I make a baguette?"))[0] == "bread"


def test_a_long_document_is_found_once_and_sentences_each(sentences, write, tmp_path):
    book, note = write("texts/book.txt", "The whale swam on. " * 4000), write("texts/note.txt", "Hello. A whale sang.")
    assert sentences("index", book.parent, "--out", tmp_path / "index")["texts"] > 2
    assert found(sentences("search", tmp_path / "index", "whale", "--method", "bm25")) == [str(book), str(note)]
    sentences("index", note, "--out", tmp_path / "index", "--unit", "sentence")
    (row,) = sentences("search", tmp_path / "index", "whale", "--method", "bm25")
    assert (row["id"], row["text"]) == (f"{note}#7", "A whale sang.")


def test_judged_queries_are_scored(cli, sentences, corpus, write, tmp_path):
    sentences("index", corpus, "--out", tmp_path / "index")
    queries = write("q.jsonl", [{"_id": name, "text": text} for name, text in enumerate(["honey", "oven", "unjudged"])])
    qrels = write("qrels.tsv", "query-id\tcorpus-id\tscore\n0\tbees\t2\n0\tgone\t1\n1\tcars\t1\n1\tbread\t0\n")
    search = "sentences", "search", tmp_path / "index", "--queries", queries, "--method", "bm25", "--qrels"
    result = cli(*search, qrels, "--json", "--out", tmp_path / "results.jsonl")
    (scores,) = result.rows()
    assert [scores[name] for name in ("queries", "map", "precision", "recall", "hit@1")] == [2, 0.25, 0.5, 0.25, 0.5]
    assert 'not in the index, and counted as missed: "gone"' in result.err
    assert found(map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())) == ["bees", "bread"]
    assert "MAP 0.250" in cli(*search, qrels).out
    bad = write("bad.tsv", "query-id\tcorpus-id\tscore\n0\tbees\tyes\n")
    assert 'bad.tsv, row 2: the score "yes"' in cli(*search, bad).refusal()


def test_margin_training_helps_queries_that_it_never_saw(cli, sentences, corpus, write, tmp_path):
    """The askers have a jargon, in which a word stands for a document that has nothing to do with it."""
    jargon = {"piano": "bees", "tiger": "cars", "marble": "ships", "lawyer": "bread", "carpet": "stars"}

    def judged(name, frames):
        asked = [(frame.format(word), answer) for word, answer in jargon.items() for frame in frames]
        queries = write(f"{name}.jsonl", [{"_id": at, "text": text} for at, (text, _) in enumerate(asked)])
        qrels = write(f"{name}-qrels.jsonl", [{"query-id": at, "corpus-id": each[1]} for at, each in enumerate(asked)])
        return "--queries", queries, "--qrels", qrels

    seen, unseen = judged("seen", ["{}", "the {} again", "which {}", "some {}s"] * 3), judged("unseen", ["a new {}"])
    sentences("index", corpus, "--out", tmp_path / "plain")
    assert sentences("index", corpus, "--out", tmp_path / "trained", *seen)["trained_queries"] == 60
    plain, trained = (
        sentences("search", tmp_path / each, *unseen, "--method", "dense")[0] for each in ("plain", "trained")
    )
    assert trained["map"] > plain["map"] + 0.2
    other = write("other.jsonl", [{"id": "x", "text": "words"}])
    assert "names no document" in cli("sentences", "index", other, "--out", tmp_path / "plain", *seen).refusal()
    assert sentences("search", tmp_path / "plain", *unseen, "--method", "dense") == [plain]


def test_records_with_no_id_and_files_with_the_same_ids_are_found_apart(sentences, write, tmp_path):
    write("in/table.csv", "text\nHoney from the hills\nHoney from the coast\n")
    for name in "ab":
        write(f"in/{name}.jsonl", [{"id": 1, "text": f"Honey of the kind {name}{name}"}])
    sentences("index", tmp_path / "in", "--out", index := tmp_path / "in/index")
    assert len(sentences("search", index, "honey")) == 4
    assert sentences("index", tmp_path / "in", "--out", tmp_path / "again", "--strict")["texts"] == 4


def test_records_with_only_a_title_or_with_one_id_are_each_found(cli, sentences, write, tmp_path):
    records = [
        {"_id": "a", "title": "Honey from the hills", "text": ""},
        {"_id": "b", "title": "Honey from the coast"},
        {"_id": "c", "title": "", "text": "Honey in jars"},
        {"_id": "c", "title": "", "text": "Honey in pots"},
    ]
    result = cli("sentences", "index", write("beir.jsonl", records), "--out", index := tmp_path / "index", "--strict")
    assert (result.status, 'the same id, as with "c"' in result.err) == (0, True), result.err
    assert sorted(found(sentences("search", index, "honey"))) == ["a", "b", "c", "c"]


def test_a_query_that_is_in_the_corpus_is_not_its_own_best_answer(sentences, write, tmp_path):
    query = {"_id": "q", "text": "Bees make honey"}
    records = [query, {"_id": "a", "text": "Honey is made by wasps"}, {"_id": "b", "text": "Ships sail"}]
    sentences("index", write("beir.jsonl", records), "--out", index := tmp_path / "index")
    judged = "--queries", write("q.jsonl", [query]), "--qrels", write("r.jsonl", [{"query-id": "q", "corpus-id": "a"}])
    assert sentences("search", index, *judged, "--method", "bm25")[0]["hit@1"] == 1


def test_a_wrong_command_or_runner_is_named(cli, sentences, corpus, tmp_path):
    sentences("index", corpus, "--out", index := tmp_path / "index")
    assert "is a sentence index" in cli("status", index).refusal()
    assert "leave it out" in cli("sentences", "index", corpus, "--out", index, "--no_wait_until_finish").refusal()
