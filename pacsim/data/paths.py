"""From folders and globs to files."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath

from pacsim.data.formats import workbooks
from pacsim.data.formats.endings import READERS
from pacsim.messages import InputError
from pacsim.options.data import DataOptions

MAX_FILES = 100_000

_ENDINGS = {*READERS, *workbooks.ENDINGS, ".csv", ".tsv", ".txt"}
_NO_RESULTS = re.compile(r"(?i)(readme|licen[cs]e)\b.*|(logs|listing|eval-set)\.json|.*\.csv\.json")
# Where a folder holds a file like the first, those like the second are the same tool's other output.
_COMPANIONS = {
    r"samples_.*\.jsonl": r"(?!samples_).*\.json",
    r"per_instance_stats\.json": r"(?!per_instance_stats\.json).*",
    r".*eval_results\.json": r".*\.jsonl",
    r"resolved_by_repo\.json": r"(?!results\.json).*",
}


def data_files(options: DataOptions, may_be_none: bool = False) -> list[Path]:
    """Each file once. Files of labels, levels and ids may lie in the same folder as the results."""
    beside = {path.resolve() for path in options.side_files}
    files: dict[Path, Path] = {}
    for given in options.data:
        is_itself = os.path.lexists(given) or not re.search(r"[*?[]", str(given))
        found = [file for path in ([given] if is_itself else _glob(given)) for file in _files_in(path)]
        found = [file for file in found if file == given or file.resolve() not in beside]
        if not found and not may_be_none:
            raise InputError(f"{given} {'holds' if is_itself else 'matches'} no result files. Check the path.")
        for file in found:
            files.setdefault(file.resolve(), file)
    check_count(len(files))
    return list(files.values())


def check_count(n_files: int) -> None:
    if n_files > MAX_FILES:
        raise InputError(f"there are {n_files:,} data files, and the limit is {MAX_FILES:,}. Name fewer.")


def input_files(options: DataOptions) -> list[Path]:
    """All that an output must not replace."""
    return [*data_files(options, may_be_none=True), *options.side_files]


def _glob(pattern: Path) -> list[Path]:
    folder = next((parent for parent in pattern.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    try:
        return sorted(folder.glob(str(pattern.relative_to(folder))))
    except (ValueError, OSError) as error:
        raise InputError(f"cannot use the pattern {pattern}: {error}.") from None


def _files_in(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112  (which, unlike Path's, never raises)
        return [path]
    files = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files += [Path(folder, name).relative_to(path) for name in sorted(names)]
    # Beside other results, a zip is likeliest to be a copy of them.
    zips = [file for file in files if file.suffix.lower() == ".zip" and not file.name.startswith(".")]
    return [path / file for file in results_among(files) or zips]


def results_among[AnyPath: PurePath](files: Sequence[AnyPath]) -> list[AnyPath]:
    """Of all that lies in a folder or a zip, and below."""
    folders = defaultdict(list)
    for file in files:
        is_hidden = any(part[0] == "." or part == "__MACOSX" for part in file.parts) or file.name.startswith("~")
        if file.suffix.lower() in _ENDINGS and not is_hidden:
            folders[file.parent].append(file)
    found = []
    for in_folder in folders.values():
        for marker, companion in _COMPANIONS.items():
            if any(re.fullmatch(marker, file.name) for file in in_folder):
                in_folder = [file for file in in_folder if not re.fullmatch(companion, file.name)]
        found += [file for file in in_folder if not _NO_RESULTS.fullmatch(file.name)]
    # HELM keeps the summaries of a whole suite above its runs.
    return [file for file in found if file.name == "per_instance_stats.json"] or found


def short_names(paths: list[Path]) -> tuple[str, ...]:
    """Without the folders that all share, so that a report reads the same wherever the files lie."""
    parts = [path.absolute().parts for path in paths]
    n_shared = 0
    while all(len(names) > n_shared + 1 and names[n_shared] == parts[0][n_shared] for names in parts):
        n_shared += 1
    return tuple("/".join(names[n_shared:]) for names in parts)
