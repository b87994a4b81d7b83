"""A plug-in, so that a run need not be long to be caught after it has saved its progress."""

from pacsim.engine import ledger

ledger._SAVE_EVERY_SECONDS = 0.1
