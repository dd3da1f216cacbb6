"""Fixtures. The environment picks the device, and tests ask it for what they need."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import usmcl

HERE = Path(__file__).parent


def pytest_report_header():
    return f"device: {usmcl.Context()}"


@pytest.fixture(scope="session")
def ctx():
    return usmcl.Context()


@pytest.fixture
def fresh():
    """A context of the test's own, for one that counts allocations or releases things."""
    return usmcl.Context()


def _kind(ctx, kind):
    try:
        ctx.kind_info(kind)
    except usmcl.Error as error:
        if error.status_name != "USMCL_ERROR_UNSUPPORTED":
            raise
        pytest.skip(str(error))
    return kind


@pytest.fixture(params=["device", "host", "shared"])
def kind(ctx, request):
    return _kind(ctx, request.param)


@pytest.fixture(params=["host", "shared"])
def visible(ctx, request):
    """Each kind that the host can see."""
    return _kind(ctx, request.param)


@pytest.fixture(scope="session")
def run():
    """Runs a script in a new process, which must succeed. A variable that is None is unset."""

    def run(script, timeout=120, **variables):
        path = os.pathsep.join([str(Path(usmcl.__file__).parent.parent), str(HERE)])
        environment = {**os.environ, "PYTHONPATH": path, **variables}
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(script)],
            env={name: str(value) for name, value in environment.items() if value is not None},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run
