"""The commands that take results out of a run: `evaluate` and `export`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.commands import options

if TYPE_CHECKING:
    from sensegrow.bootstrap.tagging.model import Model
    from sensegrow.views.tasks import WordViews


def _views_of_run(run: str | None) -> "WordViews":
    """Return the views of a run's task, or those of words if there is no run or it cannot be opened."""
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.views.tasks import WordViews, views_of

    try:
        return WordViews() if run is None else views_of(open_run(run))
    except InputError:
        return WordViews()  # it is reported when the model is opened, after any mistake in the gold


def evaluate(
    gold: Annotated[
        str, Argument(metavar="GOLD", help="An examples table, all-words XML, or documents with mentions.")
    ],
    keys: options.Keys = None,
    run: options.RunFolder = None,
    round: Annotated[int | None, Option(metavar="N", help="0 is the seed model. [default: the one kept]")] = None,
    baseline: Annotated[str | None, Option(metavar="first-sense|lesk", help="Score a baseline.")] = None,
    answers: Annotated[str | None, Option(metavar="KEYFILE", help="Score another system's answers.")] = None,
    predictions: Annotated[
        str | None, Option(metavar="FILE", help=f"Write id, sense and confidence. {options.FORMATS}")
    ] = None,
    beta: Annotated[float, Option(metavar="B", min=0, help="How much more recall counts in F-beta.")] = 1.0,
    details: Annotated[
        bool, Option("--details", help="Show every word's senses and confusion matrix, however many.")
    ] = False,
    clusters: Annotated[
        bool, Option("--clusters", help="Score the answers as clusters. [default: for a run of induce]")
    ] = False,
    trust_rules: options.TrustRules = False,
    no_encoder: options.NoEncoder = False,
    device: options.Device = "auto",
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Score a model, a baseline or answers against gold."""
    from sensegrow.bootstrap.evaluation.answers import BASELINES
    from sensegrow.bootstrap.storage import files
    from sensegrow.commands.table_files import TableFile
    from sensegrow.views.evaluation import EvaluateOptions

    if baseline not in (None, *BASELINES):
        raise InputError(f"--baseline {baseline}: must be one of {', '.join(BASELINES)}")
    if answers is not None and (run, round, baseline) != (None, None, None):
        raise InputError("--answers scores a file, and no model; leave out --run, --round and --baseline")
    if round and run is None:
        raise InputError(f"--round {round} needs --run: without one there is only the seed model")
    inputs = (files.absolute(path) for path in (gold, keys, answers) if path)
    if predictions is not None and files.absolute(predictions) in inputs:
        raise InputError(f"--predictions {predictions} would overwrite an input; choose another name")
    predictions_file = None if predictions is None else TableFile("--predictions", predictions)
    write_predictions = None if predictions_file is None else predictions_file.write_rows

    def load_model() -> "Model":
        return options.tagging_model(options.open_model(run, wordnet, offline, round), trust_rules, no_encoder, device)

    _views_of_run(run).evaluate(
        EvaluateOptions(
            gold, keys, run, load_model, baseline, answers, write_predictions, beta, details, clusters, json, verbose
        )
    )


def export(
    run: Annotated[str, Argument(metavar="RUN")],
    format: Annotated[
        str,
        Option(
            metavar="jsonl|csv|xml|model|...", help="xml is all-words XML. For --terms: conll, spacy and synonyms too."
        ),
    ],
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
    from sensegrow.bootstrap.export.formats import FORMATS
    from sensegrow.bootstrap.export.selection import Selection, parse_shares
    from sensegrow.bootstrap.export.writing import export_model, export_rows
    from sensegrow.bootstrap.run.folder import open_run

    if format not in (*FORMATS, "model"):
        raise InputError(f"--format {format}: must be one of {', '.join(FORMATS)}, model")
    wanted = Selection(min_confidence, per_sense, balance, parse_shares(split) if split else (), random_seed)
    if format == "model":
        if wanted != Selection():
            raise InputError("--format model has no rows to choose from; leave out the options that choose them")
        export_model(open_run(run), out, not no_encoder)
        if json:
            terminal.show_json({"model": out})
        else:
            terminal.show_line(f"Use it with --run {out}")
        return
    exported = export_rows(open_run(run), format, out, wanted)
    if json:
        terminal.show_json({"rows": exported.rows} | exported.left_out.as_json())
    reporter = terminal.TerminalReporter()
    for path, rows in exported.rows.items():
        if not json:
            terminal.show_line(f"{path}: {amount(rows, 'row')}")
        if not rows:
            cause = "too few documents can be kept apart" if any(exported.rows.values()) else "no row is chosen"
            reporter.warn(f"{path} is empty: {cause}")
    for line in () if json else exported.left_out.lines():
        terminal.show_line(line)
    if exported.missed_shares:
        reporter.warn(exported.missed_shares)
    for path in exported.left_over:
        reporter.warn(f"{path} is of an earlier export, and may overlap this one; remove it")
