"""The tasks' prompts and kinds, and ruling that some words count for nothing."""

from itertools import zip_longest
from pathlib import PureWindowsPath
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response, UploadFile

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io.banks import ITEM_COLUMNS
from speechplag.io.item_editing import TextChange, rows_of, same_words
from speechplag.io.tables import parse_table
from speechplag.records import EVERY_ITEM, ItemKind
from speechplag.review.anonymity import words_in_common
from speechplag.review.dependencies import Context, FormContext, redirect, render, require_supervisor
from speechplag.review.forms import Field, Fields, Typed, as_typed
from speechplag.review.paging import Page, PageNumber
from speechplag.review.routes.rating import evidence_or_404
from speechplag.review.routes.work import start_job
from speechplag.run import tasks
from speechplag.run.summary import counted
from speechplag.run.tasks import Task

router = APIRouter(dependencies=[Depends(require_supervisor)])


@router.get("/items")
def task_list(context: Context, page: PageNumber = 1) -> Response:
    return _list(context, page)


@router.post("/items")
def add_table(context: FormContext, table: UploadFile) -> Response:
    name = PureWindowsPath(table.filename or "The file").name
    try:
        rows = rows_of(parse_table(table.file.read(), name, ITEM_COLUMNS))
    except InputError as error:
        return _list(context, problem=str(error))
    if not rows:
        return _list(context, problem=f"{name} has no rows with text.")
    notes = tasks.merge(context.store, rows)
    return start_job(context, notes=[f"Read {counted(len(rows), 'row')} of prompts from {name}.", *notes])


@router.get("/items/edit")
def task_form(context: Context, item: Annotated[str, Query(max_length=500)]) -> Response:
    task = _task(context, item)
    return _form(context, task, [TextChange(text, text) for text in task.texts])


@router.post("/items/edit")
def edit_task(
    context: FormContext,
    was: Fields,
    text: Fields,
    item: Field = "",
    kind: Annotated[ItemKind | None, Form()] = None,
) -> Response:
    task = _task(context, item)
    boxes = [TextChange(*map(as_typed, pair)) for pair in zip_longest(was, text, fillvalue="")]
    changes = [box for box in boxes if not same_words(*box)]
    if not changes and kind in (None, task.kind):
        return redirect("/items")
    task.kind = kind or task.kind
    if not all(task.has(old) for old, _ in changes if old):
        ours = [TextChange("", new) for _, new in changes if new]
        problem = "someone has changed this task meanwhile. Their texts come first below, and then yours."
        return _form(context, task, [*(TextChange(each, each) for each in task.texts), *ours], problem)
    try:
        notes = tasks.change(context.store, task.item, changes, kind)
    except InputError as error:
        return _form(context, task, boxes, str(error))
    said = "The phrases allowed in every task were" if item == EVERY_ITEM else f"The task “{task.item}” was"
    return start_job(context, notes=[f"{said} saved.", *notes])


@router.get("/allow")
def allow_form(
    context: Context, response: Annotated[int, Query(ge=1, lt=2**63)], passage: Annotated[int, Query(ge=1)]
) -> Response:
    evidence = evidence_or_404(context, response)
    if passage > len(evidence.passages):
        raise HTTPException(404, f"Response {response} has no passage {passage} now.")
    chosen = evidence.passages[passage - 1]
    # A task's text is shown with everyone's answers, so it must not take in what one speaker alone said.
    text = words_in_common(chosen) if evidence.others[chosen.source].spoken else chosen.source_text
    return render(context.request, "allow.html", number=response, item=evidence.response.item, text=text)


@router.post("/allow")
def allow(
    context: FormContext,
    scope: Annotated[Literal["task", "everywhere"], Form()],
    text: Typed = "",
    item: Field = "",
) -> Response:
    if not any(map(str.isalnum, text)):
        raise HTTPException(422, "Give the words that should count for nothing.")
    # Responses that name no item can only be reached through every item.
    item = item if item and scope == "task" else EVERY_ITEM
    notes = tasks.allow(context.store, item, text)
    where = "in any task" if item == EVERY_ITEM else f"in “{item}”"
    said = f"Those words now count for nothing {where}. The page Tasks lists them, and can take that back."
    return start_job(context, notes=[said, *notes])


def _list(context: Context, page: int = 1, problem: str = "") -> Response:
    listed = list(tasks.tasks_of(context.store).values())
    shown = Page(page, len(listed))
    return render(
        context.request,
        "tasks.html",
        422 if problem else 200,
        table=context.store.settings.items,
        tasks=shown.of(listed),
        page=shown,
        problem=problem,
    )


def _task(context: Context, item: str) -> Task:
    return tasks.tasks_of(context.store).get(id_key(item)) or Task(item.strip())


def _form(context: Context, task: Task, boxes: list[TextChange], problem: str = "") -> Response:
    boxes = [*filter(any, boxes), TextChange("", "")]
    return render(
        context.request, "task.html", 422 if problem else 200, task=task, boxes=boxes, problem=problem
    )
