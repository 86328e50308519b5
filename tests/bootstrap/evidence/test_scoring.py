import dataclasses

import numpy as np
import pytest

from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.evidence.gloss_model import Prior
from sensegrow.bootstrap.evidence.training import document_folds
from sensegrow.bootstrap.rounds.plan import RoundPlan
from sensegrow.bootstrap.rounds.selection import CANDIDATES, Quota
from sensegrow.bootstrap.run import folder
from sensegrow.bootstrap.tasks.senses.round import SenseRound
from sensegrow.bootstrap.tasks.senses.scoring import OccurrenceScorer
from sensegrow.bootstrap.text.prepared import prepare


def score_shard(taggers, text, earlier, quota, random_seed=0, frozen=()):
    scored = OccurrenceScorer(taggers, random_seed, frozen=frozen).score(text, 0, earlier, quota)
    return scored.candidates, scored.tally.given.sum()


@pytest.fixture
def text():
    return prepare([Document(f"The bank of {number}.") for number in range(20)])


@pytest.fixture
def sure_of(tagger):
    """A tagger that always gives the n-th sense of "bank", and that sense."""

    def sure_of(number):
        sense = tagger.inventory.senses(tagger.inventory.groups("bank", 0)[0]).start + number
        return dataclasses.replace(
            tagger, prior=Prior(np.float32(50) * (np.arange(len(tagger.inventory.sense)) == sense))
        ), sense

    return sure_of


def test_each_fold_is_scored_by_its_own_tagger(text, sure_of):
    taggers, senses = zip(sure_of(0), sure_of(1), strict=True)
    rows, count = score_shard(taggers, text, CANDIDATES.empty_table(), Quota(1, 99, 0.5), random_seed=3)
    assert count == 20
    assert rows.sort_by("start")["sense"].to_pylist() == [
        senses[fold] for fold in document_folds(text.documents.key, 3)
    ]
    assert set(rows["sense"].to_pylist()) == set(senses)


def test_earlier_rows_stay_only_while_they_hold(text, sure_of):
    (first, _), (changed, other_sense) = sure_of(0), sure_of(1)
    earlier, _ = score_shard([first], text, CANDIDATES.empty_table(), Quota(1, 3, 0.5), 0)
    kept, _ = score_shard([first], text, earlier, Quota(2, 3, 0.5), 0)
    assert kept["round"].to_pylist() == [1, 1, 1, 2, 2, 2]
    assert kept["id"][:3] == earlier["id"]
    revised, _ = score_shard([changed], text, earlier, Quota(2, 3, 0.5), 0)
    assert (revised["round"].to_pylist(), revised["sense"].to_pylist()) == ([2] * 3, [other_sense] * 3)


def test_a_frozen_word_keeps_its_first_rows_and_gains_none(text, sure_of):
    tagger, sense = sure_of(0)
    earlier, _ = score_shard([tagger], text, CANDIDATES.empty_table(), Quota(1, 3, 0.5))
    kept, _ = score_shard([tagger], text, earlier, Quota(2, 3, 0.5), frozen=[tagger.inventory.sense_group[sense]])
    assert kept == earlier


def test_a_round_scores_with_the_held_out_models_and_not_the_whole_one(grow_demo, tmp_path, monkeypatch):
    sweep = folder.sweep
    monkeypatch.setattr(folder, "sweep", lambda run, *more: 1 / 0 if len(run.rounds) == 2 else sweep(run, *more))
    assert grow_demo("--words", "crane").status == 1
    plan = RoundPlan.after(str(tmp_path / "run"))
    whole = plan.model.load_tagger()
    sizes = [
        sum(len(table.features) for table in each.classifier.tables)
        for each in (whole, *SenseRound(plan).load_scorer(lambda _: whole).taggers)
    ]
    assert len(sizes) == 3
    assert 0 < min(sizes[1:]) <= max(sizes[1:]) < sizes[0]
