"""What the app's widgets share: a template from ``web/``, and requests from the browser."""

import json
import logging
import re
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar

from ipyvuetify import VuetifyTemplate
from traitlets import Unicode, default

from ..errors import InputError, RuleError
from .settings import UNSAVED

_log = logging.getLogger(__name__)


class Widget(VuetifyTemplate):
    """The browser's ``ask("x", ...)`` calls `do_x`. What that raises is shown, never thrown."""

    #: The files of ``web/``: the first has markup and a script, and the rest are scripts it uses.
    parts: ClassVar[tuple[str, ...]]

    @default("template")
    def _template(self) -> str:
        return _assembled(*self.parts)

    fault = Unicode("null").tag(sync=True)

    def vue_request(self, request: Any, buffers: Any = ()) -> None:
        name, *arguments = request
        try:
            getattr(self, f"do_{name}")(*arguments, *map(bytes, buffers))
        except Exception as error:
            self.complain(error, request[:2])
        finally:
            self.send({"method": "answered"})

    def complain(self, error: Exception, about: Any = None) -> None:
        """Show an error beside the control that the request came from."""
        is_worded = isinstance(error, InputError | RuleError)
        if not is_worded:
            _log.error("The app met an error.", exc_info=error)
        text = in_words(error) if is_worded else f"{type(error).__name__}: {error}"
        self.fault = as_json({"text": text, "about": about})

    def forgive(self) -> None:
        self.fault = "null"


def in_words(error: Exception) -> str:
    """Return a message without its place in a scenario, which the visitor never wrote."""
    return re.sub(r"^(\[\w+\]: )+", "", str(error).removeprefix(f"{UNSAVED}: "))


def as_json(value: Any) -> str:
    """Return data as one string. Vue would otherwise copy and watch each of its entries."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


@cache
def _assembled(name: str, *scripts: str) -> str:
    def read(file: str) -> str:
        return (files(__package__) / "web" / file).read_text(encoding="utf-8")

    script = "\n".join(read(f"{one}.js") for one in ("common", *scripts, name))
    return (
        f"<template>{read(f'{name}.html')}</template><script>{script}</script>"
        f'<style id="opinion-abm">{read("style.css")}</style>'
    )
