"""The formatters and linters, as jobs. They are the pinned ones, since verdicts vary by release."""

import json
import subprocess
from itertools import groupby
from pathlib import Path

from jobs import ROOT, Job
from machine import MAIN, NOT_PINNED

TYPED = ["bindings/python/usmcl", "bindings-gen", "tests/tools/dev.py"]
TYPED += [
    "tests/bench/run.py",
    "tests/bench/workers",
    "tests/mutants",
    "tests/stability/surface.py",
    "tests/tools/pages.py",
]


def handwritten_c() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.c", "*.h"]
    files = [ROOT / name for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()]
    return [
        str(file)
        for file in files
        if file.exists() and "seeds" not in file.parts and "Do not edit" not in file.read_text()[:100]
    ]


def tidy_jobs() -> list[Job]:
    """One for each folder of compiled files."""
    commands = json.loads((MAIN.folder / "compile_commands.json").read_text())
    files = sorted({entry["file"] for entry in commands} & set(handwritten_c()))
    return [
        Job(
            f"lint:tidy:{folder}",
            ["clang-tidy", "--quiet", "-p", MAIN.folder, *group],
            lacks=NOT_PINNED,
        )
        for folder, group in groupby(files, lambda file: Path(file).parent.relative_to(ROOT))
    ]


def lint_jobs() -> list[Job]:
    commands = {
        "clang-format": ["clang-format", "--dry-run", "--Werror", *handwritten_c()],
        "ruff": ["ruff", "check"],
        "ruff-format": ["ruff", "format", "--diff", "--exclude", "*.md"],
        **{
            f"mypy:{path}": ["mypy", "--strict", f"--cache-dir=.mypy_cache/{path}", path]
            for path in TYPED
        },
    }
    variables = {"MYPYPATH": "bindings/python:bindings-gen:tests/tools"}
    return [
        *tidy_jobs(),
        *(Job(f"lint:{name}", line, variables, NOT_PINNED) for name, line in commands.items()),
    ]
