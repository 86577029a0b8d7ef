"""`storymine train-relations`."""

from storymine.cli.options import DEFAULT_WORKSPACE, ConfigOption, JsonOption, SetOption, WorkspaceOption
from storymine.cli.output import print_json, print_table


def train_relations(
    config: ConfigOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Train the relation classifier on the ingested annotations. Scene graphs then use it."""
    from storymine.cli.progress import working_in
    from storymine.conf.loading import load_settings
    from storymine.pipeline.plan import Plan
    from storymine.pipeline.running import update_relation_classifier
    from storymine.store.workspace import Workspace

    plan = Plan(Workspace(workspace), load_settings(config, overrides or ()))
    with working_in(plan.workspace, commands=True) as listener:
        outcome = update_relation_classifier(plan, listener)
    scores = outcome.shown(plan.settings.evaluation.score_test)
    if as_json:
        print_json({"model": outcome.model, "metrics": scores.get("test", {}), "validation": scores["val"]})
        return
    names = list(scores["val"])
    print_table(
        ["split", *names],
        ([split, *(f"{each[name]:.4f}" for name in names)] for split, each in scores.items()),
    )
    print(f"Model: {outcome.model}")
