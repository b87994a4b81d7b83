"""The tallies so far, and the file that lets an interrupted run take them up again."""

import io
import json
import math
import time
import zipfile
from itertools import count
from pathlib import Path

import numpy as np

from pacsim.files import write_atomically
from pacsim.messages import log

_SAVE_EVERY_SECONDS = 1.0

Entry = tuple[int, np.ndarray]  # trials done, and their tally


class Ledger:
    """A run is deterministic, so its stages come in the same order each time and can be known by number."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.stage_numbers = count()

    def __getitem__(self, key: str) -> Entry:
        return self.entries.get(key, (0, np.zeros(1)))

    def add(self, key: str, trials: int, tally: np.ndarray) -> None:
        before, total = self[key]
        self.entries[key] = before + trials, total + tally

    def close(self) -> None:
        """The run has ended, well or badly."""


class SavedLedger(Ledger):
    """Uses a file only if its fingerprint matches: the same settings, data and code."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        super().__init__()
        self.path = path
        self.fingerprint = fingerprint
        self.saved_at = time.monotonic()
        self.has_saved = False
        if path.exists():
            self.entries = self._load()
            log.info(
                f"Resuming from {path}."
                if self.entries
                else f"Starting afresh: {path} is damaged, or from other settings, data or versions."
            )

    def _load(self) -> dict[str, Entry]:
        try:
            with zipfile.ZipFile(self.path) as archive:  # which checks each member's CRC
                if archive.read("fingerprint").decode() != self.fingerprint:
                    return {}
                index = json.loads(archive.read("index"))
                numbers = np.frombuffer(archive.read("tallies"), "<f8")
        except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
            return {}
        parts = np.split(numbers, np.cumsum([math.prod(shape) for _, _, shape in index]))
        return {key: (trials, part.reshape(shape)) for (key, trials, shape), part in zip(index, parts)}

    def add(self, key: str, trials: int, tally: np.ndarray) -> None:
        super().add(key, trials, tally)
        if time.monotonic() - self.saved_at > _SAVE_EVERY_SECONDS:
            self._save()

    def close(self) -> None:
        if self.has_saved:
            self._save()

    def _save(self) -> None:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("fingerprint", self.fingerprint)
            archive.writestr("index", json.dumps([[key, n, tally.shape] for key, (n, tally) in self.entries.items()]))
            archive.writestr("tallies", b"".join(tally.astype("<f8").tobytes() for _, tally in self.entries.values()))
        try:
            write_atomically(self.path, content.getvalue())
        except OSError as error:
            log.warning(f"Cannot save progress in {self.path} ({error.strerror}). Carrying on, and trying again.")
        self.saved_at = time.monotonic()
        self.has_saved = True
