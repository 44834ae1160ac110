"""Writing a CSV file that has no quotes in other formats."""

import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def w3c(csv: Path, target: Path) -> None:
    target.write_bytes(b"#fields\t" + csv.read_bytes().replace(b",", b"\t"))


def deflate(csv: Path, target: Path) -> None:
    target.write_bytes(zlib.compress(csv.read_bytes(), level=6))


def workbook(csv: Path, target: Path) -> None:
    def cell(value: str) -> str:
        is_number = value.replace(".", "").isdigit()
        return f"<c><v>{value}</v></c>" if is_number else f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    def link(kind: str, part: str) -> str:
        return f'<Relationships><Relationship Id="r" Type="{RELATIONSHIPS}/{kind}" Target="{part}"/></Relationships>'

    rows = "".join(f"<row>{''.join(map(cell, line.split(',')))}</row>" for line in csv.read_text().splitlines())
    sheets = '<sheets><sheet name="Orders" sheetId="1" r:id="r"/></sheets>'
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{RELATIONSHIPS}">{sheets}</workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/orders.xml"))
        archive.writestr("xl/worksheets/orders.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
