"""The tables that a supervisor takes away: the results, the class list and the candidates."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse

from speechplag.review.dependencies import Context, require_supervisor
from speechplag.run import Store
from speechplag.run.incremental_csv import csv_lines
from speechplag.run.steps import tables

router = APIRouter(dependencies=[Depends(require_supervisor)])
_TABLES = {"results": tables.result_table, "class": tables.class_table, "candidates": tables.candidates_table}
_ROWS_A_CHUNK = 500


@router.get("/download/{table}.csv")
def download_table(context: Context, table: Literal["results", "class", "candidates"]) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{table}.csv"'}
    return StreamingResponse(_chunks(context.store.folder, table), 200, headers, "text/csv")


def _chunks(folder: Path, table: str) -> Iterator[bytes]:
    # The request's own connection goes back to the pool before the body is sent.
    with Store(folder) as store, store.snapshot():
        lines = csv_lines(*_TABLES[table](store))
        while chunk := b"".join(islice(lines, _ROWS_A_CHUNK)):
            yield chunk
