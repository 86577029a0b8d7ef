"""`storymine status`."""

from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from storymine.cli.output import print_json, print_table


def status(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Show the tables, what is damaged or stale, and what was rejected and why."""
    from storymine.pipeline.overlap import Overlap
    from storymine.pipeline.status import workspace_status
    from storymine.store.workspace import Workspace

    found = workspace_status(Workspace(workspace))
    if as_json:
        print_json(found)
        return
    if not found["tables"] and not found["damaged"]:
        print(f"{workspace} holds nothing yet. Start with `storymine run` or `storymine ingest KIND:PATH`.")
        return
    sources = (
        [name, f"{source['kind']}:{source['path']}"]
        for name, dataset in found["datasets"].items()
        for source in dataset.values()
    )
    print_table(["data set", "source"], sources)
    print_table(
        ["table", "rows", "path"],
        (
            [name, "damaged" if t["rows"] is None else t["rows"], t["path"]]
            for name, t in found["tables"].items()
        ),
    )
    if found["rejected"]:
        columns = ["dataset", "stage", "reason", "count", "example", "detail"]
        print_table(columns, ([row[name] for name in columns] for row in found["rejected"]), title="Rejected")
    if found["overlap"]:
        print(Overlap(**found["overlap"]).describe())
    for fault in found["damaged"]:
        print(fault)
    print("Stale:", ", ".join(found["stale"]) or "nothing")
    print("This is as of the last ingest. `storymine run` looks for changed files first.")
