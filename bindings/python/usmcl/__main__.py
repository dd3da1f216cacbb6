"""`python -m usmcl` prints the report."""

from ._command import chosen_format
from ._info import report

if __name__ == "__main__":
    print(report(format=chosen_format()), end="")
