"""A log is of one task. Options can name that as if it were a column, `task`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pacsim.data.column import Column, Vocabulary
from pacsim.data.entries import Entries
from pacsim.data.origin import TASK, Origin
from pacsim.data.table import Table
from pacsim.data.tools.log import settings_in
from pacsim.messages import InputError, listing
from pacsim.options.data import DataOptions, RowTest


class OtherTask(InputError):
    """--rows leaves out the whole of a log."""

    def __init__(self, tasks: Sequence[str]) -> None:
        super().__init__(f"--rows leaves none of the logs, whose tasks are {listing(dict.fromkeys(tasks), 30)}.")
        self.tasks = tasks


def means_own_task(table: Table, reference: str) -> bool:
    """A real column of that name comes first."""
    return _is_task(reference) and bool(table.origin and table.origin.task) and not table.named(reference)


def tests_of_columns(table: Table, tests: Sequence[RowTest]) -> list[RowTest]:
    """Those that are left, once the log has passed the tests of its task."""
    own = [test for test in tests if means_own_task(table, test.column)]
    if own and table.origin:
        wanted = [_is_named(table.origin, test.value) for test in own if test.is_equal]
        unwanted = [_is_named(table.origin, test.value) for test in own if not test.is_equal]
        if any(unwanted) or (wanted and not any(wanted)):
            raise OtherTask([table.origin.task])
    return [test for test in tests if test not in own]


def with_task_roles(files: list[Entries], options: DataOptions) -> list[Entries]:
    """A log's task is its examples' task, unless --task names a column. It also takes any role that names it."""
    if not all(file.origin.task for file in files):
        return files
    roles = [role for role, reference in ({TASK: TASK} | options.roles).items() if _is_task(reference)]
    return [replace(file, roles=dict.fromkeys(roles, _task_column(file)) | file.roles) for file in files]


def _task_column(file: Entries) -> Column:
    names = Vocabulary(np.array([file.origin.task], object))
    return Column(TASK, 0, names, np.zeros(len(file.lines), np.uint8), is_literal=True)


def _is_task(reference: str) -> bool:
    return reference.strip().casefold() == TASK


def _is_named(origin: Origin, value: str) -> bool:
    """As `name`, as `name:argument=value`, or as one of `a|b`."""
    task = origin.task.casefold()
    for text in (value, *value.split("|")):
        name, _, arguments = text.strip().partition(":")
        settings = settings_in(arguments).items()
        if text.strip().casefold() == task or (
            name.casefold() == task and settings and settings <= origin.arguments.items()
        ):
            return True
    return False
