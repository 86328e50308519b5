import dataclasses
from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.commands import options

FORMATS = "The suffix gives the format: .jsonl, .json, .csv, .tsv, .parquet or .xlsx."


def evaluate(
    gold: Annotated[str, Argument(metavar="GOLD", help="An examples table, or all-words XML.")],
    keys: options.Keys = None,
    run: options.RunFolder = None,
    round: Annotated[int | None, Option(metavar="N", help="0 is the seed model. [default: the one kept]")] = None,
    baseline: Annotated[str | None, Option(metavar="first-sense|lesk", help="Score a baseline.")] = None,
    answers: Annotated[str | None, Option(metavar="KEYFILE", help="Score another system's answers.")] = None,
    predictions: Annotated[
        str | None, Option(metavar="FILE", help=f"Write id, sense and confidence. {FORMATS}")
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
    from sensegrow.bootstrap.core.reporter import UnusedInput
    from sensegrow.bootstrap.evaluation.answers import from_key_file
    from sensegrow.bootstrap.evaluation.baselines import BASELINES
    from sensegrow.bootstrap.inventory.gold import read_gold
    from sensegrow.bootstrap.storage import files
    from sensegrow.bootstrap.tasks.sentences.folder import is_run_of_texts
    from sensegrow.evaluating import answer, score_answers
    from sensegrow.scores import show_clustering, show_scores
    from sensegrow.table_files import TableFile

    if baseline not in (None, *BASELINES):
        raise InputError(f"--baseline {baseline}: must be one of {', '.join(BASELINES)}")
    if answers is not None and (run, round, baseline) != (None, None, None):
        raise InputError("--answers scores a file, and no model; leave out --run, --round and --baseline")
    if round and run is None:
        raise InputError(f"--round {round} needs --run: without one there is only the seed model")
    if predictions is not None and files.absolute(predictions) in [
        files.absolute(path) for path in (gold, keys, answers) if path
    ]:
        raise InputError(f"--predictions {predictions} would overwrite an input; choose another name")
    predictions_file = None if predictions is None else TableFile("--predictions", predictions)
    if run is not None and is_run_of_texts(run):
        raise InputError(f'{run} labels whole texts; score it with "sensegrow sentences evaluate {run} {gold}"')
    unused = UnusedInput(terminal.TerminalReporter().warn)
    labelled = read_gold(gold, keys, unused)
    has_named_senses = True
    if answers is not None:
        answered = from_key_file(labelled, answers, unused)
    else:
        model = options.usable(options.open_model(run, wordnet, offline, round), trust_rules, no_encoder, device)
        answered = answer(model, labelled, terminal.TerminalReporter(verbose), baseline)
        has_named_senses = model.has_named_senses
    if predictions_file is not None:
        rows = [
            {"id": given.id, "sense": next(iter(given.senses), None), "confidence": given.confidence}
            for given in answered
        ]
        predictions_file.write_rows(rows, ["id", "sense", "confidence"])
    scores = score_answers(answered, has_named_senses, beta, clusters)
    if json:
        terminal.show_json(dataclasses.asdict(scores))
    elif scores.clustering:
        show_clustering(scores.clustering, details)
    else:
        show_scores(scores, details)
