"""`storymine words`."""

from typing import Annotated

import typer

from storymine.cli import options
from storymine.cli.output import print_json


def words(
    limit: Annotated[int, typer.Option(min=1, help="Maximum number of words.")] = 100,
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Print a configuration that adds your training text's commonest nouns to the seen words."""
    import yaml

    from storymine.pipeline.vocabulary import missing_nouns

    counts = dict(missing_nouns(options.open_plan(workspace, config, overrides)).most_common(limit))
    if as_json:
        print_json({"words": counts})
        return
    print("# Remove the words that no photo can show, or that say too much about a person.")
    print(yaml.safe_dump({"extends": "best", "seen": {"words": list(counts)}}, allow_unicode=True), end="")
