"""Progress on stderr: a line for each finished stage, and a bar or plain lines for the running one."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from storymine.cli.heartbeat import Pace, beating
from storymine.counts import counted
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
    pace, finished_items = Pace("starting", started=time.monotonic()), Counter[str]()
    with workspace.claimed(), bars if console.is_terminal else beating(pace, console.print):

        def show_progress(event: Event) -> None:
            share = event.completed / event.total if event.total else None
            if event.items and finished_items[event.stage]:
                share = finished_items[event.stage] / event.items
            # rich stops the clock of a full bar, but more Spark stages or scoring may follow.
            pace.update(event.stage, event.text, share and min(share, 0.99), time.monotonic())
            task = bars.tasks[0].id if bars.tasks else bars.add_task(event.stage, total=None, note="")
            bars.update(task, completed=pace.share or 0, total=None if share is None else 1, note=event.text)

        def listen(event: Event) -> None:
            if event.kind in ("done", "skipped") or (event.kind == "progress" and event.stage != pace.stage):
                pace.update("between stages", "", None, time.monotonic())
                for task in bars.tasks:
                    bars.remove_task(task.id)
            if event.kind == "progress":
                show_progress(event)
            elif event.kind == "finished_items":
                finished_items[pace.stage] += event.completed
            elif event.kind == "skipped":
                console.print(f"- {event.stage:<32} skipped: up to date", style="dim")
            elif event.kind != "command":
                console.print(f"{'✓' if event.kind == 'done' else ' '} {event.stage:<32} {event.text}")
            elif commands:
                console.print(event.text)

        yield listen


def report_ingested(results: list[Ingested], listener: Listener) -> None:
    """Report what was read from each source, which columns were used, and what was rejected."""
    for result in results:
        stage = f"ingest ({result.dataset})"
        counts = {f"{split} story": count for split, count in result.stories.items()}
        counts |= {f"{split} relation": count for split, count in result.relations.items()}
        photos = "annotated photo" if result.kind == "relations" else "photo"
        counts |= {photos: result.photos, "vector": result.vectors, "graph": result.graphs}
        text = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
        listener(Event(kind="done" if result.changed else "skipped", stage=stage, text=text))
        if result.columns:
            listener(Event(kind="note", text=describe_columns(result.columns)))
        if result.rejected:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in result.rejected.items() if count)
            listener(Event(kind="note", text=f"rejected: {reasons}"))
