"""The Jobs tab: changing over to another job, and making and changing products."""

from itertools import zip_longest

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from marble_line.bringup.catalogue import ProductFiles
from marble_line.common.errors import UsageError
from marble_line.console import product_form
from marble_line.console.context import ConsoleContext, Context
from marble_line.console.line_routes import Text, message_or_raise
from marble_line.line.jobs import DEFAULT_PRODUCT
from marble_line.line.messages import Request
from marble_line.records import stock

router = APIRouter()

_JOBS_LISTED = 12


class JobRequest(BaseModel):
    """A job as the form gives it. The three lists have one item for each row of quantities."""

    product: Text = ""
    order: Text = ""
    block: Text = ""
    grade: list[Text] = []
    amount: list[Text] = []
    unit: list[Text] = []
    who: Text = ""


@router.get("/jobs")
def jobs_page(context: Context, product: str = "") -> HTMLResponse:
    """Show the current job, the form for the next one, the products and the latest jobs."""
    catalogue, line = ProductFiles(context.settings), context.line.state()
    with context.record() as database:
        jobs = stock.latest_jobs(database, _JOBS_LISTED)
    chosen = product or (line and next(iter(line.job.suspected), line.job.product))
    return context.page("jobs", products=catalogue.survey(), chosen=chosen, jobs=jobs)


@router.post("/jobs")
def start_job(context: Context, job: JobRequest) -> str:
    """Change the line over to a job."""
    rows = zip_longest(job.grade, job.amount, job.unit, fillvalue="")
    items = tuple(
        f"{grade}={amount}{unit}" if grade else amount + unit
        for grade, amount, unit in rows
        if grade or amount
    )
    request = Request("job", job.product, "", job.who or "console", job.order, job.block, items)
    return message_or_raise(context.line.operate(request))


@router.get("/jobs/product")
def product_page(context: Context, name: str = DEFAULT_PRODUCT, copy: bool = False) -> HTMLResponse:
    """Show a product's form. The default product and a `copy` are the start of a new one."""
    name, product = ProductFiles(context.settings).find(name)
    return context.page(
        "product",
        name="" if copy or name == DEFAULT_PRODUCT else name,
        product=product,
        form=product_form.fields_of(product),
        models=_models(context),
    )


def _models(context: ConsoleContext) -> dict[str, str]:
    """The path of each model that the page may give a product, with its title."""
    store, known = context.trainer.store, ProductFiles(context.settings).products()
    models = {each.model: f"The model of {name}" for name, each in reversed(known.items())}
    models |= {str(store.path(note.digest)): note.title for note in store.notes()}
    return {path: title for path, title in models.items() if path}


@router.post("/jobs/product")
def save_product(context: Context, form: product_form.ProductForm) -> str:
    """Write a product's file. A job that is running keeps the product as it was."""
    catalogue = ProductFiles(context.settings)
    content = form.content()
    if content["model"] not in _models(context):
        raise UsageError("choose the product's model")
    if form.is_new and form.name.casefold() in map(str.casefold, catalogue.names()[1:]):
        raise UsageError(f"a product is called '{form.name}' already; choose another name")
    name = catalogue.save(form.name, content)
    return f"{name} is saved, and takes effect when a job for it is started"
