from typing import Annotated, TypeVar

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.commands import options
from sensegrow.config import split
from sensegrow.sentences import options as shared

T = TypeVar("T")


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
    teacher: options.TeacherFile = None,
    teacher_budget: Annotated[
        int | None, Option(metavar="N", help="The most questions in an intake. [default: 200]")
    ] = None,
    closed: options.Closed = False,
    no_closed: options.NoClosed = False,
    random_seed: options.RandomSeed = None,
    trust_rules: options.TrustRules = False,
    encoder: shared.Encoder = None,
    device: options.Device = "auto",
    run: shared.Run = None,
    network: shared.Network = None,
    representation: shared.Representation = None,
    positive: shared.Positive = None,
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
    from sensegrow import summary
    from sensegrow.bootstrap.run.formats import has_manifest
    from sensegrow.transforms.jobs import grow as job
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.classes import ClassOverrides, SentencesGrow

    def if_given(name: str, value: T) -> T | None:
        """Return an option's value if the user gave it, and None if it is only the default."""
        source = context.get_parameter_source(name)
        return value if source and source.name != "DEFAULT" else None

    given = options.reading(documents, text_field, id_field, keep, encoding, strict) | Overrides(
        rounds=if_given("rounds", rounds),
        top_k=if_given("top_k", top_k),
        inventory=classes,
        seeds=seeds,
        rules=tuple(rules) if rules else None,
        min_confidence=min_confidence,
        encoder=encoder,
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
    outcome = job.grow(
        Request(corpus or [], out, given, None, offline, trust_rules), SentencesGrow(class_options), runner
    )
    summary.show_outcome(outcome.run, outcome.intakes, outcome.seen, out, json, quiet)
