"""Tables as FlowJo, Cytobank, Excel, R and pandas write them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellarena.data.names import key
from cellarena.data.packed import decoded, is_packed, unpacked
from cellarena.data.table import check_size, reading_as, usable_memory
from cellarena.data.workbook import sheet_as_text
from cellarena.errors import InputError
from cellarena.tables import EXACT_FLOATS

MOST_TEXT_BYTES = 2 * 2**30
MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "#N/A", "<NA>"]

_MOST_LINE_BYTES = 2**24
_HEAD_LINES, _HEAD_BYTES = 5000, 2**18
"""What the layout is judged from. FlowJo may put thousands of keywords above its table."""
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d+)?") for mark in ".,"}
_ONE_NUMBER = rb"-?\d++(?:[.,]\d++)?(?:[eE][-+]?\d++)?"
_ONLY_NUMBERS = re.compile(rb"[^\t;,|\r\n]*+(?:[\r\n]++%b( ++%b)*+ *+)++\s*" % (_ONE_NUMBER, _ONE_NUMBER))
"""Below a header with no delimiter but spaces, a comma within a number is its decimal mark."""
_FCS_KEYWORD = re.compile(r"\$(P\d+[A-Z]+|PAR|TOT)")


def read_words(path: Path, headings: Collection[str] = ()) -> list[list[str]]:
    """Every line from the header on, blank ones too, as text of one width. One of `headings` may head a lone column."""
    return list(read_word_array(path, headings).tolist())


def read_word_array(path: Path, headings: Collection[str] = ()) -> NDArray[np.object_]:
    """The same without a list for each line, which takes seconds for a million."""
    with reading_as("a table", path):
        content, delimiter, _ = _content(path)
        head = _head(path, content)
        delimiter = delimiter or _lone_column_delimiter(head, headings) or _delimiter(head, "\t;,")
        _check_fields(path, content, delimiter, 100)
        titles = _title_rows(list(islice(_rows(content, delimiter), _HEAD_LINES)))
        lengths = np.fromiter(map(len, _raw_rows(content, delimiter)), np.intp)[titles:]
        fields = chain.from_iterable(islice(_raw_rows(content, delimiter), titles, None))
        words = np.fromiter(map(str.strip, fields), object)
    filled = np.flatnonzero(words != "")
    rows = np.repeat(np.arange(len(lengths)), lengths)[filled]
    places = filled - (lengths.cumsum() - lengths)[rows]
    is_header = not headings or any(key(word) in headings for word in words[: lengths[0]])
    too_long = rows[places >= lengths[0]]
    if is_header and len(too_long) and (lengths[rows[rows > 0]] == lengths[0]).any():
        raise InputError(
            f"{path}: row {titles + too_long[0] + 1} has more fields than the header. Put double quotes around a name "
            f"that holds {delimiter!r}, or give the further column a heading."
        )
    if lengths[0] == places.max():  # R gives its row names no heading.
        places[rows == 0] += 1
    columns = np.cumsum(np.bincount(places) > 0) - 1
    check_size(str(path), len(lengths) * int(columns[-1] + 1), 8)
    table = np.full((len(lengths), columns[-1] + 1), "", object)
    table[rows, columns[places]] = words[filled]
    return table


def read_cells(path: Path, text: set[str]) -> tuple[pd.DataFrame, str]:
    """A table that holds numbers, and its decimal mark. Columns whose `key` is in `text` stay as they are written."""
    with reading_as("a table", path):
        content, delimiter, is_as_stored = _content(path)
        head = _head(path, content)
        if not delimiter and (numbers := _ONLY_NUMBERS.fullmatch(head)):
            delimiter = " " if numbers[1] else "\t"
        delimiter = delimiter or _delimiter(head, "\t;,| ")
        _check_fields(path, content, delimiter, 16)
        header, body, skipped = _header_and_body(path, list(_rows(head, delimiter)))
        last = next(_rows(content[content.rfind(b"\n") + 1 :], delimiter), None)
        if last and len(last) < min(map(len, [header, *body[:-1]])) and any(map(_NUMBER.fullmatch, last)):
            raise InputError(
                f"{path} is truncated: its last line breaks off after {len(last)} of {len(header)} columns."
            )
        as_text = {position: str for position, name in enumerate(header) if text and key(name) in text}
        decimal = _decimal_mark(path, body, as_text, delimiter)
        by_content = {
            # With a decimal comma, a point groups thousands, which pandas would let pass.
            "dtype": str if decimal == "," and re.search(rb"\d\.\d{3}", content) else as_text or None,
            # In pieces, a table of genes takes three times as long, but far less memory.
            "low_memory": len(header) < 1000 or len(content) > usable_memory() // 64,
            **_exact_parser(content, decimal),
        }
        # Given the file itself, pandas shares it out among the cores, and our copy can go.
        source = path.absolute() if is_as_stored else io.BytesIO(content)
        del content
        frame = pd.read_csv(
            source,
            compression=None,
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(len(header)),
            skiprows=skipped,
            decimal=decimal,
            skipinitialspace=True,
            na_values=MISSING,
            keep_default_na=False,
            **by_content,
        )
    frame.columns = header
    if frame.iloc[:, 0].isna().any():  # Spares a wide table the search for blank rows.
        frame = frame.dropna(how="all").reset_index(drop=True)
    padding = [not name and frame.iloc[:, position].isna().all() for position, name in enumerate(header)]
    return frame.loc[:, [not each for each in padding]] if any(padding) else frame, decimal


def _content(path: Path) -> tuple[bytes, str | None, bool]:
    """The table as UTF-8, its delimiter if that is known, and whether the file holds these very bytes."""
    content = unpacked(path, min(MOST_TEXT_BYTES, usable_memory() // 8))
    if path.name.lower().removesuffix(".gz").endswith((".xlsx", ".xlsm")):
        return *sheet_as_text(path, content), False
    is_ascii = content.isascii()
    if not is_ascii:
        content = decoded(content).encode()
    if b"\0" in content:
        raise InputError(f"{path} is no text file in UTF-8, UTF-16 or Windows-1252. Other formats go by their ending.")
    if not content or content.isspace():
        raise InputError(f"{path} is empty.")
    return content, None, is_ascii and not is_packed(path)


def _head(path: Path, content: bytes) -> bytes:
    """The first lines: at least twenty, however long."""
    stream, lines, size = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), list[str](), 0
    while len(lines) < _HEAD_LINES and size < (_HEAD_BYTES if len(lines) >= 20 else 2 * _MOST_LINE_BYTES):
        if not (line := stream.readline(_MOST_LINE_BYTES)):
            break
        if len(line) == _MOST_LINE_BYTES:
            raise InputError(f"{path} has a line past the limit of 16 MB: save it as h5ad.")
        lines.append(line)
        size += len(line)
    return "".join(lines).encode()


def _delimiter(head: bytes, allowed: str) -> str:
    # The last of the first lines are the least likely to be titles, and the start of a long line is enough.
    lines = [line[:1000] for line in head.decode().splitlines() if line.strip()][-20:]
    for each in allowed:
        run_of_numbers = re.compile(rf"([{each}]-?\d+(\.\d+)?){{5}}[{each}]")
        if all(run_of_numbers.search(line) and '"' not in line for line in lines):
            return each
    from clevercsv.consistency import ConsistencyDetector  # Slow to import.
    from clevercsv.dialect import SimpleDialect

    sample = "\n".join(lines)
    dialects = [SimpleDialect(each, '"', "") for each in allowed]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _lone_column_delimiter(head: bytes, headings: Collection[str]) -> str | None:
    """The names in a lone column may hold any delimiter, unless R has put its quoted row names in front."""
    first, *rest = head.decode().splitlines()
    second = next(filter(str.strip, rest), "")
    fields = re.split("[\t;,]", second)
    is_title = len(fields) > 1 and any(key(field) in headings for field in fields)
    if key(first) not in headings or re.search("[\t;,]", first) or is_title:
        return None
    row_name = re.match(r'"[^"]*"([ ,;])', second)
    return row_name[1] if row_name else "\t"


def _check_fields(path: Path, content: bytes, delimiter: str, bytes_each: int) -> None:
    if len(content) * bytes_each > usable_memory() / 2:  # Else they fit, however short they are.
        lines = max(content.count(b"\n"), content.count(b"\r"))
        check_size(str(path), content.count(delimiter.encode()) + lines, bytes_each)


def _rows(content: bytes, delimiter: str) -> Iterator[list[str]]:
    return ([field.strip() for field in row] for row in _raw_rows(content, delimiter))


def _raw_rows(content: bytes, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**30)
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _title_rows(rows: list[list[str]]) -> int:
    """How many rows stand above the header. A title fills a few fields on the left; a header reaches across."""
    filled = [row for row in rows if any(row)]
    if not filled:
        raise ValueError("it is empty")
    usual = Counter(len(row) for row in reversed(filled)).most_common(1)[0][0]
    width = max(_filled_width(row) for row in filled if len(row) == usual)
    reach = width if width < 3 else width // 2 + 1
    return next(
        number
        for number, row in enumerate(rows)
        if _filled_width(row) >= (width if row and row[0].startswith("#") else reach)
    )


def _keyword_rows(rows: list[list[str]]) -> int:
    """How many rows FlowJo's list of keywords takes. Its last ones may be a vendor's, without $."""
    last = max((number for number, row in enumerate(rows) if row and _FCS_KEYWORD.fullmatch(row[0])), default=None)
    if last is None:
        return 0
    width = max(map(_filled_width, rows[-5:]))
    cells = (n for n in range(last + 1, len(rows)) if _filled_width(rows[n]) == width and _holds_values(rows[n]))
    return max((number for number in range(last + 1, next(cells, 0)) if any(rows[number])), default=last + 1)


def _header_and_body(path: Path, rows: list[list[str]]) -> tuple[list[str], list[list[str]], int]:
    """A heading for each column, the first rows of cells, and how many rows stand above those."""
    skipped = _keyword_rows(rows)
    skipped += _title_rows(rows[skipped:])
    header, *body = islice(filter(any, rows[skipped:]), 200)
    if _holds_values(header):
        header, body = [f"column {number + 1}" for number in range(len(header))], [header, *body]
    elif not body:
        raise InputError(f"{path} is empty: it has a header, but no cells.")
    else:
        skipped += 1
    if len(header) == min(map(_filled_width, body)) - 1:  # R gives its row names no heading.
        header = ["", *header]
    return header + [""] * (len(body[0]) - len(header)), body, skipped


def _filled_width(row: list[str]) -> int:
    return next((position for position in range(len(row), 0, -1) if row[position - 1]), 0)


def _holds_values(row: list[str]) -> bool:
    """Whether a first row is a cell. Columns may be headed by numbers, but those are whole and differ."""
    numbers = [field for field in row if _NUMBER.fullmatch(field)]
    counted = all(map(str.isdigit, numbers)) and len(set(numbers)) == len(numbers)
    numbered = counted and (not row[0].isdigit() or int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1)
    return 2 * len(numbers) > len(row) and not numbered


def _decimal_mark(path: Path, body: list[list[str]], as_text: Collection[int], delimiter: str) -> str:
    fields = [field for row in body for place, field in enumerate(row[:2000]) if place not in as_text]
    marked = {mark: [field for field in fields if mark in field and _NUMBER.fullmatch(field)] for mark in ".,"}
    sure = {mark: sum(not _GROUPED[mark].fullmatch(field) for field in marked[mark]) for mark in ".,"}
    if sure["."] or sure[","]:
        return "," if sure[","] > sure["."] else "."
    if unsure := marked[","] or (marked["."] if delimiter == ";" else []):
        raise InputError(
            f"{path}: {unsure[0]} could have decimals or thousands. Save the file with decimal points, commas between "
            "the columns and no thousands separators."
        )
    return "."


def _exact_parser(content: bytes, decimal: str) -> dict[str, Any]:
    """Job keys hash the values, so every version of pandas must give the double that is nearest to the text.

    Before 3.1, the fast parser divides the digits by a power of ten, which is exact only while a double holds both
    exactly. That is sure for 14 digits and an exponent of one digit. The parser for the rest is three times slower.
    """
    if not EXACT_FLOATS:
        return {}
    has_long_number = b"0" * 15 in content.translate(bytes.maketrans(b"123456789" + decimal.encode(), b"0" * 10))
    has_large_exponent = any(re.search(letter + rb"[-+]?0*[1-9]\d", content) for letter in (b"e", b"E"))
    return EXACT_FLOATS if has_long_number or has_large_exponent else {}
