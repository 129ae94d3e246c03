"""CSV as spreadsheets write and read it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from django.core.exceptions import ValidationError
from more_itertools import chunked

from gallery import limits
from gallery.text import decoded, words

SEPARATORS = ",;\t|"
# What spreadsheets save as. With every code page on offer, a short file is often misread.
ENCODINGS = ["cp1252", "utf-8", "utf-8-sig", "utf-16", "cp1251", "cp932", "gb18030"]
HEADER_WITHIN = 50
# A spreadsheet would run this cell as a formula. Apostrophes count so that escaping can be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r]")  # noqa: RUF001


def write(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """With the mark by which Excel knows UTF-8."""
    yield "\N{BYTE ORDER MARK}".encode()
    for chunk in chunked(rows, 1000):
        text = io.StringIO()
        csv.writer(text).writerows(map(_escaped, row) for row in chunk)
        yield text.getvalue().encode()


def read(
    data: bytes, columns: Mapping[str, str], required: list[set[str]]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The filled rows below the header, each with its line number.

    `columns` maps each accepted heading to a field. The header is the first row that has one
    field from every set in `required`.
    """
    text = decoded(data, ENCODINGS)
    for separator in SEPARATORS:
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        try:
            for header in islice(reader, HEADER_WITHIN):
                fields = [columns.get(" ".join(words(cell)), "") for cell in header]
                if all(choices.intersection(fields) for choices in required):
                    for row in reader:
                        if reader.line_num > limits.CSV_ROWS:
                            raise ValidationError(
                                {"file": f"The file has over {limits.CSV_ROWS:,} rows."}
                            )
                        if row != header and any(cell.strip() for cell in row):
                            yield reader.line_num, _cells(fields, row, reader.line_num)
                    return
        except csv.Error as error:
            raise ValidationError(
                {"file": f"Line {reader.line_num} is not CSV: {error}."}
            ) from error
    wanted = " and ".join(
        " or ".join(f"“{field}”" for field in sorted(choices)) for choices in required
    )
    raise ValidationError(
        {"file": f"No header row was found. The file must be CSV with the columns {wanted}."}
    )


def _cells(fields: list[str], row: list[str], line: int) -> dict[str, str]:
    if any(cell.strip() for cell in row[len(fields) :]):
        raise ValidationError(
            {"file": f"Line {line} has more cells than the header. Is a quote missing?"}
        )
    cells: dict[str, str] = {}
    for field, cell in zip(fields, map(_unescaped, row), strict=False):
        if field and cell and cells.setdefault(field, cell) != cell:
            raise ValidationError(
                {"file": f"Line {line}: two columns give the {field}, and they differ."}
            )
    return cells


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unescaped(cell: str) -> str:
    cell = cell.strip().replace("\0", "")
    return (cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell).strip()
