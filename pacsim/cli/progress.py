"""Showing that a command is at work: a bar on a terminal, and now and then a line in a log.

A thread of its own shows it, so that steps which report nothing, such as building a class, are not silent either.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

lazy from rich.console import Console
lazy from rich.progress import BarColumn, TaskProgressColumn, TextColumn
lazy from rich.progress import Progress as Bars

from pacsim.cli.console import tell
from pacsim.messages import Progress
from pacsim.output.text import printable

SILENT_SECONDS = 1.4  # imports come before these
_BAR_EVERY_SECONDS = 0.2
_MOST_SECONDS_BETWEEN_LINES = 10


class _Stage(NamedTuple):
    label: str
    fraction: float
    first_fraction: float
    started: float


class _Meter:
    def __init__(self) -> None:
        self.stage = _Stage("", 1, 1, 0)
        self.started = time.monotonic()
        self.is_over = threading.Event()

    def __call__(self, label: str, fraction: float) -> None:
        if label != self.stage.label or fraction < self.stage.fraction:
            self.stage = _Stage(label, fraction, fraction, time.monotonic())
        else:
            self.stage = self.stage._replace(fraction=fraction)

    def _status(self) -> tuple[str, float | None, str]:
        """What is being done, the fraction if it is known, and a time."""
        (label, fraction, first_fraction, started) = self.stage
        now = time.monotonic()
        if not first_fraction < fraction < 1:
            return "Working", None, f"{now - self.started:,.0f} s so far"
        return label, fraction, f"{(now - started) * (1 - fraction) / (fraction - first_fraction):,.0f} s left"

    def show(self) -> None:
        if not self.is_over.wait(SILENT_SECONDS):
            with suppress(OSError):  # nobody is reading
                if sys.stderr.isatty():
                    self._show_bar()
                else:
                    self._show_lines()

    def _show_lines(self) -> None:
        while not self.is_over.is_set():
            label, fraction, seconds = self._status()
            tell(f"{label}: {seconds}" if fraction is None else f"{label}: {fraction:.0%}, {seconds}")
            self.is_over.wait(min(time.monotonic() - self.started, _MOST_SECONDS_BETWEEN_LINES))

    def _show_bar(self) -> None:
        with _new_bar() as bar:
            task = bar.add_task("", total=None, seconds="")
            while not self.is_over.is_set():
                label, fraction, seconds = self._status()
                bar.tasks[0].total = None if fraction is None else 1  # without a total, the bar pulses
                bar.update(task, description=printable(label)[:48], completed=fraction, seconds=seconds, refresh=True)
                self.is_over.wait(_BAR_EVERY_SECONDS)


def _new_bar() -> Any:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    options: dict[str, Any] = {"transient": True, "redirect_stdout": False, "auto_refresh": False}
    return Bars(*columns, TextColumn("{task.fields[seconds]}"), console=Console(stderr=True), **options)


@contextmanager
def progress_meter(quiet: bool) -> Iterator[Progress | None]:
    if quiet:
        yield None
        return
    meter = _Meter()
    thread = threading.Thread(target=meter.show, daemon=True)
    thread.start()
    try:
        yield meter
    finally:
        meter.is_over.set()
        thread.join()
