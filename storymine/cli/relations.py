"""`storymine train-relations`."""

from storymine.cli import options
from storymine.cli.output import print_json, print_table


def train_relations(
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Train the relation classifier on the ingested annotations. Scene graphs then use it."""
    from storymine.cli.progress import working_in
    from storymine.pipeline.running import update_relation_classifier

    plan = options.open_plan(workspace, config, overrides)
    with working_in(plan.workspace, commands=True) as listener:
        outcome = update_relation_classifier(plan, listener)
    scores = outcome.shown(plan.settings.evaluation.score_test)
    if as_json:
        print_json({"model": outcome.model, "metrics": scores.get("test", {}), "validation": scores["val"]})
        return
    names = list(scores["val"])
    rows = ([split, *(f"{each[name]:.4f}" for name in names)] for split, each in scores.items())
    print_table(["split", *names], rows)
    print(f"Model: {outcome.model}")
