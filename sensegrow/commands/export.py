from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.commands import options


def export(
    run: Annotated[str, Argument(metavar="RUN")],
    format: Annotated[str, Option(metavar="jsonl|csv|xml|model", help="xml is all-words XML, with a key file.")],
    out: Annotated[str, Option(metavar="PATH", help="A file; a folder for --split and for a model.")],
    min_confidence: Annotated[float, Option(metavar="P", help="Leave out the rows below this.")] = 0.0,
    per_sense: Annotated[int | None, Option(metavar="N", min=1, help="At most this many rows of a sense.")] = None,
    balance: Annotated[bool, Option("--balance", help="Cut a word's senses to the rows of its rarest.")] = False,
    split: Annotated[str | None, Option(metavar="80,10,10", help="Train, dev and test, with no leaks.")] = None,
    random_seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="For the rows and the splits.")] = 0,
    no_encoder: options.NoEncoder = False,
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Write a run's labels in another format, or its model without the corpus."""
    from sensegrow.bootstrap.export.model import export_model
    from sensegrow.bootstrap.export.selection import Selection
    from sensegrow.bootstrap.export.splits import parse_shares
    from sensegrow.bootstrap.export.writing import ENDINGS, export_rows
    from sensegrow.bootstrap.run.folder import open_run

    if format not in (*ENDINGS, "model"):
        raise InputError(f"--format {format}: must be one of {', '.join(ENDINGS)}, model")
    wanted = Selection(min_confidence, per_sense, balance, parse_shares(split) if split else (), random_seed)
    if format == "model":
        if wanted != Selection():
            raise InputError("--format model has no rows to choose from; leave out the options that choose them")
        export_model(open_run(run), out, not no_encoder)
        return terminal.show_json({"model": out}) if json else terminal.show(terminal.safe(f"Use it with --run {out}"))
    exported = export_rows(open_run(run), format, out, wanted)
    if json:
        terminal.show_json({"rows": exported.rows})
    reporter = terminal.TerminalReporter()
    for path, rows in exported.rows.items():
        if not json:
            terminal.show(terminal.safe(f"{path}: {amount(rows, 'row')}"))
        if not rows:
            cause = "too few documents can be kept apart" if any(exported.rows.values()) else "no row is chosen"
            reporter.warn(f"{path} is empty: {cause}")
    if exported.missed_shares:
        reporter.warn(exported.missed_shares)
    for path in exported.left_over:
        reporter.warn(f"{path} is of an earlier export, and may overlap this one; remove it")
