"""The command line of `python -m usmcl`. It needs no C library, so that it can report a missing one."""

import sys
from typing import NoReturn


def chosen_format() -> str:
    import argparse

    about = "Reports on the OpenCL loader, drivers and devices, and on what is wrong with them."
    parser = argparse.ArgumentParser(prog="python -m usmcl", description=about)
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    return "json" if parser.parse_args().json else "text"


def is_starting() -> bool:
    """Whether Python is importing the package in order to run its __main__."""
    return sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)].removeprefix("-m") == __package__


def exit_with(problem: str) -> NoReturn:
    """Prints a report that has only a problem."""
    import json

    as_json = chosen_format() == "json"
    print(json.dumps({"problems": [problem]}, indent=2) if as_json else f"problems:\n  - {problem}")
    sys.exit()
