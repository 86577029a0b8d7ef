"""The `storymine` command. Each command imports its libraries when it runs, so that `--help` is quick."""

import sys

import typer

from storymine.cli.doctor import doctor
from storymine.cli.evaluate import evaluate
from storymine.errors import InputError, StageError

app = typer.Typer(
    help="Stories from photo sequences, with the mined rules that explain their words.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (evaluate, doctor):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="storymine")
    except (InputError, StageError) as error:
        print(f"storymine: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
