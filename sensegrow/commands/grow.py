from typing import Annotated

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.commands import options
from sensegrow.config import split


def grow(
    context: Context,
    out: Annotated[str, Option(metavar="RUN", help="The run folder.")],
    corpus: Annotated[list[str] | None, Argument(metavar="CORPUS...", help="Files, folders or globs.")] = None,
    words: Annotated[
        str | None,
        Option(metavar="bank.n,bass", help="The targets. [default: the inventory's, or every ambiguous word]"),
    ] = None,
    inventory: Annotated[str | None, Option(metavar="FILE", help="A table of your own senses.")] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Of the corpus, such as es or zh. [default: the wordnet's, or en]")
    ] = None,
    seeds: Annotated[str | None, Option(metavar="FILE", help="Labelled examples, which are never overruled.")] = None,
    rules: Annotated[
        list[str] | None, Option(metavar="FILE", help="Your rules, in Python or TOML; may be repeated.")
    ] = None,
    dev: Annotated[str | None, Option(metavar="GOLD", help="Score each round on this, and keep the best.")] = None,
    encoder: options.EncoderName = None,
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
    from sensegrow import summary
    from sensegrow.bootstrap.core.settings import Settings
    from sensegrow.bootstrap.run.formats import has_manifest
    from sensegrow.config import read_config
    from sensegrow.transforms.jobs import grow as job
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.senses import SenseWorkflow

    given = read_config(config) if config else Overrides()
    given |= options.reading(documents, text_field, id_field, keep, encoding, strict)
    given |= Overrides(
        words=split(words),
        inventory=inventory,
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
        return options.show_dry_run("grow", corpus or [], out, Settings().updated(given), runner)
    outcome = job.grow(Request(corpus or [], out, given, wordnet, offline, trust_rules), SenseWorkflow(), runner)
    summary.show_outcome(outcome.run, outcome.intakes, outcome.seen, out, json, quiet)
