"""Plain lines of progress, for output that goes to a file or a CI log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

SECONDS = 25


@dataclass
class Pace:
    """The running stage, how far it is, and so how long it still needs."""

    stage: str = ""
    note: str = ""
    share: float | None = None
    started: float = 0
    _baseline: tuple[float, float] = (0, 0)
    """The time and the share from which the rate is measured."""

    def update(self, stage: str, note: str, share: float | None, now: float) -> None:
        if stage != self.stage:
            self.stage, self.share, self.started = stage, None, now
        # The rate is measured from a step's first report, since a resumed one starts part of the way.
        if share is not None and (self.share is None or share < self.share):
            self._baseline = now, share
        self.note, self.share = note, share

    def line(self, now: float) -> str:
        parts, (since, first) = [f"running for {_duration(now - self.started)}"], self._baseline
        if self.share is not None:
            parts.append(f"{self.share:.0%} done")
            if self.share > first:
                parts.append(
                    f"about {_duration((now - since) * (1 - self.share) / (self.share - first))} left"
                )
        return f"  {self.stage:<32} {', '.join(parts)}" + f"; {self.note}" * bool(self.note)


@contextmanager
def beating(pace: Pace, show: Callable[[str], None]) -> Iterator[None]:
    """Show the pace at a fixed interval, from a thread of its own, so that a silent step cannot stop it."""
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(SECONDS):
            if pace.stage:
                show(pace.line(time.monotonic()))

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def lines_if_piped(work: str) -> AbstractContextManager[None]:
    """Show a sign of life during work whose share done is not known."""
    if sys.stderr.isatty():
        return nullcontext()
    return beating(Pace(work, started=time.monotonic()), lambda line: print(line, file=sys.stderr))


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
