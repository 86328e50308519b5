import json
import runpy
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.evidence.encoder import meanings
from sensegrow.bootstrap.evidence.encoder.gate import ENCODER_GATE
from sensegrow.bootstrap.evidence.encoder.network import Network, Passage, WindowTokenizer
from sensegrow.bootstrap.evidence.encoder.source import encoder_files
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.senses.teaching import ExcerptScorer, sampling_rates
from sensegrow.bootstrap.text.prepared import prepare

TINY = runpy.run_path(str(Path(__file__).parents[1] / "formats" / "make_fixture.py"))


@pytest.fixture(scope="module")
def files():
    try:
        return encoder_files("Xenova/all-MiniLM-L6-v2", offline=False)
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def encoder(files, write):
    """The model as a local folder."""
    write("encoder/tokenizer.json", files.tokenizer[0].as_py())
    return write("encoder/model.onnx", files.network.tobytes()).parent


@pytest.mark.parametrize("senses", ["inventory", "wordnet"])
def test_an_encoder_teaches_and_stays_with_the_run(cli, grow_demo, encoder, labels, demo_data, write, tmp_path, senses):
    inventory = demo_data / "inventory.csv" if senses == "inventory" else None
    options = "--words", "bank.n,crane.n", "--rounds", 1, "--min-confidence", 0
    assert grow_demo(*options, out="plain", inventory=inventory).status == 0
    result = grow_demo(*options, "--encoder", encoder, inventory=inventory)
    assert result.status == 0, result.err
    assert [row["confidence"] for row in labels()] != [row["confidence"] for row in labels("plain")]
    shutil.rmtree(encoder)

    text = "The café 🏦 by the bank: herons and cranes nested there."
    tag = "tag", "--run", tmp_path / "run", "--text", text, "--json", "--explain"
    with_it, without = (cli(*tag, *more).rows()[-1] for more in ([], ["--no-encoder"]))
    assert with_it["sense"] in ("crane_bird", "crane%1:05:00::")
    reasons = [{each["kind"]: each["log_odds"] for each in row["explanation"]["reasons"]} for row in (with_it, without)]
    assert reasons[0]["encoder"] > 0
    assert "encoder" not in reasons[1]
    assert cli("tag", "--run", tmp_path / "run", write("one.txt", text), "--out", tmp_path / "tagged").status == 0
    assert with_it["confidence"] in [row["confidence"] for row in labels("tagged")]


def test_a_trained_word_may_gain_a_sense(grow_demo, encoder, labels, demo_data, write):
    inventory = write("senses.csv", senses := (demo_data / "inventory.csv").read_text())
    assert grow_demo("--encoder", encoder, "--rounds", 1, inventory=inventory).status == 0
    write("senses.csv", senses + "bank,n,blood_bank,a store of donated blood in a hospital,\n")
    result = grow_demo(inventory=inventory)
    assert result.status == 0, result.err
    assert {"money_bank", "river_bank", "crane_bird"} <= {row["sense"] for row in labels()}


def test_the_sample_is_bounded_and_holds_all_of_a_rare_word():
    counts = [3, 0, *[10**7] * 100]
    rates = sampling_rates(counts, 20_000)
    assert rates[0] == 1
    assert 18_000 < rates @ counts <= 20_000


@pytest.mark.parametrize("budget", [0, 30])
def test_the_encoder_reads_no_more_than_its_budget(grow_demo, encoder, manifest, labels, budget):
    assert grow_demo("--encoder", encoder, "--teacher-budget", budget, "--rounds", 1).status == 0
    assert manifest()["intakes"][0]["encoded"] == budget
    assert len(labels()) > 30


def test_reading_that_is_cut_off_goes_on(grow_demo, encoder, monkeypatch, manifest):
    read, sizes = ExcerptScorer._read, []

    def cut_off_once(scorer, rows):
        sizes.append(len(rows))
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return read(scorer, rows)

    monkeypatch.setattr("sensegrow.bootstrap.tasks.senses.teaching._CHUNK_OCCURRENCES", 20)
    monkeypatch.setattr(ExcerptScorer, "_read", cut_off_once)
    assert "interrupted" in grow_demo("--encoder", encoder, "--rounds", 1).err
    assert grow_demo("--encoder", encoder, "--rounds", 1).status == 0
    assert sum(sizes) - sizes[2] == manifest()["intakes"][0]["encoded"]


def test_a_run_over_all_words_has_a_head_and_a_taught_gloss_model(cli, encoder, write, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGROW_CACHE", str(tmp_path / "cache"))
    corpus, wordnet = write("a.jsonl", TINY["FILES"]["corpus.jsonl"]), TINY["write_wordnet"](tmp_path / "wordnet")
    grow = "grow", corpus, "--wordnet", wordnet, "--encoder", encoder, "--rounds", 1, "--min-confidence", 0.5
    result = cli(*grow, "--out", tmp_path / "run")
    assert result.status == 0, result.err
    model = open_run(str(tmp_path / "run")).model()
    assert model.load(meanings.HEAD).maps.any()
    assert not np.array_equal((glosses := model.load_tagger().glosses).vectors, glosses.described)

    # None of these words is in the tiny WordNet, so only the encoder can tell.
    texts = ["Herons and storks flew past the crane's nest.", "Builders hoisted concrete with the crane."]
    bird, machine = sensegrow.load(tmp_path / "run").tag(texts)
    assert (bird[0].sense, machine[0].sense) == ("crane%1:00:01::", "crane%1:00:02::")


def test_senses_are_encoded_when_first_needed_and_only_once(grow_demo, encoder, labels, tmp_path, monkeypatch):
    monkeypatch.setattr("sensegrow.bootstrap.evidence.encoder.network.cache_folder", lambda: tmp_path / "cache")
    options = "--words", "crane.n", "--encoder", encoder, "--rounds", 1, "--verbose"
    assert "Encoding the senses" in grow_demo(*options, inventory=None).err
    (path,) = (tmp_path / "cache" / "encoded").iterdir()
    assert 5 < sqlite3.connect(path).execute("SELECT count(*) FROM passages").fetchone()[0] < 100
    assert "Encoding the senses" not in grow_demo(*options, inventory=None, out="again").err
    path.write_text("damaged " * 1000)
    assert "delete that file" in grow_demo(*options, inventory=None, out="third").err
    assert labels("third") == labels()


def test_a_teachers_small_intake_keeps_what_the_encoder_taught(grow_demo, encoder, write, manifest):
    ask = write("llm.py", "from sensegrow import teacher\nask = teacher(lambda each: [None] * len(each))")
    assert grow_demo("--encoder", encoder, "--teacher-budget", 5000, "--rounds", 1).status == 0
    assert grow_demo("--teacher", ask).status == 0
    assert manifest()["settings"]["teacher_budget"] is None  # 5,000 was meant for the encoder
    assert grow_demo("--teacher", ask, corpus=[write("new.txt", "A crane was seen.")]).status == 0
    first, _, small = (each["encoded"] for each in manifest()["intakes"])
    assert small > first > 50


def test_the_heads_gradients_are_those_of_its_loss(monkeypatch):
    monkeypatch.setattr(meanings, "_DROPOUT", 0.0)
    random = np.random.default_rng(0)
    words, senses, maps, step = (random.normal(size=shape) for shape in ((3, 4), (6, 4), (2, 5, 4), (2, 5, 4)))

    def loss(maps):
        scores = (
            meanings._INVERSE_TEMPERATURE
            * meanings.ContrastiveHead(maps).of_words(words)
            @ meanings.ContrastiveHead(maps).of_senses(senses).T
        )
        return (np.log(np.exp(scores).sum(axis=1)) - np.diag(scores)).sum() / meanings._INVERSE_TEMPERATURE

    slope = (loss(maps + 1e-3 * step) - loss(maps - 1e-3 * step)) / 2e-3
    assert (meanings._gradients(maps, words, senses, random) * step).sum() == pytest.approx(slope, rel=0.01)


def test_a_text_longer_than_the_model_reads_is_embedded(files):
    filler = "and then some more words " * 400
    embedded = Network(files).embed([Passage(filler), Passage(f"{filler}crane {filler}", [(len(filler), 10_005)])])
    assert np.linalg.norm(np.vstack([embedded.passages, embedded.spans]), axis=1) == pytest.approx([1, 1, 1])


@pytest.fixture(scope="module")
def cutter(files):
    return WindowTokenizer(files)


@given(st.lists(st.tuples(st.integers(0, 120), st.sampled_from(["crane", "naïveté", "🏦", "river bank"])), max_size=30))
def test_every_span_has_its_pieces_in_a_window_that_fits(cutter, parts):
    text, spans = "", []
    for gap, word in parts:
        spans.append((len(text) + 3 * gap, len(text) + 3 * gap + len(word)))
        text += f"{'so ' * gap}{word} "
    windows = cutter.windows(Passage(text, spans))
    assert max(len(each.ids) for each in windows) <= 512
    assert [each.ids[place] for each in windows for place in each.places] == [cutter.ids(word) for _, word in parts]


@pytest.mark.parametrize(
    ("name", "stated", "ways"),
    [
        ("plain", {}, ("mean", "", 512)),
        ("e5-small", {}, ("mean", "query: ", 512)),
        ("bge-small", {}, ("cls", "", 512)),
        ("roberta", {"config.json": {"max_position_embeddings": 130}}, ("mean", "", 128)),
        (
            "stated",
            {
                "modules.json": [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}],
                "1_Pooling/config.json": {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True},
                "sentence_bert_config.json": {"max_seq_length": 64},
                "config_sentence_transformers.json": {"default_prompt_name": "a", "prompts": {"a": "topic: "}},
            },
            ("cls", "topic: ", 64),
        ),
    ],
)
def test_a_models_own_pooling_prefix_and_length_are_followed(files, encoder, write, name, stated, ways):
    folder = encoder.rename(encoder.with_name(name))
    for file, content in stated.items():
        write(f"{name}/{file}", json.dumps(content))
    own = encoder_files(str(folder), offline=True)
    assert (own.pooling, own.prefix, own.length) == ways
    network = Network(own)
    (states,) = network.runtime.states(np.array([[101, *network.cutter.ids(f"{own.prefix}a tall crane"), 102]]))
    pooled = states[0] if own.pooling == "cls" else states.mean(axis=0)
    assert network.embed([Passage("a tall crane")]).passages[0] == pytest.approx(
        pooled / np.linalg.norm(pooled), abs=1e-5
    )


def test_what_is_no_encoder_is_refused(grow_demo, write):
    folder = write("encoder/tokenizer.json", "{}").parent
    assert "has no model.onnx" in grow_demo("--encoder", folder).refusal()
    write("encoder/model.onnx", "not a model")
    assert "cannot be run" in grow_demo("--encoder", folder).refusal()
    assert "in the Hugging Face cache" in grow_demo("--encoder", "nobody/nothing", "--offline").refusal()
    assert "--device" in grow_demo("--device", "tpu").refusal()


def test_the_encoder_reads_only_what_the_fast_model_doubts(grow_demo, encoder, demo_data, tmp_path, monkeypatch):
    monkeypatch.setattr("sensegrow.bootstrap.tasks.senses.gating.MIN_SAMPLE", 50)
    assert grow_demo("--encoder", encoder, "--rounds", 1).status == 0
    run = open_run(str(tmp_path / "run"))
    assert run.model(1).has(ENCODER_GATE)
    gated = run.model().load_tagger()
    documents = [
        Document(json.loads(line)["text"]) for line in (demo_data / "corpus.jsonl").read_text().splitlines()[:120]
    ]

    def decide(tagger, documents):
        reading = tagger.read(prepare(documents))
        occurrences = tagger.find(reading)
        advice = tagger.advise(reading, occurrences)
        return tagger.decide(reading, occurrences, advice), len(set(advice.boosts[0].row))

    decided, read = decide(gated, documents)
    with_all, all_read = decide(run.model().without(ENCODER_GATE).load_tagger(), documents)
    assert 0 < read < all_read == len(decided.sense)
    assert (decided.sense == with_all.sense).mean() > 0.98
    one_by_one = [decide(gated, [document])[0].confidence for document in documents]
    assert np.concatenate(one_by_one) == pytest.approx(decided.confidence, abs=2e-4)
