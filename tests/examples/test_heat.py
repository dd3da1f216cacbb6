"""docs/examples/heat.py: its answer, and that its halo copies overlap its interior kernels."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
HEAT = ROOT / "docs/examples/heat.py"
Gate = runpy.run_path(str(ROOT / "tests/python/support.py"))["Gate"]
heat = runpy.run_path(str(HEAT))
CUBE = 100 * np.random.default_rng(1).random((9, 10, 13), "f4")


@pytest.fixture
def halves():
    halves = heat["split"](CUBE)
    heat["step"](*halves)
    for half in halves:
        half.ctx.finish()
    yield halves
    np.testing.assert_allclose(heat["join"](*halves), heat["with_numpy"](CUBE, 2), rtol=1e-5)


def test_it_agrees_with_numpy_and_its_trace_has_the_copies_beside_the_kernels(tmp_path):
    variables = {
        **os.environ,
        "USMCL_PROFILE": str(tmp_path / "trace"),
        "POCL_DEVICES": "pthread pthread",
    }
    output = subprocess.check_output([sys.executable, HEAT], env=variables, text=True, timeout=300)
    assert float(output.split()[-1]) < 1e-3
    rows = [line.split()[:3] for line in output.splitlines()]
    assert rows.count(["kernel", "interior", "20"]) == rows.count(["kernel", "boundary", "20"]) == 2
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    kernels = {(each["pid"], each["tid"]) for each in events if each["name"] == "interior"}
    plane = {"bytes": 4 * heat["N"] ** 2}
    # Before the first kernel, the last slice of the grid's own upload may have a plane's size too.
    start = min(each["ts"] for each in events if each["name"] == "interior")
    planes = [each for each in events if each.get("args") == plane and each["ts"] >= start]
    copies = {(each["pid"], each["tid"]) for each in planes}
    assert len(kernels) == 2 and not kernels & copies
    assert {process for process, _ in kernels} == {process for process, _ in copies}


def test_the_interior_runs_while_the_halo_copies_are_held(halves):
    left, right = halves
    with Gate(left.ctx, left.transfers), Gate(right.ctx, right.transfers):
        heat["step"](left, right)
        for half in halves:
            half.ctx.default_queue.finish()
        assert not left.arrival.done and not right.arrival.done


def test_the_halo_copies_run_while_the_interior_is_held(halves):
    gates, interiors = [], []
    for half in halves:

        def relax(kernel, *arguments, half=half, real=half.relax):
            if kernel.name != "interior":
                return real(kernel, *arguments)
            gates.append(Gate(half.ctx))
            interiors.append(real(kernel, *arguments))

        half.relax = relax
    heat["step"](*halves)
    with gates[0], gates[1]:
        for half in halves:
            half.arrival.wait()
        assert [event.done for event in interiors] == [False, False]
