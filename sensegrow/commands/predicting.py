"""The command `sentences predict`."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount, amount_is
from sensegrow.commands import options


def _show(columns: dict[str, list[Any]], shown: Sequence[str]) -> None:
    def cell(value: object) -> str:
        return f"{value:.2f}" if isinstance(value, float) else str(value or "-")

    terminal.show_table(shown, (list(map(cell, row)) for row in zip(*map(columns.__getitem__, shown), strict=True)))


def predict(
    model: options.ModelFolder,
    table: Annotated[
        str | None, Argument(metavar="[TABLE]", help="With text, or text_a and text_b; or a .txt file, a text a line.")
    ] = None,
    text: Annotated[
        list[str] | None, Option("--text", metavar="TEXT", help="Answer for this text; give it twice for a pair.")
    ] = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help=f"Write the table with the answers added. {options.FORMATS}")
    ] = None,
    probabilities: Annotated[bool, Option("--probabilities", help="Add the probability of every class.")] = False,
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="The table's column of texts. [default: text, or else the run's]")
    ] = None,
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Give a label or a score to each text or pair of a table, and keep its order and its columns."""
    from sensegrow.api.predicting import free_names, prediction_columns
    from sensegrow.bootstrap.core.machine import cores
    from sensegrow.bootstrap.corpus.documents import encodable
    from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
    from sensegrow.bootstrap.tasks.sentences.tables import Items, text_columns
    from sensegrow.bootstrap.tasks.sentences.unlabelled import UserTable, text_field_of
    from sensegrow.commands.table_files import TableFile

    if (table is None) == (not text):
        raise InputError('give either a table, or --text "..."')
    options.check_not_input("--out", out, model, table)
    out_file = None if out is None else TableFile("--out", out, is_users=True)
    opened = SentenceModel.open(model)
    names = text_columns(opened.task.name)
    if text_field is not None and len(names) > 1:
        raise InputError(f"--text-field: {model} reads pairs, from the columns text_a and text_b; leave it out")
    if table is not None:
        given = UserTable.read(table, opened.task.name, [text_field] if text_field else ["text", text_field_of(model)])
    elif text and len(text) == len(names) and all(side.strip() for side in text):
        items = Items(tuple([encodable(side)] for side in text))
        given = UserTable(dict(zip(names, items.sides, strict=True)), items)
    else:
        times = "once" if len(names) == 1 else "twice"
        raise InputError(f"{model} is for --task {opened.task.name}; give --text {times}, and not empty")

    added = prediction_columns(opened.task, given.items, partial(opened.answer, threads=cores()), probabilities)
    blank = next(iter(added.values())).count(None)
    if blank:
        terminal.TerminalReporter().warn(f"{table}: no answer for {amount(blank, 'row')} with an empty text")
    renamed = free_names(list(given.columns), added)
    columns = {renamed[name]: values for name, values in given.columns.items()} | added
    if out_file is not None:
        typed = given.typed_columns() if out_file.is_parquet else {}
        out_file.write_columns(columns, {renamed[name]: array for name, array in typed.items()})
        if json:
            terminal.show_json({"rows": len(given.items)})
        else:
            terminal.show(f"{amount_is(len(given.items), 'row')} in {out}")
    elif json:
        for row in zip(*columns.values(), strict=True):
            cells = (None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row)
            terminal.show_json(dict(zip(columns, cells, strict=True)))
    else:
        _show(added | dict(zip(names, given.items.sides, strict=True)), [*added, *names])
