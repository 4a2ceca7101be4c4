"""Self-contained pages, built from blocks. A plain string always stays text; only `Markup` is HTML."""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from counterplay.core.files import write_atomically
from counterplay.core.intervals import Estimate

_TEMPLATES = Environment(
    loader=PackageLoader("counterplay.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Heading(NamedTuple):
    """A table row that names the group of rows below it."""

    text: str


def render(template: str, **values: object) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))


def static(name: str) -> Markup:
    """One of the package's style sheets or scripts."""
    return Markup(files("counterplay.reports").joinpath("static", name).read_text(encoding="utf-8"))


def write_page(path: str | os.PathLike[str], title: str, *blocks: str, subtitle: str = "") -> Path:
    page = render("page.html", title=title, subtitle=subtitle, blocks=blocks, style=static("page.css"))
    write_atomically(path, str(page))
    return Path(path)


def section(title: str, *blocks: str) -> Markup:
    return Markup("<section><h2>{}</h2>\n{}</section>").format(title, Markup("\n").join(blocks))


def subheading(text: str) -> Markup:
    return Markup("<h3>{}</h3>").format(text)


def paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def note(text: str) -> Markup:
    """A paragraph in small print."""
    return Markup('<p class="note">{}</p>').format(text)


def strong(text: str) -> Markup:
    return Markup("<strong>{}</strong>").format(text)


def details(summary: str, *blocks: str) -> Markup:
    """Blocks that stay folded until asked for."""
    return Markup("<details><summary>{}</summary>\n{}</details>").format(summary, Markup("\n").join(blocks))


def grid(*blocks: str) -> Markup:
    """Side by side, as many as fit."""
    return Markup('<div class="grid">{}</div>').format(Markup("\n").join(blocks))


def facts(values: Mapping[str, object]) -> Markup:
    """A row of headline figures, by label."""
    cards = (Markup("<div><dt>{}</dt><dd>{}</dd></div>").format(*fact) for fact in values.items())
    return Markup('<dl class="facts">{}</dl>').format(Markup("").join(cards))


def table(columns: Sequence[str], rows: Iterable[Sequence[object] | Heading], labels: int = 1) -> Markup:
    """The first `labels` columns name a row; the others hold figures, set to the right."""
    marked = [(isinstance(row, Heading), row) for row in rows]
    return render("table.html", columns=columns, rows=marked, labels=labels)


def with_interval(estimate: Estimate, form: str = ".1f") -> Markup:
    """A mean, with its interval in small print. `form` is a format specification, such as `.1%`."""
    mean, low, high = estimate
    if low is None or high is None:
        return Markup("{}").format(format(mean, form))
    return Markup("{} <small>{} to {}</small>").format(*(format(value, form) for value in estimate))
