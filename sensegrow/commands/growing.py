"""The commands that make or change a run of words: `demo`, `grow`, `induce` and `forget`."""

import contextlib
import tempfile
from collections import defaultdict
from importlib import resources
from typing import Annotated

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount, amount_is
from sensegrow.bootstrap.core.settings import Overrides, Settings
from sensegrow.commands import options
from sensegrow.config import read_config, split

# The demo's corpus is so small that it would be used up in one round by the usual 200.
_DEMO_TOP_K = 4


def _show_labels(folder: str) -> None:
    """Print one example of each sense from a folder of labels: the occurrence with the median confidence."""
    from sensegrow.bootstrap.corpus.tables import read_table

    by_sense = defaultdict(list)
    for row in sorted((row.cells for row in read_table(folder)), key=lambda row: (row["confidence"], row["id"])):
        by_sense[row["lemma"], row["sense"]].append(row)
    typical = (rows[len(rows) // 2] for _, rows in sorted(by_sense.items()))
    cells = (
        [row["sense"], f"{row['confidence']:.2f}", terminal.in_context(row["text"], row["start"], row["end"], 24)]
        for row in typical
    )
    terminal.show_table(["sense", "confidence", "occurrence"], cells)


def demo(
    out: Annotated[str | None, Option(metavar="RUN", help="Keep the run here. [default: a temporary folder]")] = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Grow labels on a small built-in corpus, and show them."""
    from sensegrow.bootstrap.storage import files
    from sensegrow.pages.report import word_report
    from sensegrow.transforms.jobs import grow as job
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.senses import SenseWorkflow
    from sensegrow.views import summary

    with contextlib.ExitStack() as stack:
        data = stack.enter_context(resources.as_file(resources.files("sensegrow") / "demo_data"))
        folder = out or stack.enter_context(tempfile.TemporaryDirectory(prefix="sensegrow-demo-"))
        settings = Overrides(inventory=str(data / "inventory.csv"), top_k=_DEMO_TOP_K)
        terminal.show("Growing labels for five ambiguous words, from definitions and unlabelled, model-written text.\n")
        request = Request([str(data / "corpus.jsonl")], folder, settings, wordnet, offline)
        outcome = job.grow(request, SenseWorkflow(), Runner(reporter=terminal.TerminalReporter(verbose)))
        summary.show_growth(outcome.run, outcome.intakes, folder)
        terminal.show("\nA typical row of each sense:\n")
        _show_labels(files.join(folder, "labels"))
        # The run may be temporary, and the report is to outlast it.
        report = files.join(out or tempfile.mkdtemp(prefix="sensegrow-report-"), "report.html")
        word_report(outcome.run, outcome.run.model(), (), None, terminal.TerminalReporter(verbose)).write(report)
    terminal.show()
    terminal.show_line(f"Open the report in a browser: {report}")
    if out is None:
        terminal.show("The run's folder was temporary. To keep it: sensegrow demo --out demo-run")
    else:
        terminal.show(f'Try: sensegrow tag --run {out} --text "A crane lifted the steel beams."')
    terminal.show("On your own text: sensegrow grow CORPUS --out run")


def grow(
    context: Context,
    out: Annotated[str, Option(metavar="RUN", help="The run folder.")],
    corpus: Annotated[list[str] | None, Argument(metavar="CORPUS...", help="Files, folders or globs.")] = None,
    words: Annotated[
        str | None,
        Option(metavar="bank.n,bass", help="The targets. [default: the inventory's, or every ambiguous word]"),
    ] = None,
    inventory: Annotated[str | None, Option(metavar="FILE", help="A table of your own senses.")] = None,
    terms: Annotated[
        str | None, Option(metavar="FILE", help="An ontology, a thesaurus or a table of terms, to label its concepts.")
    ] = None,
    under: Annotated[str | None, Option(metavar="ID,...", help="Keep only these branches of --terms.")] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Of the corpus, such as es or zh. [default: the wordnet's, or en]")
    ] = None,
    seeds: Annotated[str | None, Option(metavar="FILE", help="Labelled examples, which are never overruled.")] = None,
    rules: Annotated[
        list[str] | None, Option(metavar="FILE", help="Your rules, in Python or TOML; may be repeated.")
    ] = None,
    dev: Annotated[str | None, Option(metavar="GOLD", help="Score each round on this, and keep the best.")] = None,
    encoder: options.EncoderName = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_concurrency: options.LlmConcurrency = None,
    teacher: options.TeacherFile = None,
    teacher_budget: Annotated[
        int | None,
        Option(metavar="N", help="The most questions in an intake. [default: 200; for an encoder, 30,000]"),
    ] = None,
    device: options.Device = "auto",
    aligned: Annotated[
        tuple[str, str] | None, Option(metavar="SOURCE TARGET", help="Text and its translation, line by line.")
    ] = None,
    lexicon: Annotated[str | None, Option(metavar="FILE", help="For --aligned: the translations of senses.")] = None,
    model: Annotated[
        str | None,
        Option(metavar="auto|nb|loglinear|svm", help="[default: loglinear for chosen words, nb for all]"),
    ] = None,
    optimiser: Annotated[
        str | None, Option(metavar="lbfgs|gradient|cg|sgd", help="For loglinear. [default: lbfgs]")
    ] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="At most this many rounds. [default: 3]")] = None,
    top_k: Annotated[
        int | None, Option(metavar="K", help="New rows for each sense in each round. [default: 200]")
    ] = None,
    min_confidence: Annotated[
        float | None,
        Option(metavar="P", help="The least that a row may have. [default: 0.8; by rank with --inventory]"),
    ] = None,
    prior: Annotated[
        str | None,
        Option(
            metavar="auto|counts|corpus|uniform",
            help="[default: counts for WordNet, corpus for an inventory]",
        ),
    ] = None,
    no_discourse: Annotated[bool, Option("--no-discourse", help="For text where one document mixes senses.")] = False,
    no_link: Annotated[
        bool, Option("--no-link", help="Do not add to a definition what WordNet knows of the same sense.")
    ] = False,
    closed: options.Closed = False,
    no_closed: options.NoClosed = False,
    random_seed: options.RandomSeed = None,
    config: Annotated[
        str | None, Option(metavar="FILE.toml", help="Settings from a file; options override them.")
    ] = None,
    trust_rules: options.TrustRules = False,
    max_prepared: Annotated[
        str | None, Option(metavar="SIZE", help="The most prepared text to keep, such as 2GB. [default: all]")
    ] = None,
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
    """Grow labels and models from a corpus. Run it again to resume, or to take in new files and edits.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.bootstrap.run.formats import has_manifest
    from sensegrow.bootstrap.run.task import task_to_grow
    from sensegrow.transforms.jobs import grow as job
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.jobs.workflow import workflow_named
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.views import summary

    given = read_config(config) if config else Overrides()
    given |= options.reading(documents, text_field, id_field, keep, encoding, strict)
    given |= Overrides(
        words=split(words),
        inventory=inventory,
        terms=terms,
        under=split(under),
        language=language and language.lower(),
        seeds=seeds,
        rules=tuple(rules) if rules else None,
        dev=dev,
        encoder=encoder,
        teacher=teacher,
        teacher_budget=teacher_budget,
        aligned=aligned,
        lexicon=lexicon,
        model=model,
        optimiser=optimiser,
        rounds=rounds,
        top_k=top_k,
        min_confidence=min_confidence,
        prior=prior,
        discourse=False if no_discourse else None,
        link=False if no_link else None,
        random_seed=random_seed,
        closed=options.switched("closed", closed, no_closed),
        max_prepared=max_prepared,
        replace_by_id=options.switched("replace-by-id", replace_by_id, no_replace_by_id),
    )
    if given.words == ():
        raise InputError("--words names no word; leave it out to label every ambiguous word")
    runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose, quiet), device)
    if not corpus and not given.aligned and (runner.is_dry or not has_manifest(out)):
        raise InputError("there is no CORPUS; give files, folders or globs")
    if runner.is_dry:
        return options.show_dry_run(
            "grow", corpus or [], out, Settings().updated(given | Overrides(teacher=llm)), runner
        )
    with options.opened_llm(llm, llm_url, llm_concurrency, json, quiet) as llm_teacher:
        request = Request(corpus or [], out, given, wordnet, offline, trust_rules, teacher=llm_teacher)
        outcome = job.grow(request, workflow_named(task_to_grow(given)), runner)
    summary.show_outcome(outcome.run, outcome.intakes, outcome.seen, out, json, quiet)


def induce(
    context: Context,
    out: Annotated[str, Option(metavar="RUN", help="The run folder.")],
    corpus: Annotated[list[str] | None, Argument(metavar="[CORPUS]...", help="Files, folders or globs.")] = None,
    words: Annotated[str | None, Option(metavar="java,spark", help="The words to look for in the corpus.")] = None,
    examples: Annotated[str | None, Option(metavar="FILE", help="Marked instances, to give a row each.")] = None,
    senses: Annotated[str | None, Option(metavar="N|auto", help="For each word. [default: auto]")] = None,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    language: Annotated[str, Option(metavar="auto|CODE|other", help="Of the corpus, such as en or fr.")] = "auto",
    random_seed: options.RandomSeed = None,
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
    """Find how words are used, by clustering their contexts, and label every occurrence.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.bootstrap.tasks.induction.stored import load_words
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks import induction
    from sensegrow.views.results import senses_json, show_senses

    given = options.reading(documents, text_field, id_field, keep, encoding, strict) | Overrides(
        encoder=encoder,
        random_seed=random_seed,
        replace_by_id=options.switched("replace-by-id", replace_by_id, no_replace_by_id),
    )
    request = Request(corpus or [], out, given, wordnet, offline)
    arguments = induction.InduceArguments(split(words) or (), examples, senses, language)
    runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose, quiet), device)
    if runner.is_dry:
        arguments.check(request)
        return options.show_dry_run("induce", corpus or [], out, Settings().updated(given), runner)
    run = induction.induce(request, arguments, runner)
    induced = load_words(run)
    rows = sum(word.rows for word in induced)
    if json:
        terminal.show_json({"run": run.folder, "rows": rows, "senses": senses_json(induced)})
    if json or quiet:
        return
    show_senses(induced, run.has_dictionary)
    folder = out.rstrip("/")
    terminal.show_line(f"{amount_is(rows, 'row')} in {folder}/labels.")
    terminal.show_line(
        f"Rename, merge or prune the senses in {folder}/inventory.csv, and give that to grow --inventory."
    )


def forget(
    context: Context,
    run: Annotated[str, Argument(metavar="RUN")],
    file: Annotated[
        list[str], Argument(metavar="FILE...", help="Files or folders that the run read; they may be gone.")
    ],
    json: options.Json = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Remove files' text and rows from a run, for good.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.transforms.jobs import forget as job
    from sensegrow.transforms.runners.runner import Runner

    intake = job.forget(run, file, Runner(context.obj, workers, terminal.TerminalReporter(verbose)))
    if json:
        terminal.show_json(
            {"forgotten": intake.forgotten if intake else [], "dropped": intake.dropped if intake else 0}
        )
    elif intake is None:
        terminal.show("That is forgotten already.")
    else:
        terminal.show_line(f"Forgot {', '.join(intake.forgotten)}, and removed {amount(intake.dropped, 'row')}.")
