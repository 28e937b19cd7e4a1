"""The bank: listing, adding, correcting and removing sources."""

from dataclasses import replace
from datetime import date

from fastapi import APIRouter, Depends, HTTPException, Response

from speechplag.errors import InputError
from speechplag.io.bank_editing import add_sources, remove_source
from speechplag.io.banks import read_bank
from speechplag.io.table_editing import locked
from speechplag.records import Source
from speechplag.review.dependencies import Context, FormContext, render, require_supervisor
from speechplag.review.forms import Field, Typed
from speechplag.review.paging import Page, PageNumber
from speechplag.review.routes.work import start_job
from speechplag.run import Store
from speechplag.run.classes import bank_of, use_bank
from speechplag.run.store.rows import source_digest

router = APIRouter(dependencies=[Depends(require_supervisor)])


@router.get("/sources")
def source_list(context: Context, search: str = "", page: PageNumber = 1) -> Response:
    bank, wanted = context.store.settings.sources, _plain(search)
    read = read_bank(bank, skip_unreadable=True) if bank else None
    sources = read.sources if read else []
    found = [
        each for each in sources if not wanted or wanted in _plain(f"{each.id} {each.origin} {each.text}")
    ]
    shown = Page(page, len(found))
    return render(
        context.request,
        "sources.html",
        bank=bank,
        total=len(sources),
        sources=shown.of(found),
        skipped=read.skipped if read else [],
        search=search,
        page=shown,
    )


@router.get("/sources/new")
def new_source_form(context: Context) -> Response:
    return _form(context, Source("", ""))


@router.post("/sources/new")
def add_source(context: FormContext, id: Typed = "", text: Typed = "", origin: Typed = "") -> Response:
    store, source = context.store, Source(id, text, origin)
    try:
        add_sources(bank_of(store), [replace(source, origin=origin or f"typed in on {date.today()}")])
    except InputError as error:
        return _form(context, source, problem=str(error))
    use_bank(store, bank_of(store))
    return start_job(context, notes=[f"The source “{id}” was added."])


@router.get("/sources/edit")
def source_form(context: Context, id: str) -> Response:
    source = _source_or_404(context.store, id)
    return _form(context, source, seen=source_digest(source))


@router.post("/sources/edit")
def correct_source(
    context: FormContext, id: Field, seen: Field, text: Typed = "", origin: Typed = ""
) -> Response:
    with locked(bank := bank_of(context.store)):
        current = _source_or_404(context.store, id)
        corrected, now = replace(current, text=text, origin=origin), source_digest(current)
        if seen != now:
            problem = (
                "someone has changed this source meanwhile. Save again to put your text in place of theirs."
            )
            return _form(context, corrected, seen=now, problem=problem)
        try:
            add_sources(bank, [corrected], replace=True)
        except InputError as error:
            return _form(context, corrected, seen=now, problem=str(error))
    return start_job(context, notes=[f"The source “{id}” was corrected."])


@router.post("/sources/remove")
def remove(context: FormContext, id: Field) -> Response:
    store = context.store
    remove_source(bank := bank_of(store), _source_or_404(store, id).id)
    use_bank(store, bank)
    return start_job(context, notes=[f"The source “{id}” was removed."])


def _form(context: Context, source: Source, *, seen: str = "", problem: str = "") -> Response:
    """`seen` is the digest of the source that is being corrected."""
    status = 422 if problem else 200
    return render(context.request, "source.html", status, source=source, seen=seen, problem=problem)


def _source_or_404(store: Store, id: str) -> Source:
    bank = store.settings.sources
    source = next((each for each in read_bank(bank).sources if each.id == id), None) if bank else None
    if source is None:
        raise HTTPException(404, f"The bank has no source “{id}”.")
    return source


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
