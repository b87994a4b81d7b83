"""Reading results back, also after a spreadsheet has saved them again."""

import io
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from pacsim.data.formats.text import decode
from pacsim.messages import InputError
from pacsim.output.schema import (
    BOOTSTRAP_COLUMNS,
    RUN_COLUMNS,
    SIZE_COLUMNS,
    TEXT_COLUMNS,
    checked,
    checked_witness,
    damaged,
    is_of_certificates,
    is_sample_size,
    is_witness,
)

type Result = pd.DataFrame | str | PathLike[str]
type Results = Result | Sequence[Result]

_HEADER = re.compile(r'^.*?\b(?:quantity|problem)"? *([,;\t|]).*\bnoise_pos\b', re.IGNORECASE | re.MULTILINE)
_NUMBER_COLUMNS = {*RUN_COLUMNS, *SIZE_COLUMNS, *BOOTSTRAP_COLUMNS, "weight"} - TEXT_COLUMNS
_FORMULA_ERRORS = ("#NAME?", "=-inf")  # what a spreadsheet makes of -inf, which is the only cell to start so
_ROUNDED = 0.01  # of a logarithm: a spreadsheet saves the digits that it shows
_LEAST_LOG10 = -300


def gathered(source: Results) -> pd.DataFrame:
    """Tables and files as one table."""
    sources = source if isinstance(source, list | tuple) and source else [source]
    frames = [read_results(Path(s)) if isinstance(s, str | PathLike) else _checked(s, "the table") for s in sources]
    if len(frames) > 1 and any(map(is_witness, frames)):
        raise InputError("a witness is drawn on its own. Give just that file.")
    if len({(is_sample_size(frame), is_of_certificates(frame)) for frame in frames}) > 1:
        raise InputError("tables from run, sample-size and certify cannot go together. Take them apart.")
    return pd.concat(frames, ignore_index=True).drop_duplicates()


def read_results(path: Path) -> pd.DataFrame:
    try:
        text = decode(str(path), path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    header = _HEADER.search(text, endpos=2**16)
    start, separator = (header.start(), header[1]) if header else (0, ",")
    names, _, body = text[start:].partition("\n")
    try:
        stream = io.StringIO(f"{names.lower()}\n{body}")
        options = {"dtype": dict.fromkeys(TEXT_COLUMNS, str), "low_memory": False, "skipinitialspace": True}
        frame = pd.read_csv(stream, sep=separator, **options).dropna(how="all")
    except ValueError as error:
        raise InputError(f"{path} is not a CSV as pacsim writes it: {str(error).strip()}") from None
    for column in _NUMBER_COLUMNS.intersection(frame.select_dtypes(exclude="number")):
        frame[column] = frame[column].map(_number, na_action="ignore").astype(object)
    frame = _checked(frame, str(path))
    if not is_witness(frame):
        _check_agreement(frame, str(path))
    return frame


def _checked(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame) and is_witness(frame):
        return checked_witness(frame, name)
    return checked(frame, name)


def _number(cell: object) -> object:
    """A comma in a number can only be its decimal mark."""
    try:
        return -np.inf if cell in _FORMULA_ERRORS else float(str(cell).replace(",", "."))
    except ValueError:
        return cell


def _check_agreement(frame: pd.DataFrame, name: str) -> None:
    """A damaged cell may still be a number. Each value is there twice, which gives that away."""
    if (is_faulty := ~frame["confidence"].between(0, 1) & frame["confidence"].notna()).any():
        raise damaged(name, frame, "confidence", is_faulty, "is not between 0 and 1")
    if (is_faulty := frame["eps"] <= 0).any():
        raise damaged(name, frame, "eps", is_faulty, "is not above 0")
    for column in () if is_sample_size(frame) else ("value", "ci_low", "ci_high"):
        with np.errstate(divide="ignore", invalid="ignore"):
            plain, logs = (
                x.clip(_LEAST_LOG10, -_LEAST_LOG10) for x in (np.log10(frame[column]), frame[f"log10_{column}"])
            )
        if (is_faulty := (plain - logs).abs() > _ROUNDED).any():
            raise damaged(name, frame, column, is_faulty, f"does not agree with log10_{column}")
