"""A user's file as numbered rows of cells, before any of them is given a meaning."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from ..errors import InputError, unknown

Rows = dict[int, Sequence[str]]

_WORKBOOKS = {".xlsx", ".xlsm"}
LABELLED = {".sav", ".zsav", ".dta"}
_OTHER_SPREADSHEETS = {".xls", ".xlsb", ".ods", ".numbers"}
# The comma comes last because it is also a decimal mark: in a tie, it is the one that loses.
_SEPARATORS = "\t;|,"
_SAMPLE = 200
# Without its space, the mark may be the start of a name, such as a hashtag.
_COMMENT = re.compile(r"[#%]+ |[#%]+$|```\w*$|sep=.?$")


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """Return the text of a user's file, with line ends of one kind."""
    try:
        return path.read_text(encoding=encoding)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except LookupError as error:
        raise InputError(f"encoding is {encoding!r}; give one such as 'cp1252'.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {encoding.removesuffix('-sig').upper()} text. Save it as UTF-8;"
            " a table can name its encoding instead, such as encoding='cp1252' or 'utf-16'."
        ) from error


def read_rows(path: Path, sheet: str | None, separator: str | None, encoding: str) -> Rows:
    """Return a file's rows by the number that an editor or a spreadsheet shows for them."""
    suffix = path.suffix.lower()
    if suffix in _OTHER_SPREADSHEETS:
        raise InputError(f"{path.name}: {suffix} files cannot be read; save it as .xlsx or .csv.")
    if suffix in _WORKBOOKS:
        return _sheet_rows(path, sheet)
    if suffix in LABELLED:
        return read_labelled(path)[0]
    if sheet is not None:
        raise InputError(f"{path.name} is a text file, with no sheet {sheet!r}; leave sheet out.")
    if separator is not None and len(separator) != 1:
        raise InputError(f"separator is {separator!r}; it must be one character, such as ';'.")
    text = read_text(path, encoding)
    rows: Rows = {}
    try:
        rows.update(_split(text, separator or _separator(text), strict=True))
    except csv.Error as error:
        raise InputError(
            f"{path.name}, after row {max(rows, default=0)}: a quotation mark is out of place"
            f" ({error}). Quote whole cells, and double any quotation mark inside one."
        ) from error
    return rows


def read_labelled(
    path: Path, *, labels: bool = True, keep_missing: bool = False
) -> tuple[Rows, dict[str, str]]:
    """Return an SPSS or Stata file's cases from 1, under its names in row 0, and its questions.

    Parameters
    ----------
    labels
        Whether a value's label stands in for its code.
    keep_missing
        Whether values that the file declares missing are kept, and not made blank.
    """
    import pyreadstat

    read: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        cases, about = read(str(path), user_missing=keep_missing)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as SPSS or Stata data: {error}") from error

    def cells(name: str) -> list[str]:
        words = about.variable_value_labels.get(name, {}) if labels else {}
        values = cases[name].tolist()
        return [name, *("" if pd.isna(v) else str(words.get(v) or v) for v in values)]

    rows: Rows = dict(enumerate(zip(*map(cells, cases.columns), strict=True)))
    return rows, {name: text for name, text in about.column_names_to_labels.items() if text}


def _split(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, Sequence[str]]]:
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    for cells in reader:
        if cells and not _COMMENT.match(separator.join(cells)):
            # The garbage collector would visit a million lists again and again, but not tuples.
            yield number, tuple(cells)
        number = reader.line_num + 1


def _separator(text: str) -> str:
    """Return the mark that cuts the most rows into the same number of cells."""

    def agreement(separator: str) -> float:
        widths: list[int] = []
        with suppress(csv.Error):
            rows = islice(_split(text, separator, strict=False), _SAMPLE)
            widths.extend(len(cells) for _, cells in rows if any(cells))
        cut = Counter(width for width in widths if width > 1)
        return max(cut.values(), default=0) / max(len(widths), 1)

    best = max(_SEPARATORS, key=agreement)
    # Names and titles hold spaces too, so those separate only where no other mark does.
    return " " if agreement(best) < 1 / 3 < agreement(" ") else best


def _sheet_rows(path: Path, sheet: str | None) -> Rows:
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except (OSError, BadZipFile, KeyError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is empty, damaged or not a workbook"
        raise InputError(f"{path} cannot be read: {cause}.") from error
    if sheet is None:
        filled = [name for name, cells in sheets.items() if not cells.empty]
        tables = [name for name in filled if min(sheets[name].shape) > 1] or filled
        if len(tables) > 1:
            raise InputError(
                f"{path.name} has several sheets ({', '.join(tables)});"
                f" say which to read, such as sheet={tables[0]!r}."
            )
        sheet = next(iter(tables or sheets))
    if sheet not in sheets:
        raise InputError(f"{path.name}: {unknown('sheet', sheet, sheets)}")
    rows = sheets[sheet].fillna("#error").itertuples(index=False)
    return {number: [str(cell) for cell in cells] for number, cells in enumerate(rows, 1)}
