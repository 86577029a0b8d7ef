"""`storymine pretrain`."""

from storymine.cli.options import DEFAULT_WORKSPACE, ConfigOption, JsonOption, SetOption, WorkspaceOption
from storymine.cli.output import print_json, print_table


def pretrain(
    config: ConfigOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Make any stale scene graphs, pretrain their encoder, and print the deepspeed command that does it."""
    from storymine.cli.progress import working_in
    from storymine.conf.loading import load_settings
    from storymine.pipeline.checks import check_pretraining
    from storymine.pipeline.plan import Plan
    from storymine.pipeline.running import update_graph_encoder, update_tables, with_relations
    from storymine.store.workspace import Workspace

    plan = Plan(Workspace(workspace), load_settings(config, overrides or ()))
    check_pretraining(plan)
    with working_in(plan.workspace, commands=True) as listener:
        plan = with_relations(plan, listener)
        update_tables(plan, "pretraining", listener)
        outcome = update_graph_encoder(plan, listener)
    losses = outcome.scores["val"]
    if as_json:
        print_json({"model": outcome.model, "validation_losses": losses, "graphs": outcome.graphs})
        return
    print_table(["candidate", "validation loss"], ([name, f"{loss:.4f}"] for name, loss in losses.items()))
    print(f"Scene graphs: {outcome.graphs}.\nModel: {outcome.model}")
