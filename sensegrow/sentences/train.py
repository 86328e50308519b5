from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.commands import options
from sensegrow.config import split
from sensegrow.sentences import options as shared


def _check_options(model: str, given: dict[str, object]) -> None:
    """Refuse an option that the model would not heed."""
    from sensegrow.bootstrap.tasks.sentences.heads import HEADS
    from sensegrow.bootstrap.tasks.sentences.training import CNN, MALSTM, NETWORKS, SKIP_THOUGHT

    heeded_by = {
        **dict.fromkeys(("--corpus", "--documents", "--text-field", "--encoding", "--strict"), (SKIP_THOUGHT,)),
        "--minutes": NETWORKS,
        "--dev": (CNN, MALSTM),
        "--network": HEADS,
        "--representation": (*HEADS, SKIP_THOUGHT),
    }
    for option, value in given.items():
        if value is not None and model not in heeded_by[option]:
            raise InputError(f"{option} is for --model {', '.join(heeded_by[option])}; leave it out with {model}")
    if model == SKIP_THOUGHT and not given["--corpus"]:
        raise InputError("--model skip-thought learns from running text; name some with --corpus PATH")


def train(
    table: Annotated[str, Argument(metavar="TRAIN", help="A table of text, or text_a and text_b; and label or score.")],
    task: Annotated[str, Option("--task", metavar="TASK", help="classify, paraphrase, entailment or similarity.")],
    out: Annotated[str, Option(metavar="MODEL", help="The model's folder. An earlier model there is replaced.")],
    model: Annotated[
        str, Option(metavar="M", help="auto, kernel, nb, loglinear or svm; or the networks cnn, malstm, skip-thought.")
    ] = "auto",
    encoder: shared.Encoder = None,
    run: shared.Run = None,
    network: shared.Network = None,
    representation: shared.Representation = None,
    positive: shared.Positive = None,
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
    random_seed: shared.RandomSeed = 0,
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
    import dataclasses

    from sensegrow.bootstrap.core.machine import cores
    from sensegrow.bootstrap.tasks.sentences import folder
    from sensegrow.bootstrap.tasks.sentences.corpus import read_sample
    from sensegrow.bootstrap.tasks.sentences.sources import ENCODER, NETWORK
    from sensegrow.bootstrap.tasks.sentences.tables import LabelledItems, read_labelled, read_training
    from sensegrow.bootstrap.tasks.sentences.training import Trainer, check_choice

    check_choice(task, model)
    given = {"--corpus": corpus, "--minutes": minutes, "--dev": dev, "--network": network}
    of_corpus = {
        "--documents": documents,
        "--text-field": text_field,
        "--encoding": encoding,
        "--strict": strict or None,
    }
    _check_options(model, {**given, **of_corpus, "--representation": representation})
    reporter, used = terminal.TerminalReporter(verbose), split(representation)
    asked, labelled = read_training(table, task, positive, reporter.warn)
    held_out = None if dev is None else LabelledItems.of(read_labelled(dev, reporter.warn, asked.labels), asked)
    with folder.writing(out, folder.MODEL) as output:
        sources = shared.gather(output.models, run, encoder, network, wordnet, offline)
        if corpus:
            from sensegrow.transforms.jobs.warnings import warn_of

            used = used or ((NETWORK, ENCODER) if encoder else (NETWORK,))
            dataclasses.replace(sources, trained="to come").using(used)  # a wrong name is refused before the wait
            text, counts = read_sample(
                corpus, reading := shared.corpus_options(documents, text_field, None, encoding, strict)
            )
            warn_of(counts, reading, reporter)
            trainer = Trainer(asked, sources, minutes, random_seed, cores(), reporter.say).with_skip_thought(text, used)
        else:
            trainer = Trainer(asked, sources.using(used), minutes, random_seed, cores(), reporter.say)
        output.commit(trained := trainer.train(model, labelled, held_out))
    if json:
        summary = {"task": task, "model": trained.model, "rows": trained.rows, "labels": asked.labels}
        terminal.show_json(summary | {"representations": trained.sources.used, "stopped": trained.stopped or None})
        return
    over = ", ".join(trained.sources.used)
    terminal.show(terminal.safe(f"Trained {trained.model} for {task} on {trained.rows:,} rows ({over}), in {out}"))
    if trained.stopped:
        terminal.show(f"The network stopped because {trained.stopped}")
