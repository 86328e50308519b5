import numpy as np
import pytest

from sensegrow.bootstrap.tasks.senses.retraining import meaning_drift
from sensegrow.bootstrap.text.prepared import prepare_texts

RIVER = ["river", "shore", "stream", "mud", "flood", "reed", "canoe", "swamp", "water", "valley"]
MONEY = ["loan", "deposit", "mortgage", "credit", "cash", "debt", "lender", "finance", "money", "payment"]


@pytest.mark.parametrize(("later", "drifted"), [(RIVER, []), (MONEY, [7])])
def test_a_sense_whose_new_rows_are_about_something_else_has_drifted(tagger, later, drifted):
    random = np.random.default_rng(0)
    text = prepare_texts([" ".join(["bank", *random.choice(topic, 4)]) for topic in [RIVER] * 40 + [later] * 40])
    start, new = text.document_offsets[:-1], np.arange(80) >= 40
    words = tagger.read(text).reader.words(start, start + 1)
    assert list(meaning_drift(np.full(80, 7), words, ~new, new, tagger.statistics.vectors)) == drifted
