"""Filling a template that extends base.html.jinja: one page that needs nothing outside itself."""

import base64
from collections.abc import Mapping
from typing import Any

import jinja2

from fastbp import __version__


def render(template: str, title: str, pngs: Mapping[str, bytes], **values: Any) -> str:
    """`pngs` are the pictures that the template's `figure` macro can show, by name."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fastbp.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    images = {name: base64.b64encode(png).decode() for name, png in pngs.items()}
    page = environment.get_template(template)
    return page.render(title=title, images=images, version=__version__, **values)
