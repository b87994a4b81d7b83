"""Starting and ending the process promptly."""

import gc
import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pacsim.status import INTERRUPTED

_GRACE_SECONDS = 1.2


def _end_after_interrupt(signals: socket.socket) -> None:
    """Compiled code does not see Ctrl-C. This gives the main thread time to save its progress, and no more."""
    while signals.recv(1) != bytes([signal.SIGINT]):
        pass
    time.sleep(_GRACE_SECONDS)
    os._exit(INTERRUPTED)


@contextmanager
def as_process() -> Iterator[None]:
    # Under PYTHONUNBUFFERED, a write that a full disk cuts short raises nothing. Through a buffer it does.
    sys.stdout = open(  # noqa: SIM115
        sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, errors="backslashreplace", closefd=False
    )
    warnings.filterwarnings("ignore", module="joblib")  # it warns of the chunks that an interruption cancels
    gc.set_threshold(200_000)  # imports make objects by the million, and no garbage
    signals, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.fileno())
    threading.Thread(target=_end_after_interrupt, args=[signals], daemon=True).start()
    try:
        yield
    except (SystemExit, KeyboardInterrupt) as stop:
        if getattr(stop, "code", INTERRUPTED) != INTERRUPTED:
            raise
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # without waiting for the threads that are still in a kernel
    finally:
        with suppress(OSError):  # what could not be written has been reported
            sys.stdout.close()
        gc.freeze()  # spares the collector's last pass over them
