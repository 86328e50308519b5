"""The speed of every interface, as one table, in about twenty minutes: python -m benchmarks.interfaces DATA

It needs an idle machine, and a clone that has the release's commit.
"""

from benchmarks import class_speed, encoder_speed, feature_speed, output_speed, word_speed
from benchmarks.harness import main

PARTS = (
    word_speed.all_words,
    word_speed.chosen_words,
    word_speed.one_sentence,
    word_speed.grow_again,
    word_speed.exported_model,
    output_speed.report_and_export,
    encoder_speed.tag_senses,
    encoder_speed.gpu,
    *class_speed.PARTS,
    feature_speed.python_and_spacy,
    feature_speed.audit,
)

if __name__ == "__main__":
    main({part.__name__: part for part in PARTS}, __doc__)
