"""Builds the command line, and turns errors into one message and an exit status."""

import io
import logging
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperOption

from autotune._cli import commands
from autotune._cli.screen import say
from search_spaces.errors import InputError, NoResultError

NO_RESULT, BAD_INPUT = 1, 2


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"autotune {version('compiler-autotune')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Replaces the guessed constants in a compiler's heuristics with tuned ones."""


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses a second value for a flag that takes one, which would replace the first."""
        options = (each for each in self.params if isinstance(each, TyperOption))
        flags = {name for o in options if not (o.multiple or o.is_flag) for name in o.opts}
        values: dict[str, str] = {}
        for word, following in zip(args, [*args[1:], ""], strict=False):
            flag, equals, attached = word.partition("=")
            value = attached if equals else following
            if flag in flags and values.setdefault(flag, value) != value:
                raise InputError(f"{flag} is given twice, as {values[flag]} and {value}. Keep one.")
        return super().parse_args(ctx, args)


def _application(first_word: str) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    modules = {module.name.rstrip("_"): module.name for module in iter_modules(commands.__path__)}
    # A query should not pay for loading the other commands.
    for name in [first_word] if first_word in modules else modules:
        module = import_module(f"{commands.__name__}.{modules[name]}")
        app.command(name, cls=_Command)(module.command)
    return app


class _Notes(logging.Handler):
    """Says each once, on standard error."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        note = record.getMessage()
        if note not in self._said:
            self._said.add(note)
            say(f"note: {note}", sys.stderr)


def _fail(message: object, status: int) -> NoReturn:
    say(f"{'error' if status == BAD_INPUT else 'no result'}: {message}", sys.stderr)
    sys.exit(status)


@contextmanager
def _as_interrupts(*signs: signal.Signals) -> Iterator[None]:
    """A batch system's end of a job, or a dropped terminal, stops a study as Ctrl-C does.

    A signal that is ignored, as under nohup, stays so.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [sign for sign in signs if is_main and signal.getsignal(sign) != signal.SIG_IGN]
    before = {sign: signal.signal(sign, signal.default_int_handler) for sign in taken}
    try:
        yield
    finally:
        for sign, handler in before.items():
            signal.signal(sign, handler)


def main(arguments: Sequence[str] | None = None) -> None:
    log, handler = logging.getLogger("autotune"), _Notes()
    log.addHandler(handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Data is UTF-8 whatever the locale, so that any name can be printed and read back.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        words = sys.argv[1:] if arguments is None else list(arguments)
        with _as_interrupts(signal.SIGTERM, signal.SIGHUP):
            _application("".join(words[:1]))(words, prog_name="autotune")
    except InputError as error:
        _fail(error, BAD_INPUT)
    except NoResultError as error:
        _fail(error, NO_RESULT)
    finally:
        log.removeHandler(handler)
