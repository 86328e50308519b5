"""The entry point of the command line: dispatch to a command, and turn errors into one line and an exit status."""

import contextlib
import difflib
import gc
import io
import logging
import os
import re
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import typer

from sensegrow import terminal
from sensegrow.bootstrap.core import forking
from sensegrow.bootstrap.core.errors import InputError, SensegrowError, StoreError
from sensegrow.bootstrap.core.machine import cores, reuse_memory
from sensegrow.bootstrap.storage import retrying
from sensegrow.commands import evaluating, growing, inspecting, predicting, reviewing, search, sentences, tagging

app = typer.Typer(
    help="Grow a sense-labelled corpus from raw text. Start with: sensegrow demo",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _command in (  # in the order of `--help`
    growing.demo,
    growing.grow,
    growing.induce,
    tagging.tag,
    tagging.stream,
    evaluating.evaluate,
    inspecting.report,
    reviewing.review,
    reviewing.audit,
    evaluating.export,
    tagging.senses,
    inspecting.status,
    inspecting.rules,
    growing.forget,
):
    app.command()(_command)

_sentences_app = typer.Typer(
    help="Train, grow and score models of sentences and pairs; index and search texts.",
    add_completion=False,
    rich_markup_mode=None,
)
for _subcommand in (
    sentences.train,
    predicting.predict,
    sentences.evaluate,
    sentences.grow,
    search.index,
    search.search,
):
    _sentences_app.command()(_subcommand)
app.add_typer(_sentences_app, name="sentences")

# Matched as text, because a worker's error reaches the driver as text.
_NO_SPACE = re.compile("(?:No space left on device|Disk quota exceeded|File too large)(?:: '([^']*)')?")
_BEAM_COMMANDS = ("grow", "induce", "tag", "stream", "forget")
_READING_COMMANDS = ("evaluate", "report", "export", "rules", "status")  # they take no lock on their run
_BEAM_SENTENCE_COMMANDS = (["sentences", "grow"], ["sentences", "index"])


def _command_first(arguments: list[str]) -> list[str]:
    """Move the command to the front: the options that every command has may also come before it."""
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] in ("--wordnet", "--offline", "--verbose"):
        start += 2 if arguments[start] == "--wordnet" else 1
    end = start + (2 if arguments[start : start + 1] == ["sentences"] else 1)
    return arguments[start:end] + arguments[:start] + arguments[end:]


def _split_beam_options(arguments: list[str], command: Any) -> tuple[list[str], list[str]]:
    """Split the arguments into the command's and Beam's. Refuse an option that neither knows."""
    own_flags = {  # whether each takes a value
        flag: not getattr(param, "is_flag", False) for param in command.params for flag in param.opts if flag[0] == "-"
    }
    own_flags["--help"] = False
    ours: list[str] = []
    beam: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, _ = argument.partition("=")
        if argument == "--":
            return [*ours, argument, *remaining], beam
        if flag.startswith("--") and flag not in own_flags:
            from sensegrow.transforms.runners.patches import beam_flags

            flags = beam_flags()
            if flag not in flags:
                near = difflib.get_close_matches(flag, own_flags, 1) or difflib.get_close_matches(flag, flags, 1, 0.8)
                raise InputError(f"no such option: {flag}; " + (f"did you mean {near[0]}?" if near else "see --help"))
            chosen = beam
            takes_value = flags[flag]
        else:
            chosen = ours
            takes_value = own_flags.get(flag, False)
        chosen.append(argument)
        if takes_value and not equals:
            value = next(remaining, None)
            if value is None:
                raise InputError(f"{flag} needs a value")
            chosen.append(value)
    return ours, beam


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        terminal.TerminalReporter().warn(record.getMessage())


def _set_up_logs(verbose: bool) -> None:
    retrying.LOG.handlers = [] if verbose else [_WarningHandler()]
    if verbose:
        logging.basicConfig(level=logging.INFO)
    else:
        logging.getLogger().addHandler(logging.NullHandler())
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")


def _dispatch(arguments: list[str]) -> None:
    group: Any = typer.main.get_command(app)
    arguments = _command_first(arguments) or ["--help"]
    beam: list[str] = []
    if arguments[0] == "--version":
        print(f"sensegrow {metadata.version('sensegrow')}")
        return
    if arguments[0] in _BEAM_COMMANDS:
        arguments, beam = _split_beam_options(arguments, group.commands[arguments[0]])
    elif arguments[:2] in _BEAM_SENTENCE_COMMANDS:
        arguments, beam = _split_beam_options(arguments, group.commands["sentences"].commands[arguments[1]])
    elif arguments == ["sentences"]:
        arguments.append("--help")

    def invoke() -> None:
        with group.make_context("sensegrow", list(arguments), obj=beam) as context:
            group.invoke(context)

    if arguments[0] not in _READING_COMMANDS:
        return invoke()
    from sensegrow.bootstrap.run.folder import despite_commits

    with group.commands[arguments[0]].make_context(arguments[0], arguments[1:], resilient_parsing=True) as parsed:
        despite_commits(parsed.params.get("run"), invoke)


def _report_error(error: Exception, reassurance: str, verbose: bool) -> int:
    """Print an error as one line, and return the exit status: 2 for the user's mistake, otherwise 1.

    `reassurance` says that no work is lost. It is appended if the disk is full or the storage fails.
    """
    if hasattr(error, "format_message"):  # typer's usage errors, whose class differs between its releases
        terminal.error(f"{error.format_message()} (see --help)")
        return 2
    if verbose:
        logging.exception("the command failed")
    if full := _NO_SPACE.search(str(error)):
        where = f" at {full[1]}" if full[1] else ""
        terminal.error(f"the disk is full; free some space{where}: {reassurance}")
        return 1
    if isinstance(error, StoreError):
        terminal.error(f"{error}; {reassurance}")
        return 1
    if isinstance(error, PermissionError | NotADirectoryError | IsADirectoryError | FileExistsError):
        terminal.error(f"{error.filename2 or error.filename or error}: {error.strerror}; choose another path")
        return 2
    if isinstance(error, SensegrowError):
        terminal.error(str(error))
        return 2 if isinstance(error, InputError) else 1
    last_line = (str(error).strip().splitlines() or [""])[-1]
    terminal.error(f"{type(error).__name__}: {last_line}; --verbose shows where")
    return 1


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    verbose = "--verbose" in arguments
    reassurance = "nothing is lost, and the same command goes on from here"
    command = _command_first(list(arguments))[:2]
    if command[:1] == ["sentences"] and command[1:] != ["grow"]:
        reassurance = "any earlier output is unchanged, and the same command starts anew"
    _set_up_logs(verbose)
    try:
        _dispatch(list(arguments))
        sys.stdout.flush()
    except typer.Exit as done:
        return done.exit_code
    except KeyboardInterrupt:
        terminal.error(f"interrupted; {reassurance}")
        return 1
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        return _report_error(error, reassurance, verbose)
    return 0


def _warm_up(arguments: list[str]) -> None:
    """Tune memory allocation and garbage collection, and preload the worker module if the command may start workers.

    Start-up is a large part of a short command's time.
    """
    reuse_memory()
    gc.set_threshold(100_000)  # imports make many objects, and few cycles
    command = next(iter(_command_first(arguments)), "")
    line = " ".join(arguments)
    if (
        command in _BEAM_COMMANDS
        and cores() > 1
        and not re.search(r"--text\b(?!-)|--help|--runner|--workers[ =]1\b", line)
    ):
        forking.preload("sensegrow.transforms.worker")  # beside our own imports


def main() -> None:
    """Run the process's command line, and exit without waiting for threads or the garbage collector."""
    _warm_up(sys.argv[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):  # a scheduler may give a locale that lacks some characters
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    if status:  # a pipeline's threads may still be at work, and Python would wait for them
        os._exit(status)
    if "torch" not in sys.modules:  # which reports what is not collected as a leak
        gc.freeze()  # or Python would collect everything, one object at a time, on its way out
