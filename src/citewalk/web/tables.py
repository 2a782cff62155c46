"""Routes for a run's evidence table, which is filled in the background."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, ConfigDict, Field

from citewalk._api import MAX_COLUMNS, Column, Row, StoredTable, TableFormat
from citewalk.web.runs import Stored
from citewalk.web.schemas import Line, PaperName
from citewalk.web.service import Served, Service

_MEDIA = {
    "csv": "text/csv",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_FILE: dict[str, Any] = {"content": {media: {} for media in _MEDIA.values()}}

router = APIRouter(prefix="/api/runs/{run}/table", tags=["tables"])


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewColumn(_Input):
    name: Line
    question: Line
    choices: list[Line] = Field([], max_length=100)


class NewColumns(_Input):
    columns: list[NewColumn] = Field([], max_length=MAX_COLUMNS)


class ColumnName(_Input):
    column: Line


class Correction(ColumnName):
    paper: PaperName
    value: Line | None = Field(None, description='Null says "not stated".')
    reset: bool = Field(False, description="Take the correction back.")


class Table(BaseModel):
    run: str
    columns: list[str]
    questions: dict[str, str]
    choices: dict[str, list[str]]
    rows: list[Row]
    pending: int = Field(description="The cells that have not been read yet.")
    running: bool
    error: str | None = Field(description="What stopped the last filling.")
    warnings: list[str]


def _table(run: Stored) -> StoredTable:
    return StoredTable(run)


Handle = Annotated[StoredTable, Depends(_table)]


@router.get("")
async def get_table(service: Served, table: Handle) -> Table:
    """The selected papers down and the questions across, as far as they have been read."""
    return await _as_it_stands(service, table)


@router.post("", status_code=202)
async def fill_table(service: Served, table: Handle, wanted: NewColumns) -> Table:
    """Add or reword columns, and read every missing cell in the background. Poll the table."""
    columns = [Column(each.name, each.question, tuple(each.choices)) for each in wanted.columns]
    await asyncio.to_thread(table.add, columns)
    await service.fillings.start(table)
    return await _as_it_stands(service, table)


@router.post("/stop")
async def stop_table(service: Served, table: Handle) -> Table:
    """Stop reading. What has been read stays."""
    await service.fillings.stop(table.run.id)
    return await _as_it_stands(service, table)


@router.post("/remove")
async def remove_column(service: Served, table: Handle, wanted: ColumnName) -> Table:
    """Take a column out. Its cells come back if it is added again."""
    await asyncio.to_thread(table.remove, wanted.column)
    return await _as_it_stands(service, table)


@router.post("/cells")
async def correct_cell(service: Served, table: Handle, cell: Correction) -> Table:
    """Put your own value in a cell. It outranks every reading, earlier or later."""
    if cell.reset:
        await asyncio.to_thread(table.reset, cell.paper, cell.column)
    else:
        await asyncio.to_thread(table.correct, cell.paper, cell.column, cell.value)
    return await _as_it_stands(service, table)


@router.get("/export", response_class=Response, responses={200: _FILE})
def export_table(table: Handle, format: TableFormat = "csv") -> Response:
    """The table as a file."""
    content = table.read().export(format)
    name = f'attachment; filename="citewalk-{table.run.id}-table.{format}"'
    return Response(content, media_type=_MEDIA[format], headers={"Content-Disposition": name})


async def _as_it_stands(service: Service, table: StoredTable) -> Table:
    """The filling's state is taken first, so that its end is never told with older cells."""
    running, error, warnings = service.fillings.state(table.run.id)
    fields = (await asyncio.to_thread(table.read)).to_dict()
    return Table(**fields | {"running": running, "error": error, "warnings": warnings})
