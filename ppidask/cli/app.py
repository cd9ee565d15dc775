"""Gather the commands, and turn errors into one message and an exit status."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

import ppidask
from ppidask.errors import InputError, RunError
from ppidask.text import escape_controls

_ORDER = ["demo", "init", "check", "run", "query", "explain", "score"]
_ORDER += ["evaluate", "network", "filter", "convert"]

app = typer.Typer(
    help="Rank every protein pair of a proteome by how likely it is to interact, and say why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which may hold credentials
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for verb in _ORDER:
    app.command(verb)(getattr(import_module(f"ppidask.cli.{ppidask.VERBS[verb]}"), verb))


def _show_version(asked: bool) -> None:
    if asked:
        print(ppidask.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def launch() -> None:
    from ppidask.cli.output import showing_progress
    from ppidask.cli.streams import open_streams
    from ppidask.memory import reuse_freed_memory

    # A command lives for seconds and frees its arrays by reference counts. Python's default would
    # search the libraries' million objects for cycles again and again while they are imported.
    gc.set_threshold(2_000_000, 50, 50)
    atexit.register(gc.freeze)  # and once more on the way out
    # Arrow's own allocator keeps what it frees, where NumPy cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    reuse_freed_memory()
    try:
        open_streams()
        try:
            with showing_progress():
                app(prog_name="ppidask")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        sys.exit(1)
    except (InputError, RunError) as error:
        print(escape_controls(f"Error: {error}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
