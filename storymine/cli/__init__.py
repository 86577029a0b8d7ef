"""The `storymine` command. Each command imports its libraries when it runs, so that `--help` is quick."""

import sys
import warnings
from typing import Annotated

import typer

from storymine import __version__
from storymine.cli import rules
from storymine.cli.clean import clean, remove
from storymine.cli.doctor import doctor
from storymine.cli.export import export
from storymine.cli.ingest import ingest
from storymine.cli.judging import rate
from storymine.cli.judging.compare import compare
from storymine.cli.judging.evaluate import evaluate
from storymine.cli.judging.promote import promote
from storymine.cli.judging.study import study
from storymine.cli.mine import mine
from storymine.cli.pretrain import pretrain
from storymine.cli.relations import train_relations
from storymine.cli.run import run, train
from storymine.cli.serve import serve
from storymine.cli.status import status
from storymine.cli.tell import tell
from storymine.cli.ui import ui
from storymine.cli.words import words
from storymine.conf import SettingsError
from storymine.errors import InputError, StageError, machine_error
from storymine.hardware.startup import collect_garbage_seldom

app = typer.Typer(
    help="Stories from photo sequences, with the mined rules that explain their words.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PIPELINE = run, tell, ingest, words, mine, train_relations, pretrain, train
_JUDGING = evaluate, compare, promote, study
_UPKEEP = export, serve, status, ui, clean, remove, doctor
for command in (*_PIPELINE, *_JUDGING, *_UPKEEP):
    app.command()(command)
app.add_typer(rules.app, name="rules")
app.add_typer(rate.app, name="rate")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"storymine {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Show the version.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


def main() -> None:
    collect_garbage_seldom()
    warnings.simplefilter("ignore", FutureWarning)  # our dependencies warn each other; users cannot act on it
    warnings.filterwarnings(
        "ignore", ".*Add type hints to the `predict`"
    )  # the signature is given explicitly
    try:
        app(prog_name="storymine")
    except (InputError, SettingsError, StageError) as error:
        print(f"storymine: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, StageError) else 2)
    except Exception as error:
        if (explained := machine_error(error)) is None:
            raise
        print(f"storymine: {explained}", file=sys.stderr)
        sys.exit(2)
