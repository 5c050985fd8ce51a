import pytest
from openpyxl import Workbook


@pytest.fixture
def csv(tmp_path):
    """Writes lines as a CSV file."""

    def write(*lines, encoding="utf-8", newline="\n"):
        path = tmp_path / "sheet.csv"
        path.write_bytes((newline.join(lines) + newline).encode(encoding))
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    """Writes a workbook with the rows of each named sheet, and any further cells on the last."""

    def write(cells=None, **sheets):
        book = Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        for place, value in (cells or {}).items():
            sheet[place] = value
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write
