"""Passing over text with no target word changes no label. The sentences are model-written."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow
from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.labeller import SenseLabeller
from sensegrow.bootstrap.tagging.labels import decode_dictionaries
from sensegrow.bootstrap.text.prepared import prepare
from sensegrow.rules import load_tagger

SEED = "They crane their necks."  # a verb, which the inventory lacks
WITH_TARGETS = [
    "The cranes waded in the marsh.",
    "A CRANE lifted the steel.",
    "The cráne flew south.",
    "A cra\xadne is a bird.",
    "They hired a new cra-\nne for the long and slow work on the bridge.",
    "Mr Crane spoke.",
    "We co-operate with them.",
    "The plane took off.",
    "She took her coat off.",
    "The GM crop failed.",
    SEED,
]
WITHOUT = ["Birds nested in reeds.", "Steel beams rust.", "Nothing happened.", "Stephen wrote novels."]
INVENTORY = """lemma,pos,sense,definition,forms
crane,n,bird,a wading bird,
crane,n,machine,a machine that lifts loads,
crane,n,other,,
cooperate,v,work,work together,
cooperate,v,obey,do as one is told,
take off,v,fly,leave the ground,
take off,v,remove,remove clothes,
gm,n,maker,a maker of cars,GM
gm,n,modified,genetically modified,GM
"""


@pytest.fixture(scope="module", params=["inventory", "words"])
def run(request, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("screening")
    (folder / "corpus.txt").write_text("\n\n".join(WITH_TARGETS + WITHOUT))
    (folder / "senses.csv").write_text(INVENTORY)
    is_custom = request.param == "inventory"
    sense = "machine" if is_custom else "crane%1:06:00::"
    (folder / "seeds.csv").write_text(f"text,start,end,lemma,sense\n{SEED},5,10,crane,{sense}\n")
    targets = ("--inventory", folder / "senses.csv") if is_custom else ("--words", "crane,take_off,co-occurrence")
    options = *targets, "--seeds", folder / "seeds.csv", "--rounds", 1, "--out", folder / "run"
    result = cli("grow", folder / "corpus.txt", *options)
    assert result.status == 0, result.err
    return folder / "run"


@pytest.fixture(scope="module")
def screening(run):
    return load_tagger(open_run(str(run)).model().for_tagging(False, False))


@given(st.lists(st.lists(st.sampled_from(WITH_TARGETS + 4 * WITHOUT), max_size=8).map(" ".join), max_size=5))
def test_the_labels_are_those_of_reading_everything(screening, texts):
    text = prepare([Document(text) for text in texts])
    screened = SenseLabeller(screening, 0).label(text)
    whole = SenseLabeller(dataclasses.replace(screening, target_forms=()), 0).label(text)
    assert decode_dictionaries(screened.table).to_pylist() == decode_dictionaries(whole.table).to_pylist()
    assert screened.offsets.tolist() == whole.offsets.tolist()


def test_only_the_documents_and_sentences_near_a_target_are_analysed(screening):
    text = prepare([Document(WITHOUT[0]), Document(" ".join([*WITHOUT * 3, WITH_TARGETS[0]])), Document(SEED)])
    assert screening.documents_to_read(text).tolist() == [1, 2]
    is_tagged = screening.read_for_targets(text).analysis.words.entry >= 0
    assert sorted(set(text.sentence[is_tagged])) == [12, 13, 14]


def test_labels_go_to_their_own_texts_among_others_that_have_none(run):
    tagged = sensegrow.load(run).tag([WITHOUT[0], WITH_TARGETS[0], "", WITHOUT[1], WITH_TARGETS[1]])
    assert [[label.word for label in labels] for labels in tagged] == [[], ["cranes"], [], [], ["CRANE"]]


def test_a_word_that_is_written_only_as_a_clitic_is_found(tmp_path):
    (tmp_path / "corpus.txt").write_text("It is late. They are here.")
    run = sensegrow.grow(tmp_path / "corpus.txt", tmp_path / "run", words=["be"], rounds=0)
    assert [label.word for label in run.tag("They're late.")] == ["'re"]
