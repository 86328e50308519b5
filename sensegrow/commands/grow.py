from typing import Annotated

from typer import Argument, Context, Option

from bootstrap.errors import InputError
from sensegrow.commands import options
from sensegrow.terminal import TerminalReporter


def grow(
    context: Context,
    corpus: Annotated[list[str], Argument(metavar="CORPUS...", help="Files, folders or globs.")],
    out: Annotated[str, Option(metavar="RUN", help="The run folder.")],
    words: Annotated[
        str | None,
        Option(metavar="bank.n,bass", help="The targets. [default: the inventory's, or every ambiguous word]"),
    ] = None,
    inventory: Annotated[str | None, Option(metavar="FILE", help="A table of your own senses.")] = None,
    model: Annotated[
        str | None,
        Option(metavar="auto|nb|loglinear", help="[default: loglinear for chosen words, nb for all]"),
    ] = None,
    optimiser: Annotated[
        str | None, Option(metavar="lbfgs|gradient|cg|sgd", help="For loglinear. [default: lbfgs]")
    ] = None,
    rounds: Annotated[int | None, Option(metavar="N", help="At most this many rounds. [default: 3]")] = None,
    top_k: Annotated[
        int | None, Option(metavar="K", help="New rows for each sense in each round. [default: 200]")
    ] = None,
    min_confidence: Annotated[
        float | None, Option(metavar="P", help="The least that a row may have. [default: 0.8]")
    ] = None,
    prior: Annotated[
        str | None,
        Option(
            metavar="auto|counts|corpus|uniform",
            help="[default: counts for WordNet, corpus for an inventory]",
        ),
    ] = None,
    no_discourse: Annotated[bool, Option("--no-discourse", help="For text where one document mixes senses.")] = False,
    random_seed: Annotated[int | None, Option(metavar="N", help="[default: 0]")] = None,
    config: Annotated[
        str | None, Option(metavar="FILE.toml", help="Settings from a file; options override them.")
    ] = None,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Grow labels and models from a corpus.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.config import read_config
    from sensegrow.growing import Request, grow_run
    from transforms.runner import Runner

    given = (read_config(config) if config else {}) | options.given(
        words=options.split(words),
        inventory=inventory,
        model=model,
        optimiser=optimiser,
        rounds=rounds,
        top_k=top_k,
        min_confidence=min_confidence,
        prior=prior,
        discourse=False if no_discourse else None,
        random_seed=random_seed,
        documents=documents,
        text_field=text_field,
        id_field=id_field,
        keep=options.split(keep),
        encoding=encoding,
        strict=strict or None,
    )
    if given.get("words") == ():
        raise InputError("--words names no word; leave it out to label every ambiguous word")
    grow_run(Request(corpus, out, given, wordnet, offline), Runner(context.obj, workers, TerminalReporter()))
