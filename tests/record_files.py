"""Writing the same rows in each format of records."""

import csv
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image


def photo_bytes(number):
    image = Image.effect_mandelbrot((16, 16), (-2, -1.5, 1 - number / 9, 1.5), 20)
    image.convert("RGB").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def write_workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def write_records(path, records, encoding="utf-8"):
    """Write dicts in the format that the path's extension names. A `.txt` file gets tabs, as from Excel."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [list(records[0]), *(list(record.values()) for record in records)]
    if path.suffix == ".json":
        path.write_text(json.dumps(records, ensure_ascii=False), encoding)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records), encoding)
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    elif path.suffix == ".xlsx":
        write_workbook(path, Sheet1=rows)
    else:
        with path.open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
    return path
