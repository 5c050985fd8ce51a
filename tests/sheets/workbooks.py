"""Writers of one sheet in each format of workbook."""

import re
import zipfile
from dataclasses import dataclass
from datetime import datetime
from xml.sax.saxutils import escape

import openpyxl
import xlwt


@dataclass
class Clock:
    """So many days, in a cell that shows a time."""

    days: float
    format: str = "h:mm"


def write_xlsx(path, rows, merges=(), epoch=None):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    for r, row in enumerate(rows, 1):
        for c, value in enumerate(row, 1):
            cell = book.active.cell(r, c, value.days if isinstance(value, Clock) else value)
            if isinstance(value, Clock):
                cell.number_format = value.format
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def write_1904(path, rows, merges=()):
    write_xlsx(path, rows, merges, datetime(1904, 1, 1))


def rewrite(path, change):
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for name, text in parts.items():
            new.writestr(name, change(text))


def write_strict(path, rows, merges=()):
    """Strict Open XML has other namespaces, and writes dates as text."""
    write_xlsx(path, rows, merges)

    def strict(text):
        text = text.replace("<workbook ", '<workbook conformance="strict" ')
        return re.sub(
            r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/",
            r"purl.oclc.org/ooxml/\1/",
            text,
        )

    if any(isinstance(cell, datetime) for row in rows for cell in row):
        book = openpyxl.load_workbook(path)
        book.iso_dates = True
        book.save(path)
    rewrite(path, strict)


def write_xls(path, rows, merges=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for merge in merges:
        sheet.merge(*merge)
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            if isinstance(value, Clock):
                sheet.write(r, c, value.days, xlwt.easyxf(num_format_str=value.format))
            elif isinstance(value, datetime):
                sheet.write(r, c, value, xlwt.easyxf(num_format_str="yyyy-mm-dd h:mm"))
            elif value == "#DIV/0!":
                sheet.row(r).set_cell_error(c, value)
            elif value is not None:
                sheet.write(r, c, value)
    book.save(path)


def _ods_cell(value, spans):
    if value is None:
        return "<t:table-cell/>"
    if isinstance(value, Clock):
        minutes, seconds = divmod(round(abs(value.days) * 86_400), 60)
        length = f"{'-' * (value.days < 0)}PT{minutes // 60}H{minutes % 60:02}M{seconds:02}S"
        kind = f'o:value-type="time" o:time-value="{length}"'
    elif isinstance(value, datetime):
        kind = f'o:value-type="date" o:date-value="{value.isoformat()}"'
    elif isinstance(value, bool):
        kind = f'o:value-type="boolean" o:boolean-value="{str(value).lower()}"'
    elif not isinstance(value, str):
        kind = f'o:value-type="float" o:value="{value}"'
    elif value.startswith("="):
        return f'<t:table-cell t:formula="of:{value}"/>'
    else:
        kind = 'o:value-type="string"' + ' o:string-value=""' * (value == "#DIV/0!")
    return f"<t:table-cell {kind} {spans}><x:p>{escape(str(value))}</x:p></t:table-cell>"


def write_ods(path, rows, merges=(), more=""):
    """As LibreOffice writes it, with empty cells out to the sheet's edges."""
    spans = {
        (top, left): f't:number-rows-spanned="{bottom - top + 1}" '
        f't:number-columns-spanned="{right - left + 1}"'
        for top, bottom, left, right in merges
    }
    rest = '<t:table-cell t:number-columns-repeated="16000"/></t:table-row>'
    body = "".join(
        "<t:table-row>"
        + "".join(_ods_cell(value, spans.get((r, c), "")) for c, value in enumerate(row))
        + rest
        for r, row in enumerate(rows)
    )
    spaces = " ".join(
        f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for short, name in {"o": "office", "t": "table", "x": "text"}.items()
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f'<o:document-content {spaces}><o:body><o:spreadsheet><t:table t:name="Sheet">{body}'
            f'{more}<t:table-row t:number-rows-repeated="1048000">{rest}'
            "</t:table></o:spreadsheet></o:body></o:document-content>",
        )


WRITERS = {
    "book.xlsx": write_xlsx,
    "1904.xlsx": write_1904,
    "strict.xlsx": write_strict,
    "book.xls": write_xls,
    "book.ods": write_ods,
}
