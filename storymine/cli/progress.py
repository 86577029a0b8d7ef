"""Progress on stderr: a line for each finished stage, and a bar for the running one."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from storymine.ingest.updating import Ingested
from storymine.pipeline.launch.events import Event
from storymine.pipeline.launch.processes import Listener
from storymine.readers.tables.columns import describe_columns
from storymine.store.workspace import Workspace


@contextmanager
def working_in(workspace: Workspace, commands: bool = False) -> Iterator[Listener]:
    """Lock the workspace for one command, and yield a listener that shows the stages' events.

    With `commands`, the listener also prints each command line that is launched.
    """
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description:<32}", markup=False),
        BarColumn(24),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with workspace.claimed(), bars:

        def listen(event: Event) -> None:
            if event.kind == "command":
                if commands:
                    console.print(event.text)
                return
            for task in bars.tasks:
                if event.kind != "note" and (event.kind != "progress" or task.description != event.stage):
                    bars.remove_task(task.id)
            if event.kind == "progress":
                task_id = bars.tasks[0].id if bars.tasks else bars.add_task(event.stage, total=None, note="")
                # rich stops the clock of a full bar, but more Spark stages or scoring may follow.
                completed = min(event.completed, 0.999 * (event.total or 0))
                bars.update(task_id, completed=completed, total=event.total, note=event.text)
            elif event.kind == "skipped":
                console.print(f"- {event.stage:<32} skipped: up to date", style="dim")
            else:
                console.print(f"{'✓' if event.kind == 'done' else ' '} {event.stage:<32} {event.text}")

        yield listen


def report_ingested(results: list[Ingested], listener: Listener) -> None:
    """Report what was read from each source, which columns were used, and what was rejected."""
    for result in results:
        stage = f"ingest ({result.dataset})"
        counts = {f"{split} stories": count for split, count in result.stories.items()}
        counts |= {f"{split} relations": count for split, count in result.relations.items()}
        photos = "annotated photos" if result.kind == "relations" else "photos"
        counts |= {photos: result.photos, "vectors": result.vectors, "graphs": result.graphs}
        listener(Event(kind="done" if result.changed else "skipped", stage=stage, text=_listed(counts)))
        if result.columns:
            listener(Event(kind="note", text=describe_columns(result.columns)))
        if result.rejected:
            listener(Event(kind="note", text=f"rejected: {_listed(result.rejected)}"))


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
