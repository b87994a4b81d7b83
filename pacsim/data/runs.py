"""Sorting out several logs: which are replaced by a retry, and which hold the same examples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pacsim.arrays import Ints
from pacsim.data import words
from pacsim.data.entries import Entries
from pacsim.data.origin import EmptyLog, Origin
from pacsim.messages import InputError, counted


def without_retried(files: list[Entries], empty: Sequence[EmptyLog]) -> tuple[list[Entries], list[str]]:
    """And notes. An unfinished log gives way to a finished one of the same run, or else to a longer one."""

    def run_of(origin: Origin) -> tuple[str, str, str]:
        return origin.run, origin.model, origin.task

    best: dict[tuple[str, str, str], Entries] = {}
    for file in sorted(files, key=lambda file: (file.origin.is_finished, len(file.lines))):
        if file.origin.run:
            best[run_of(file.origin)] = file
    for log in empty:
        if log.origin.is_finished or run_of(log.origin) not in best:
            raise log
    kept = [file for file in files if file.origin.is_finished or best.get(run_of(file.origin), file) is file]
    n_replaced = len(files) - len(kept) + len(empty)
    return kept, [f"{counted(n_replaced, 'unfinished log')} replaced by a retry"] if n_replaced else []


class _Task:
    """The logs that name one task and give it the same arguments."""

    def __init__(self, files: list[Entries]) -> None:
        self.files, self.origin = files, files[0].origin
        self.witnesses: dict[str, tuple[Ints, Ints]] = {}  # by name: examples, and the fingerprint of each

    def gather(self, id_texts: list[str]) -> None:
        for name in dict.fromkeys(name for file in self.files for name in file.witnesses):
            files = [file for file in self.files if name in file.witnesses]
            first = files[0].witnesses[name]
            if all(np.array_equal(file.witnesses[name], first) for file in files):  # as is usual, and quick to see
                files = files[:1]
            examples, prints = (np.concatenate([file.witnesses[name][i] for file in files]) for i in (0, 1))
            codes, distinct = pd.factorize(examples)
            last = np.empty(len(distinct), np.int64)
            last[codes] = np.arange(len(codes))
            if len(rows := np.flatnonzero(prints != prints[last][codes])):
                ends = np.cumsum([len(file.witnesses[name][0]) for file in files])
                one, other = (files[i] for i in np.searchsorted(ends, [rows[0], last[codes[rows[0]]]], "right"))
                example = id_texts[examples[rows[0]]]
                n_differing = len(np.unique(codes[rows]))
                raise InputError(
                    f"example {example!r} has one {name} in {one.name} and another in {other.name}. In all, "
                    f"{n_differing:,} of {len(distinct):,} differ. They may be logs of different tasks, or shuffled "
                    f"differently. Only if the ids do name the same examples, pass --id {self.origin.id}."
                )
            self.witnesses[name] = distinct, prints[last]

    def agrees(self, other: _Task, witness: str) -> bool | None:
        """On the ids that both have. None if either lacks the witness."""
        if witness not in self.witnesses or witness not in other.witnesses:
            return None
        (ids, prints) = self.witnesses[witness]
        (other_ids, other_prints) = other.witnesses[witness]
        shared, mine, theirs = np.intersect1d(ids, other_ids, assume_unique=True, return_indices=True)
        return bool(len(shared)) and bool((prints[mine] == other_prints[theirs]).all())

    def has_examples_of(self, other: _Task, has_one_model: bool) -> bool:
        """For two that differ only in their arguments."""
        if self.agrees(other, self.origin.target) is False:
            return False
        differing = dict(set(self.origin.arguments.items()) ^ set(other.origin.arguments.items()))
        if all(set(words.parts(name)) & words.WAYS_OF_ASKING for name in differing):
            return True
        are_same = self.agrees(other, self.origin.document)
        return has_one_model if are_same is None else are_same

    def is_copy_of(self, other: _Task) -> bool:
        """For two of different names."""
        name = self.origin.document
        if not self.agrees(other, name) or self.agrees(other, self.origin.target) is False:
            return False
        return set(self.witnesses[name][0]) == set(other.witnesses[name][0])


def with_tasks(files: list[Entries], id_texts: list[str]) -> list[Entries]:
    """Logs of the same examples get one task, and what differs between them becomes a setting."""
    groups = defaultdict(list)
    for file in files:
        groups[file.origin.task, frozenset(file.origin.arguments.items())].append(file)
    tasks = [_Task(group) for group in groups.values()]
    for task in tasks:
        task.gather(id_texts)
    names = _task_names(tasks)
    name_of = {file: names[task] for task in tasks for file in task.files}
    renamed = []
    for file in files:
        settings = {"task": file.origin.task, **file.origin.arguments}
        settings |= {key: value for key, value in file.origin.settings.items() if key not in settings}
        renamed.append(replace(file, origin=file.origin._replace(task=name_of[file], settings=settings)))
    return renamed


def _task_names(tasks: list[_Task]) -> dict[_Task, str]:
    is_pooled_by_tool = any(tally.figure.tasks for task in tasks for file in task.files for tally in file.tallies)
    if not is_pooled_by_tool and all(task.is_copy_of(tasks[0]) for task in tasks[1:]):
        return dict.fromkeys(tasks, "+".join(dict.fromkeys(task.origin.task for task in tasks)))
    has_one_model = len({task_file.origin.model for task in tasks for task_file in task.files}) == 1
    leaders: dict[str, list[_Task]] = defaultdict(list)  # by name: the first with each set of examples
    leader_of = {}
    for task in tasks:
        of_task = leaders[task.origin.task]
        leader_of[task] = next((leader for leader in of_task if task.has_examples_of(leader, has_one_model)), task)
        if leader_of[task] is task:
            of_task.append(task)
    names = {}
    for name, of_task in leaders.items():
        shared = set.intersection(*(set(leader.origin.arguments.items()) for leader in of_task))
        for leader in of_task:
            telling = [f"{key}={value}" for key, value in leader.origin.arguments.items() if (key, value) not in shared]
            names[leader] = f"{name}:{','.join(telling)}" if telling else name
    return {task: names[leader_of[task]] for task in tasks}
