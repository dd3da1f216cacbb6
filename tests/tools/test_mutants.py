"""Every mutant must still fit the source. ./dev mutants runs them."""

import re
import sys

import pytest
from jobs import ROOT
from plan import CONFIGURATIONS

pytest.importorskip("tomllib")
sys.path.append(str(ROOT / "tests/mutants"))

from table import StaleError, mutants

MUTANTS = mutants()
TESTS = {"c": "tests/*/*.c", "python": "tests/python/*.py", "julia": "bindings/julia/test/**/*.jl"}
TEXTS = {name: "".join(file.read_text() for file in ROOT.glob(files)) for name, files in TESTS.items()}


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_a_mutant_changes_its_file_and_names_a_test(mutant):
    text = (ROOT / mutant.file).read_text()
    assert mutant.apply(text) != text
    language, _, configuration = mutant.job.split(":")
    assert configuration in CONFIGURATIONS
    assert re.search(rf'[( "]{re.escape(mutant.test)}[(),"]', TEXTS[language]), "its test is gone"


def test_names_are_distinct():
    names = [mutant.name for mutant in MUTANTS] + list({mutant.table for mutant in MUTANTS})
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("times", [0, 2])
def test_a_text_that_is_gone_or_ambiguous_is_refused(times):
    with pytest.raises(StaleError, match=f"not {times} times"):
        MUTANTS[0].apply(MUTANTS[0].old * times)
