"""Reads the mutants of this folder's tables. docs/testing.md explains the fields."""

from dataclasses import dataclass
from pathlib import Path

import tomllib

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parents[1]


class StaleError(Exception):
    """A mutant no longer fits the source."""


@dataclass(frozen=True)
class Mutant:
    """With `old` replaced by `new` in `file`, `test` must fail."""

    name: str
    table: str
    file: str
    old: str
    new: str
    job: str  # language:suite:configuration
    test: str
    ending: str = "failure"  # or "hang" or "crash", neither of which names the test

    def apply(self, text: str) -> str:
        if (count := text.count(self.old)) != 1:
            raise StaleError(
                f"{self.file} must hold this text once, not {count} times; update [{self.name}] in "
                f"tests/mutants/{self.table}.toml:\n{self.old}"
            )
        return text.replace(self.old, self.new)


def mutants() -> list[Mutant]:
    return [
        Mutant(name, table.stem, **fields)
        for table in sorted(FOLDER.glob("*.toml"))
        for name, fields in tomllib.loads(table.read_text()).items()
    ]
