"""Reading an experiment file into steps."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from pacsim.messages import InputError, unknown
from pacsim.options import TABLE_COMMANDS, with_output
from pacsim.options.data import DataOptions
from pacsim.options.option import declared, several
from pacsim.problems.weighing import in_folder

FORMAT = 1
MAX_BYTES = 2**20

# The commands in the order in which they run, and their keys besides their options.
_OWN_KEYS = {
    "run": ("problem", "sweep"),
    "sample_size": ("problem", "sweep"),
    "certify": ("problem", "sweep"),
    "choose": ("problem",),
    "compare": ("problem",),
    "race": ("problem",),
    "plot": ("input",),
    "show": ("problem",),
}
KEYS = {command: (*keys, *declared(*with_output(command))) for command, keys in _OWN_KEYS.items()}


class Step(NamedTuple):
    command: str
    place: str  # for messages
    outputs: list[Path]
    options: dict[str, Any]

    @property
    def files(self) -> list[Path]:
        """All that it writes."""
        return [*self.outputs, self.options["witness"]] if "witness" in self.options else self.outputs

    @property
    def makes_table(self) -> bool:
        return self.command in TABLE_COMMANDS


def _underscored(table: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _paths(folder: Path, value: Any, what: str) -> list[Path]:
    names = value if isinstance(value, list) else [value]
    if not names or not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise InputError(f"{what} must be a file's name, or a list of them.")
    return [folder / name for name in names]


def read_steps(path: Path) -> list[Step]:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise InputError(f"{path} is not an experiment file: that is TOML, of at most {MAX_BYTES:,} bytes.")
        top = _underscored(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    if top.pop("format", FORMAT) != FORMAT:
        raise InputError(f"{path} is not of format {FORMAT}, the one that this pacsim reads. Upgrade pacsim.")
    sections = {command: top.pop(command) for command in KEYS if command in top}
    shared = dict.fromkeys(key for command in sections or KEYS for key in KEYS[command])
    for key in top.keys() - shared:
        raise unknown(f"key at the top of {path.name},", key, [*KEYS, *shared])
    steps: list[Step] = []
    for command, tables in sections.items():
        for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
            place = f"{path.name}, [[{command.replace('_', '-')}]] number {number}"
            if not isinstance(table, dict):
                raise InputError(f"{place} must be a table of options.")
            options = {key: value for key, value in top.items() if key in KEYS[command]} | _underscored(table)
            for key in options.keys() - {"output", *KEYS[command]}:
                raise unknown(f"key in {place}:", key, ["output", *KEYS[command]])
            if "dist" in options:
                dists = [in_folder(dist, path.parent) for dist in several(options["dist"], "dist")]
                options["dist"] = dists if isinstance(options["dist"], list) else dists[0]
            if "witness" in options:
                options["witness"] = _paths(path.parent, str(options["witness"]), f"{place}: witness")[0]
            for key in options.keys() & DataOptions.file_keys():
                paths = _paths(path.parent, options[key], f"{place}: {key}")
                options[key] = paths[0] if len(paths) == 1 else paths
            if command == "plot":  # by default, the tables that this file makes
                written = [output for step in steps if step.makes_table for output in step.outputs]
                made = [output for output in written if output.suffix.lower() == ".csv"]
                given = options.get("input")
                options["input"] = made if given is None and made else _paths(path.parent, given, f"{place}: input")
            steps.append(
                Step(command, place, _paths(path.parent, options.pop("output", None), f"{place}: output"), options)
            )
    if not steps:
        kinds = ", ".join(f"[[{command.replace('_', '-')}]]" for command in KEYS)
        raise InputError(f"{path} asks for nothing. Add a table, one of: {kinds}.")
    return steps
