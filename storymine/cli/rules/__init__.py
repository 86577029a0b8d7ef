"""`storymine rules`: commands on mined rules."""

import typer

from storymine.cli.rules.files import export, merge
from storymine.cli.rules.search import explain, list_rules
from storymine.cli.rules.sweep import sweep

app = typer.Typer(help="Work with mined rules.", no_args_is_help=True)
app.command("list")(list_rules)
for command in (explain, sweep, export, merge):
    app.command()(command)
