"""The commands `sentences train`, `evaluate` and `grow`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import NO_ENCODER, Overrides
from sensegrow.commands import options
from sensegrow.config import split

T = TypeVar("T")


def train(
    table: Annotated[str, Argument(metavar="TRAIN", help="A table of text, or text_a and text_b; and label or score.")],
    task: Annotated[str, Option("--task", metavar="TASK", help="classify, paraphrase, entailment or similarity.")],
    out: Annotated[str, Option(metavar="MODEL", help="The model's folder. An earlier model there is replaced.")],
    model: Annotated[
        str, Option(metavar="M", help="auto, kernel, nb, loglinear or svm; or the networks cnn, malstm, skip-thought.")
    ] = "auto",
    encoder: options.Encoder = None,
    run: options.Run = None,
    network: options.Network = None,
    representation: options.Representation = None,
    positive: options.Positive = None,
    dev: Annotated[
        str | None, Option(metavar="GOLD", help="Says when cnn and malstm stop. [default: a twelfth of TRAIN]")
    ] = None,
    corpus: Annotated[
        list[str] | None, Option(metavar="PATH", help="Running text for skip-thought. May be repeated.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(metavar="N", min=0, help="A network trains at most so long. [default: 20 for skip-thought]"),
    ] = None,
    random_seed: options.TrainingSeed = 0,
    json: options.Json = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Train a model on labelled sentences or pairs."""
    from sensegrow.api.training import Representing, Training

    representing = Representing(encoder, run, network, split(representation), wordnet, offline)
    reading = options.reading(documents, text_field, None, None, encoding, strict)
    training = Training(task, model, representing, positive, dev, corpus or (), reading, minutes, random_seed)
    trained = training.write(table, out, terminal.TerminalReporter(verbose))
    if json:
        summary = {"task": task, "model": trained.model, "rows": trained.rows, "labels": trained.task.labels}
        terminal.show_json(summary | {"representations": trained.sources.used, "stopped": trained.stopped or None})
        return
    over = ", ".join(trained.sources.used)
    terminal.show_line(f"Trained {trained.model} for {task} on {trained.rows:,} rows ({over}), in {out}")
    if trained.stopped:
        terminal.show(f"The network stopped because {trained.stopped}")


if TYPE_CHECKING:
    from sensegrow.bootstrap.tasks.sentences.scores import LabelScores, SimilarityScores


def _show_scores(scores: "LabelScores | SimilarityScores") -> None:
    from sensegrow.bootstrap.tasks.sentences.scores import SimilarityScores

    terminal.show_line(str(scores))
    if isinstance(scores, SimilarityScores):
        return
    terminal.show()
    terminal.show_table(
        ["label", "rows", "precision", "recall", "F1"],
        (
            [name, f"{label.support:,.0f}", *(f"{share:.1%}" for share in (label.precision, label.recall, label.f1))]
            for name, label in scores.labels.items()
        ),
    )


def evaluate(
    model: options.ModelFolder,
    gold: Annotated[str, Argument(metavar="GOLD", help="A table like the one that it was trained on.")],
    predictions: Annotated[
        str | None, Option(metavar="FILE", help=f"Write each label or score, in order. {options.FORMATS}")
    ] = None,
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Score a model against gold: accuracy and F1, or Pearson and Spearman."""
    from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
    from sensegrow.commands.table_files import TableFile

    options.check_not_input("--predictions", predictions, model, gold)
    predictions_file = None if predictions is None else TableFile("--predictions", predictions)
    answers, scores = SentenceModel.open(model).evaluate(gold, terminal.TerminalReporter())
    if predictions_file is not None:
        rows = answers.rows()
        predictions_file.write_rows(rows, list(rows[0]))
    if json:
        terminal.show_json(dataclasses.asdict(scores))
    else:
        _show_scores(scores)


def grow(
    context: Context,
    out: Annotated[str, Option(metavar="RUN", help="The run folder.")],
    corpus: Annotated[list[str] | None, Argument(metavar="CORPUS...", help="Files, folders or globs.")] = None,
    classes: Annotated[
        str | None, Option(metavar="FILE", help="A table of label and description; perhaps examples and cues.")
    ] = None,
    seeds: Annotated[
        str | None, Option(metavar="FILE", help="A table of text, or text_a and text_b; and label.")
    ] = None,
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help="classify, paraphrase or entailment. [default: as the seeds suggest]"),
    ] = None,
    model: Annotated[str, Option(metavar="M", help="auto, kernel, nb, loglinear or svm.")] = "auto",
    rounds: Annotated[int, Option(metavar="N", min=0, max=1000, help="At most; 0 learns from no text's label.")] = 12,
    top_k: Annotated[int, Option(metavar="K", min=1, help="New rows for each label and round.")] = 200,
    min_confidence: Annotated[
        float | None,
        Option(metavar="P", min=0, max=1, help="The floor for a row. [default: by rank; seeds alone 0.6; pairs 0.8]"),
    ] = None,
    rules: Annotated[
        list[str] | None, Option(metavar="FILE", help="Python, TOML, or a table of label and regex. May be repeated.")
    ] = None,
    pair_rules: Annotated[
        str | None,
        Option(
            metavar="NAME,...", help="synonym, hypernym, antonym, negation, passive, scrambled; or none. [default: all]"
        ),
    ] = None,
    unit: Annotated[
        str,
        Option(metavar="auto|sentence|document", help="What gets a label. auto: a record or line, else a sentence."),
    ] = "auto",
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_concurrency: options.LlmConcurrency = None,
    teacher: options.TeacherFile = None,
    teacher_budget: Annotated[
        int | None, Option(metavar="N", help="The most questions in an intake. [default: 200]")
    ] = None,
    closed: options.Closed = False,
    no_closed: options.NoClosed = False,
    random_seed: options.RandomSeed = None,
    trust_rules: options.TrustRules = False,
    multi_label: Annotated[bool, Option("--multi-label", help="A text may have several classes, or none.")] = False,
    language: Annotated[str | None, Option(metavar="CODE", help="Of the corpus, such as es. [default: en]")] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="A Hugging Face model or its folder. [default: a MiniLM]"),
    ] = None,
    no_encoder: Annotated[bool, Option("--no-encoder", help="Use no encoder: faster, and less accurate.")] = False,
    device: options.Device = "auto",
    run: options.Run = None,
    network: options.Network = None,
    representation: options.Representation = None,
    positive: options.Positive = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    replace_by_id: options.ReplaceById = False,
    no_replace_by_id: options.NoReplaceById = False,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Grow labelled texts or pairs, and a model, from descriptions of classes, from seeds, or from both.

    Run it again to resume, or to take in new files and edits. Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.bootstrap.run.formats import has_manifest
    from sensegrow.transforms.jobs import grow as job
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.classes import ClassOverrides
    from sensegrow.transforms.tasks.multilabel import sentences_grow
    from sensegrow.views import summary

    def if_given(name: str, value: T) -> T | None:
        """Return an option's value if the user gave it, and None if it is only the default."""
        source = context.get_parameter_source(name)
        return value if source and source.name != "DEFAULT" else None

    if no_encoder and encoder is not None:
        raise InputError("--encoder and --no-encoder contradict each other; give one")
    given = options.reading(documents, text_field, id_field, keep, encoding, strict) | Overrides(
        rounds=if_given("rounds", rounds),
        top_k=if_given("top_k", top_k),
        inventory=classes,
        seeds=seeds,
        rules=tuple(rules) if rules else None,
        min_confidence=min_confidence,
        language=language,
        encoder=NO_ENCODER if no_encoder else encoder,
        teacher=teacher,
        teacher_budget=teacher_budget,
        random_seed=random_seed,
        closed=options.switched("closed", closed, no_closed),
        replace_by_id=options.switched("replace-by-id", replace_by_id, no_replace_by_id),
    )
    class_options = ClassOverrides(
        model=if_given("model", model),
        unit=if_given("unit", unit),
        task=task,
        pair_rules=split(pair_rules),
        representation=split(representation),
        positive=positive,
        run=run,
        network=network,
        wordnet=wordnet,
    )
    if not (corpus or has_manifest(out)):
        raise InputError("there is no CORPUS; give files, folders or globs")
    runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose, quiet), device)
    with options.opened_llm(llm, llm_url, llm_concurrency, json, quiet) as llm_teacher:
        request = Request(corpus or [], out, given, None, offline, trust_rules, teacher=llm_teacher)
        outcome = job.grow(request, sentences_grow(class_options, out, multi_label), runner)
    summary.show_outcome(outcome.run, outcome.intakes, outcome.seen, out, json, quiet)
