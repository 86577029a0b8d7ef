"""`storymine pretrain`."""

from storymine.cli import options
from storymine.cli.output import print_json, print_table


def pretrain(
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Update the scene graphs, pretrain their encoder, and print the deepspeed command that does it."""
    from storymine.cli.progress import working_in
    from storymine.pipeline.checks import check_pretraining
    from storymine.pipeline.running import update_graph_encoder, update_tables, with_relations

    plan = options.open_plan(workspace, config, overrides)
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
