"""Results go to standard output; notes and errors go to standard error."""

import logging
import sys

from pacsim.messages import log
from pacsim.output.text import printable


def say(text: str) -> None:
    print(printable(text))


def tell(text: str) -> None:
    sys.stderr.write(f"{printable(text)}\n")  # in one piece, since progress comes from another thread


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self.said:
            self.said.add(note)
            tell(note)


def show_notes() -> None:
    log.handlers, log.propagate = [_Notes()], False
    log.setLevel(logging.INFO)
