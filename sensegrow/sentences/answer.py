"""The commands `sentences predict` and `sentences evaluate`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount, amount_is
from sensegrow.commands import options
from sensegrow.commands.evaluate import FORMATS
from sensegrow.sentences import options as shared

if TYPE_CHECKING:
    from sensegrow.bootstrap.tasks.sentences.scores import LabelScores, SimilarityScores


def predict(
    model: shared.ModelFolder,
    table: Annotated[
        str | None, Argument(metavar="[TABLE]", help="With text, or text_a and text_b; or a .txt file, a text a line.")
    ] = None,
    text: Annotated[
        list[str] | None, Option("--text", metavar="TEXT", help="Answer for this text; give it twice for a pair.")
    ] = None,
    out: Annotated[str | None, Option(metavar="FILE", help=f"Write the rows with their answers. {FORMATS}")] = None,
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Give a label or a score to each text or pair."""
    from sensegrow.bootstrap.core.machine import cores
    from sensegrow.bootstrap.corpus.documents import encodable
    from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
    from sensegrow.bootstrap.tasks.sentences.tables import Items, read_unlabelled, text_columns
    from sensegrow.table_files import TableFile

    if (table is None) == (not text):
        raise InputError('give either a table, or --text "..."')
    shared.check_not_input("--out", out, model, table)
    out_file = None if out is None else TableFile("--out", out)
    opened = SentenceModel.open(model)
    columns = text_columns(opened.task.name)
    if table is not None:
        read = read_unlabelled(table, opened.task.name)
        items = Items.of(read, opened.task.name)
        ids = [{"id": row.text("id")} if row.text("id") else {} for row in read]
    elif text and len(text) == len(columns) and all(each.strip() for each in text):
        items = Items(tuple([encodable(each)] for each in text))
        ids = [{}]
    else:
        times = "once" if len(columns) == 1 else "twice"
        raise InputError(f"{model} is for --task {opened.task.name}; give --text {times}, and not empty")
    answers = opened.answer(items, cores()).rows()
    rows = [
        name | dict(zip(columns, texts, strict=True)) | answer
        for name, answer, *texts in zip(ids, answers, *items.sides, strict=True)
    ]
    if out_file is not None:
        id_column = ["id"] if any(ids) else []
        out_file.write_rows(rows, [*id_column, *columns, *answers[0]])
        terminal.show_json({"rows": len(rows)}) if json else terminal.show(f"{amount_is(len(rows), 'row')} in {out}")
    elif json:
        for row in rows:
            terminal.show_json(row)
    else:
        shown = [*answers[0], *columns]
        cells = ([row[name] if isinstance(row[name], str) else f"{row[name]:.2f}" for name in shown] for row in rows)
        terminal.show_table(shown, cells)


def _show(scores: "LabelScores | SimilarityScores") -> None:
    from sensegrow.bootstrap.tasks.sentences.scores import SimilarityScores

    if isinstance(scores, SimilarityScores):
        pearson, spearman = (
            "undefined" if each is None else f"{each:.3f}" for each in (scores.pearson, scores.spearman)
        )
        error = f"mean squared error {scores.mean_squared_error:.3f}"
        terminal.show(f"{amount(scores.instances, 'pair')}: Pearson {pearson}, Spearman {spearman}, {error}")
        return
    kind = "the mean over the labels" if scores.positive is None else f'of "{scores.positive}"'
    terminal.show(
        terminal.safe(f"{amount(scores.instances, 'row')}: accuracy {scores.accuracy:.1%}, F1 {scores.f1:.1%} ({kind})")
    )
    terminal.show()
    terminal.show_table(
        ["label", "rows", "precision", "recall", "F1"],
        (
            [name, f"{each.support:,.0f}", *(f"{share:.1%}" for share in (each.precision, each.recall, each.f1))]
            for name, each in scores.labels.items()
        ),
    )


def evaluate(
    model: shared.ModelFolder,
    gold: Annotated[str, Argument(metavar="GOLD", help="A table like the one that it was trained on.")],
    predictions: Annotated[
        str | None, Option(metavar="FILE", help=f"Write each label or score, in order. {FORMATS}")
    ] = None,
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Score a model against gold: accuracy and F1, or Pearson and Spearman."""
    from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
    from sensegrow.bootstrap.tasks.sentences.scores import answer_gold, score_answers
    from sensegrow.table_files import TableFile

    shared.check_not_input("--predictions", predictions, model, gold)
    predictions_file = None if predictions is None else TableFile("--predictions", predictions)
    answers, targets = answer_gold(SentenceModel.open(model), gold, terminal.TerminalReporter())
    if predictions_file is not None:
        rows = answers.rows()
        predictions_file.write_rows(rows, list(rows[0]))
    scores = score_answers(answers, targets)
    terminal.show_json(dataclasses.asdict(scores)) if json else _show(scores)
