"""Writes the C API reference."""

import re
import textwrap

from layout import NOTICE, WIDTH, declare, join, prototype, wrap
from model import Constant, Declaration, Enum, Function, Model, Record


def _prose(text: str) -> str:
    """Sets C names as code, and keeps Markdown from reading stars and bars as its own."""
    pieces = re.split(r"(`[^`]*`|\$?\b(?:usmcl|USMCL|cl|CL)_\w+|\b\w+_\w+)", text)
    return "".join(
        f"`{piece.strip('`')}`" if index % 2 else re.sub(r"([*|<])", r"\\\1", piece)
        for index, piece in enumerate(pieces)
    )


def _table(heads: tuple[str, ...], rows: list[tuple[str, ...]]) -> list[str]:
    return ["", *(f"| {' | '.join(row)} |" for row in (heads, ("---",) * len(heads), *rows))]


def _code(text: str) -> list[str]:
    # A line may break only between parameters.
    lines = textwrap.wrap(re.sub(r"(?<!,) ", "\0", text), WIDTH, subsequent_indent="    ")
    return ["```c", *(line.replace("\0", " ") for line in lines), "```", ""]


def _entry(each: Declaration) -> list[str]:
    doc = wrap(_prose(each.doc))
    if isinstance(each, Function):
        return [*_code(f"{prototype(each)};"), *doc]
    if isinstance(each, Enum):
        values = [(f"`{c.name}`", str(c.value), _prose(c.doc)) for c in each.constants]
        return [*doc, *_table(("Constant", "Value", "Meaning"), list(values))]
    if isinstance(each, Record):
        fields = [(f"`{declare(field.type, field.name)}`", _prose(field.doc)) for field in each.fields]
        return [*doc, *_table(("Member" if each.is_union else "Field", "Meaning"), list(fields))]
    if isinstance(each, Constant):
        return [*_code(f"#define {each.name} {each.value}"), *doc]
    return [*_code(f"typedef {declare(each.type, each.name)};"), *doc]


def reference(model: Model) -> str:
    lines = [f"<!-- {NOTICE} -->", "", "# C API reference", ""]
    for line in model.preamble.splitlines():
        lines += ["", _prose(line), ""] if line.endswith(":") else [_prose(line.removeprefix(" "))]
    for section in model.sections:
        lines += ["", f"## {section.title}"]
        for each in section.declarations:
            lines += ["", f"### {each.name}", "", *_entry(each)]
    lines += ["", "## Listed extension functions"]
    rows = [
        (f"`{each.name}`", ", ".join(f"`{function.name}`" for function in each.functions))
        for each in sorted(model.khronos.extensions, key=lambda each: each.name)
        if each.functions
    ]
    return re.sub(r"\n{3,}", "\n\n", join(lines + _table(("Extension", "Functions"), list(rows))))
