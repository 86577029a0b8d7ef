"""Progress on stderr: a line for each finished stage, and a bar for the one at work."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from storymine.pipeline.launch.events import Event
from storymine.pipeline.launch.processes import Listener
from storymine.store.workspace import Workspace


@contextmanager
def working_in(workspace: Workspace, commands: bool = False) -> Iterator[Listener]:
    """Claim the workspace, and yield a listener to stages' events. `commands` prints what is launched."""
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
                # A full bar would stop its clock, though more Spark stages or scoring may follow.
                completed = min(event.completed, 0.999 * (event.total or 0))
                bars.update(task_id, completed=completed, total=event.total, note=event.text)
            elif event.kind == "skipped":
                console.print(f"- {event.stage:<32} skipped: up to date", style="dim")
            else:
                console.print(f"{'✓' if event.kind == 'done' else ' '} {event.stage:<32} {event.text}")

        yield listen
