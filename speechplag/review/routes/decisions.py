"""What supervisors do about decisions: set the rules for raters, and take decisions and appeal files away."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Response

from speechplag.io.private import scratch_folder
from speechplag.review import reports
from speechplag.review.dependencies import (
    Context,
    FormContext,
    Number,
    download,
    redirect,
    require_supervisor,
)
from speechplag.review.forms import TickedNotes
from speechplag.review.routes.rating import evidence_or_404
from speechplag.run.store import claims, decision_tables

router = APIRouter(dependencies=[Depends(require_supervisor)])
Checkbox = Annotated[bool, Form()]
_TABLES = {"labels": decision_tables.write_labels, "history": decision_tables.write_history}


@router.post("/rules")
def set_rules(
    context: FormContext, double_rating: Checkbox = False, show_names: Checkbox = False
) -> Response:
    claims.save_rules(context.store, claims.ReviewRules(double_rating, show_names))
    return redirect("/summary?saved=rules#rules")


@router.get("/export/{table}.csv")
def export_table(context: Context, table: Literal["labels", "history"]) -> Response:
    with scratch_folder(context.store.folder) as folder:
        path = Path(folder, f"{table}.csv")
        _TABLES[table](context.store, path)
        return download(path.read_bytes(), path.name)


@router.get("/responses/{number}/appeal.html")
def appeal_file(context: Context, number: Number, notes: TickedNotes) -> Response:
    html = reports.appeal_file(context.store, evidence_or_404(context, number), notes)
    return download(html, f"response-{number}.html")
