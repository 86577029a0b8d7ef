"""`storymine status`."""

from storymine.cli import options
from storymine.cli.output import print_json, print_table


def status(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE, as_json: options.JsonOption = False
) -> None:
    """Show the tables, what is damaged or stale, and what was rejected and why."""
    from storymine.pipeline.overlap import Overlap
    from storymine.pipeline.status import workspace_status

    state = workspace_status(options.open_workspace(workspace))
    if as_json:
        print_json(state)
        return
    if not state["tables"] and not state["damaged"]:
        print(f"{workspace} holds nothing yet. Start with `storymine run` or `storymine ingest KIND:PATH`.")
        return
    sources = (
        [name, f"{source['kind']}:{source['path']}"]
        for name, dataset in state["datasets"].items()
        for source in dataset.values()
    )
    print_table(["data set", "source"], sources)
    tables = state["tables"].items()
    rows = ([name, "damaged" if t["rows"] is None else t["rows"], t["path"]] for name, t in tables)
    print_table(["table", "rows", "path"], rows)
    if state["rejected"]:
        columns = ["dataset", "stage", "reason", "count", "example", "detail"]
        print_table(columns, ([row[name] for name in columns] for row in state["rejected"]), title="Rejected")
    if state["overlap"]:
        print(Overlap(**state["overlap"]).describe())
    for fault in state["damaged"]:
        print(fault)
    print("Stale:", ", ".join(state["stale"]) or "nothing")
    print("This reflects the last ingest. `storymine run` first checks the source files for changes.")
