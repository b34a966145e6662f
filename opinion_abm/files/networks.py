"""Edge lists, read without guessing their direction, their weights or their repeats."""

import math
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..errors import InputError, unknown
from ..networks.ties import Ties
from .tables import Table, as_label, as_number, read_table

_DIRECTIONS = ("influences", "listens", "mutual")
USUAL_ENDS = [("source", "target"), ("from", "to"), ("ego", "alter"), ("sender", "receiver")]
_SIGNS = {"+": 1.0, "positive": 1.0, "-": -1.0, "−": -1.0, "negative": -1.0}


def read_network(
    path: str | Path,
    *,
    direction: Literal["influences", "listens", "mutual"],
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = "weight",
    sign: str | int | None = "sign",
    repeated: Literal["add", "once"] | None = None,
    header: bool | None = None,
    nodes: Iterable[Hashable] | None = None,
    exact_ids: bool = False,
    negative_ties: bool = True,
    sheet: str | None = None,
    separator: str | None = None,
    encoding: str = "utf-8-sig",
) -> Ties:
    """Read an edge list from a text file or an Excel workbook.

    Parameters
    ----------
    path
        The file, with one tie in each row.
    direction
        Whether a row's source ``"influences"`` its target, ``"listens"`` to it, or the tie is
        ``"mutual"``.
    source, target
        The columns of a tie's two ends, by name or by number from 1. By default those called
        source and target, from and to, ego and alter, or sender and receiver; else the first two.
    weight, sign
        The columns of weights and of signs. Those called weight and sign are used if they are
        there, and None ignores them. Another column that may hold either is refused until named.
    repeated
        Whether ties that are listed again ``"add"`` up or count ``"once"``. By default they are
        refused.
    header
        Whether the file names its columns. Needed only where its content does not show that.
    nodes
        All the nodes, in order. Those with no tie are isolates; a tie to any other is refused.
    exact_ids
        Accept ids that differ only in letter case or a final full stop as different nodes.
    negative_ties
        False refuses a negative tie, naming its row.
    sheet
        Which sheet of a workbook to read, where several hold a table.
    separator
        The character between cells. By default it is found from the file.
    encoding
        The text's encoding. By default UTF-8, with or without a byte-order mark.

    Returns
    -------
    Ties
        A network for `OpinionModel` and `Study`. Ids that are whole numbers become ints.
    """
    if direction not in _DIRECTIONS:
        raise unknown("direction", direction, _DIRECTIONS)
    if (source is None) != (target is None):
        raise InputError("Give both source and target, or neither.")
    table = read_table(path, sheet=sheet, separator=separator, encoding=encoding)
    pairs = USUAL_ENDS if source is None or target is None else [(source, target)]
    table = without_header(table, pairs, header)
    ends = end_columns(table, pairs, required=source is not None)
    labels, positions = _positions(table, ends, nodes, exact_ids)
    ties = pd.DataFrame(positions, table.cells.index, ["first", "second"])
    ties["weight"] = _weights(table, ends, weight, sign, negative_ties)
    ties = ties[ties["weight"] != 0].copy()
    if direction == "mutual":
        ties[["first", "second"]] = np.sort(ties[["first", "second"]], axis=1)
    if repeated in (None, "once"):
        _check_repeats(table, ends, ties, direction == "mutual", once=repeated == "once")

    first, second, weights = (values.to_numpy() for _, values in ties.items())
    speakers, listeners = (second, first) if direction == "listens" else (first, second)
    if direction == "mutual":
        back = first != second
        speakers, listeners = np.append(first, second[back]), np.append(second, first[back])
        weights = np.append(weights, weights[back])
    return Ties.from_edges(labels, speakers, listeners, weights, repeated=repeated)


def without_header(table: Table, pairs: list[Any], header: bool | None) -> Table:
    if header is False:
        return table
    named = table.row_naming(*(pair for pair in pairs if isinstance(pair[0], str)))
    if named is not None:
        return table.below(named)
    row = table.first_full_row()
    if header or (isinstance(pairs[0][0], str) and pairs is not USUAL_ENDS):
        return table.below(row)
    top, rest = table.cells.loc[row], Table(table.name, table.cells.loc[row + 1 :])
    recurs = rest.cells.iloc[:, :2].isin(top.iloc[:2].tolist()).to_numpy().any()
    if recurs or any(math.isfinite(as_number(cell)) for cell in top):
        return table
    if any(rest.is_numeric(column) for column in rest.cells):
        return table.below(row)
    raise table.error(
        row,
        f"{', '.join(top)} could be the columns' names or a tie. Name the columns source and"
        " target, or set header to true or false.",
    )


def end_columns(table: Table, pairs: list[Any], required: bool) -> list[Any]:
    for pair in pairs:
        if required or all(table.find(name) is not None for name in pair):
            return [table.column(name) for name in pair]
    columns = list(table.cells.columns)
    # A lone "target" beside "weight" is a list that lost a column, not one with unusual names.
    odd = [name for name in ("weight", "sign", *USUAL_ENDS[0]) if table.find(name) in columns[:2]]
    if len(columns) < 2 or odd:
        raise InputError(
            f"{table.name} needs a column for each end of a tie, but has"
            f" {', '.join(f'column {column!r}' for column in columns)}. Name the two source and"
            " target, or say which they are with source= and target=."
        )
    return columns[:2]


def _positions(
    table: Table, ends: list[Any], nodes: Iterable[Hashable] | None, exact_ids: bool
) -> tuple[list[Hashable], np.ndarray]:
    """Return the nodes' labels, and the positions among them of the ties' two ends."""
    named = np.column_stack([table.labels(column) for column in ends]).ravel().tolist()

    def row_of(label: Hashable) -> int:
        return int(table.cells.index[named.index(label) // 2])

    distinct = list(dict.fromkeys(named))
    labels = distinct if nodes is None else list(nodes)
    position: dict[Hashable, int] = {
        as_label(label) if isinstance(label, str) else label: at for at, label in enumerate(labels)
    }
    if len(position) < len(labels):
        raise InputError("nodes names a node twice; list each once.")
    strangers = [label for label in distinct if label not in position]
    if strangers:
        more = f" {len(strangers)} nodes are missing." if len(strangers) > 1 else ""
        raise table.error(
            row_of(strangers[0]),
            f"node {strangers[0]!r} is not among the agents, so it has no values. Add it there,"
            f" mend its spelling or delete its ties.{more}",
        )
    spelt: dict[str, Hashable] = {}
    for label in distinct if nodes is None and not exact_ids else ():
        rough = unicodedata.normalize("NFKC", str(label)).casefold().strip(".\0")
        if (twin := spelt.setdefault(rough, label)) != label:
            raise table.error(
                row_of(label),
                f"{label!r} is nearly {twin!r} of row {row_of(twin)}. Spell them alike, or set"
                " exact_ids to true if they are two nodes.",
            )
    return labels, np.array([position[label] for label in named]).reshape(-1, 2)


def _weights(
    table: Table, ends: list[Any], weight: str | int | None, sign: str | int | None, negative: bool
) -> np.ndarray:
    sizes, signs = (
        None if name is None else table.find(name) if name == usual else table.column(name)
        for name, usual in ((weight, "weight"), (sign, "sign"))
    )
    accounted_for = (*ends, sizes, signs, table.find("sign"))
    for other in table.cells.columns:
        if weight is None or other in accounted_for:
            continue
        table.column(other)  # Refuses two columns of one name.
        if sizes is None and (isinstance(other, int) or table.is_numeric(other)):
            role = "weight"
        elif sign == "sign" and signs is None and _is_signed(table, other):
            role = "sign"
        else:
            continue
        raise InputError(
            f"{table.name}: column {other!r} may hold the ties' {role}s. Say {role}={other!r} to"
            f" use it, or {role}=None (false in a scenario) to leave it out."
        )
    weights = np.ones(len(table.cells)) if sizes is None else table.numbers(sizes).to_numpy()
    if signs is not None and signs != sizes:
        directions = _signs(table, signs)
        table.require(
            signs, np.isin(directions, (-1, 0, 1)), "1, -1, 0, +, -, positive or negative"
        )
        table.require(signs, (weights >= 0) | (directions < 0), "negative, as the row's weight is")
        weights = np.abs(weights) * directions
    if not negative and (weights < 0).any():
        table.require(
            sizes if signs is None else signs,
            weights >= 0,
            "0 or more, since this agent type takes no negative ties",
        )
    return weights


def _signs(table: Table, column: Any) -> np.ndarray:
    cells = table.cells[column].tolist()
    value = {cell: _SIGNS.get(cell.casefold(), as_number(cell)) for cell in set(cells)}
    return np.array([value[cell] for cell in cells])


def _is_signed(table: Table, column: Any) -> bool:
    values = _signs(table, column)
    return bool((values < 0).any() and np.isfinite(values).mean() > 0.5)


def _check_repeats(
    table: Table, ends: list[Any], ties: pd.DataFrame, mutual: bool, once: bool
) -> None:
    """Refuse by row what `Ties` could refuse only by node."""
    if once:
        ties = ties.drop_duplicates()
    pairs = ties[["first", "second"]]
    again = pairs[pairs.duplicated()]
    if again.empty:
        return
    rows = pairs.index[(pairs == again.iloc[0]).all(axis=1)]
    one, other = table.cells.loc[rows[0], ends]
    tie = f"between {one} and {other}" if mutual else f"from {one} to {other}"
    problem = (
        "has two weights, so it cannot count once. Delete a row, or say repeated='add'."
        if once
        else "is repeated. Say whether repeats add up (repeated='add') or count once"
        " (repeated='once')."
    )
    raise InputError(f"{table.name}, rows {rows[0]} and {rows[1]}: the tie {tie} {problem}")
