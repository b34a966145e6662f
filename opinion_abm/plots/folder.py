"""A report's folder: writing files into it, and clearing away those of the report before."""

import csv
import gzip
import hashlib
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ..studies.store import replacing

MANIFEST = ".report-files.json"

# Spreadsheets are slow beyond this many rows, and a full-size QOL table would take 80 MB.
MOST_PLAIN_ROWS = 100_000
# Where a formula could start: a spreadsheet may also split a line at a semicolon or a tab.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\n\r]))(?=\s*[=+@-])")


@dataclass
class Folder:
    """Writes files under `root`, each whole or not at all, and remembers them."""

    root: Path
    written: dict[str, str] = field(default_factory=dict)

    def write(self, name: str, data: bytes) -> Path:
        """Write the file at this relative path, and return its full one."""
        with replacing(self.root / name) as draft:
            draft.write_bytes(data)
        self.written[name] = _digest(data)
        return self.root / name

    def write_csv(self, stem: str, frame: pd.DataFrame) -> str:
        """Write a table with its index, compressed if it is long, and return the file's name."""
        if len(frame) <= MOST_PLAIN_ROWS:
            name, data = f"{stem}.csv", b"".join(csv_chunks(frame))
        else:
            name, buffer = f"{stem}.csv.gz", io.BytesIO()
            with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=3, mtime=0) as file:
                file.writelines(csv_chunks(frame))
            data = buffer.getvalue()
        self.write(name, data)
        return name


@contextmanager
def refreshed(root: Path) -> Iterator[Folder]:
    """Yield the folder to write a report into, then remove what only earlier reports wrote.

    A file is removed only if it is byte for byte what was written, so one that the user has
    edited stays.
    """
    folder, earlier = Folder(root), _read_manifest(root / MANIFEST)
    try:
        yield folder
        for path in (*root.glob("*"), *root.glob("figures/*")):
            name = path.relative_to(root).as_posix()
            stale = name in earlier and name not in folder.written and path.is_file()
            if stale and _digest(path.read_bytes()) == earlier[name]:
                path.unlink()
        earlier = {}
    finally:
        # After an interruption the folder holds files of both reports, and the next must know.
        if folder.written:
            folder.write(MANIFEST, json.dumps(earlier | folder.written, indent=1).encode())


def not_from_a_report(root: Path, stems: Iterable[str]) -> list[Path]:
    """Return the page, and the tables and figures with these stems, unless a report wrote them."""
    patterns, written = ["report.html"], _read_manifest(root / MANIFEST)
    for stem in stems:
        patterns += [f"{stem}.csv", f"{stem}.csv.gz"]
        patterns += [f"figures/{stem}{n}.{as_}" for n in ("", "-[0-9]*") for as_ in ("png", "pdf")]
    return [
        path
        for pattern in patterns
        for path in root.glob(pattern)
        if not path.is_file()
        or written.get(path.relative_to(root).as_posix()) != _digest(path.read_bytes())
    ]


def _read_manifest(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def csv_chunks(frame: pd.DataFrame, rows: int = 20_000) -> Iterator[bytes]:
    """Yield CSV text. Formatting each distinct value once is several times quicker than to_csv."""
    for start in range(0, len(frame), rows):
        part = frame.iloc[start : start + rows].reset_index(allow_duplicates=True)
        text = io.StringIO()
        writer = csv.writer(text)
        if not start:
            writer.writerow(map(_entry, part.columns))
        columns = (pd.factorize(values, use_na_sentinel=False) for _, values in part.items())
        entries = [
            np.array([_entry(value) for value in distinct], dtype=object)[codes]
            for codes, distinct in columns
        ]
        writer.writerows(zip(*entries, strict=True))
        yield text.getvalue().encode()


def _entry(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.10g}"
    # A spreadsheet would run such text as a formula.
    return _FORMULA.sub("'", value) if isinstance(value, str) else str(value)
