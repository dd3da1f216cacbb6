"""Runs a row's contenders, each in a process of its own, and takes their samples in turns.

A worker is started as `PROGRAM MEMORY WORKLOAD NUMBER...`. It prints "ready", or "absent" and a reason.
For each count that it then reads, it repeats its work that often and prints an amount, such as seconds,
and how many units of work that was for. Words after the count choose among a workload's cases. When its
input ends it exits, with 0 if every result was right.
"""

import math
import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from results import Outcome
from rows import Contender, Row

HERE = Path(__file__).resolve().parent

# Lets the threads of the last contender's driver stop spinning.
SETTLE_SECONDS = 0.003


class Effort(NamedTuple):
    sample_seconds: float
    fewest_rounds: int
    most_rounds: int
    patience: float  # seconds for any one answer


class Absent(Exception):
    """This machine cannot run the contender."""


class Failed(Exception):
    """The contender crashed, hung or got a wrong result."""


def variables_of(contender: Contender) -> dict[str, str]:
    variables = {"USMCL_PROVIDER": contender.provider} if contender.provider else {}
    library = os.environ["USMCL_TEST_BUILD"]
    if contender.checkout:
        library = str(Path(contender.checkout, ".build", Path(library).name))
        variables["LD_LIBRARY_PATH"] = library
        variables["USMCL_LIBRARY"] = f"{library}/libusmcl.so"
        variables["PYTHONPATH"] = f"{contender.checkout}/bindings/python"
    if contender.layered:
        layer = Path(library, "libusmcl_layer.so")
        # A loader would pass over it in silence.
        if not layer.exists():
            raise Absent("that checkout has not built the layer")
        variables["OPENCL_LAYERS"] = ":".join(
            filter(None, [os.environ.get("OPENCL_LAYERS"), str(layer)])
        )
    return variables


def command_of(contender: Contender) -> list[str]:
    program = contender.program
    if program.endswith(".py"):
        return [sys.executable, str(HERE / "workers" / program)]
    if not program.endswith(".jl"):
        return [str(Path(os.environ["USMCL_TEST_BUILD"], "tests/bench", program))]
    if not shutil.which("julia"):
        raise Absent("Julia is not installed")
    project = f"--project={Path(contender.checkout or HERE.parents[1], 'bindings/julia')}"
    return ["julia", "--startup-file=no", "--threads=1", project, str(HERE / "workers" / program)]


class Worker:
    def __init__(self, contender: Contender, patience: float, cleanup: ExitStack) -> None:
        command = [*command_of(contender), *contender.words.split()]
        forced = variables_of(contender)
        # Julia may have to compile the package first.
        self.patience = patience * (4 if command[0] == "julia" else 1)
        self.counts: dict[str, int] = defaultdict(lambda: 1)
        self.log = cleanup.enter_context(tempfile.TemporaryFile("a+", errors="replace"))  # noqa: SIM115
        pipe = subprocess.PIPE
        self.process = cleanup.enter_context(
            subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=self.log, env=os.environ | forced
            )
        )
        cleanup.callback(self.process.kill)

    def failure(self, what: str) -> Failed:
        self.process.kill()
        self.log.seek(0)
        log = self.log.read()
        print(log, end="", file=sys.stderr)
        return Failed(": ".join([what, *log.strip().splitlines()[-1:]]))

    def read(self) -> str:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], self.patience)[0]:
            raise self.failure(f"no answer in {self.patience:g} s")
        line: str = self.process.stdout.readline().decode(errors="replace").strip()
        if not line:
            self.finish()
            raise self.failure("it ended with no answer")
        return line

    def await_ready(self) -> None:
        line = self.read()
        if line.startswith("absent "):
            raise Absent(line.removeprefix("absent "))
        if line != "ready":
            raise self.failure(f"it said {line!r}")

    def ask(self, case: str) -> tuple[float, float]:
        assert self.process.stdin
        time.sleep(SETTLE_SECONDS)
        line = ""
        try:
            self.process.stdin.write(f"{self.counts[case]} {case}".strip().encode() + b"\n")
            line = self.read()
            amount, units = map(float, line.split())
        except (BrokenPipeError, ValueError):
            raise self.failure(f"it said {line!r}") from None
        return amount, units

    def sample(self, case: str = "") -> float:
        amount, units = self.ask(case)
        return amount / units

    def calibrate(self, case: str, wanted: float) -> None:
        """Warms it up, and finds the count that takes about `wanted` seconds."""
        self.ask(case)
        while (seconds := self.ask(case)[0]) < wanted / 2:
            self.counts[case] = math.ceil(self.counts[case] * wanted / max(seconds, wanted / 30))

    def finish(self) -> None:
        try:
            self.process.communicate(timeout=self.patience)
        except subprocess.TimeoutExpired:
            raise self.failure(f"no exit in {self.patience:g} s") from None
        if self.process.returncode:
            raise self.failure(f"exit status {self.process.returncode}")


@contextmanager
def recording(*outcomes: Outcome) -> Iterator[None]:
    """Keeps one process's trouble from the others. A figure counts only with a right result."""
    try:
        yield
    except Absent as reason:
        for outcome in outcomes:
            outcome.absent = str(reason)
    except Failed as reason:
        for outcome in outcomes:
            outcome.failed, outcome.samples = str(reason), []


def running(outcomes: Mapping[str, Outcome]) -> list[str]:
    return [name for name, outcome in outcomes.items() if not outcome.absent and not outcome.failed]


def turns(outcomes: Mapping[str, Outcome], fewest: int, most: int, deadline: float) -> Iterator[str]:
    """Names the contenders round after round, with another going first each time."""
    for number in range(most):
        names = running(outcomes)
        if not names or (number >= fewest and time.monotonic() > deadline):
            return
        for place in range(len(names)):
            yield names[(number + place) % len(names)]


def sample_lasting(row: Row, outcomes: Mapping[str, Outcome], effort: Effort) -> None:
    """Takes the fewest rounds from one process of each contender."""
    # A process goes by the name of the first contender that it serves.
    firsts: dict[object, str] = {}
    process = {
        name: firsts.setdefault(each._replace(case="", most_samples=None) if each.case else name, name)
        for name, each in row.contenders.items()
    }

    def served_with(name: str) -> list[Outcome]:
        return [outcomes[other] for other in outcomes if process[other] == process[name]]

    with ExitStack() as cleanup:
        workers = {}
        for name in firsts.values():
            with recording(*served_with(name)):
                if name in running(outcomes):
                    workers[name] = Worker(row.contenders[name], effort.patience, cleanup)
        for name, worker in workers.items():
            with recording(*served_with(name)):
                worker.await_ready()
        for name, contender in row.contenders.items():
            with recording(*served_with(name)):
                if name in running(outcomes):
                    workers[process[name]].calibrate(contender.case, effort.sample_seconds)
        for name in turns(outcomes, effort.fewest_rounds, effort.fewest_rounds, math.inf):
            contender, samples = row.contenders[name], outcomes[name].samples
            with recording(*served_with(name)):
                if name in running(outcomes) and len(samples) != contender.most_samples:
                    samples.append(workers[process[name]].sample(contender.case))
        for name, worker in workers.items():
            with recording(*served_with(name)):
                if name in running(outcomes):
                    worker.finish()


def sample_fresh(row: Row, outcomes: Mapping[str, Outcome], effort: Effort, deadline: float) -> None:
    """Takes each sample from a new process."""
    starts = row.method == "start"
    # A first start fills the caches, and does not count. Counts of bytes hardly vary.
    fewest, most = (effort.fewest_rounds + 1, effort.most_rounds + 1) if starts else (1, 3)
    for name in turns(outcomes, fewest, min(most, effort.most_rounds + starts), deadline):
        with recording(outcomes[name]), ExitStack() as cleanup:
            time.sleep(SETTLE_SECONDS)
            start = time.monotonic()
            worker = Worker(row.contenders[name], effort.patience, cleanup)
            worker.await_ready()
            outcomes[name].samples.append(time.monotonic() - start if starts else worker.sample())
            worker.finish()
    for outcome in outcomes.values():
        del outcome.samples[: int(starts)]


def measure(row: Row, effort: Effort, deadline: float) -> dict[str, Outcome]:
    """Samples until the deadline, but for no fewer and no more rounds than the effort says."""
    outcomes = {name: Outcome() for name in row.contenders}
    if row.method != "repeat":
        sample_fresh(row, outcomes, effort, deadline)
        return outcomes
    # A launch's time differs more between processes than within one.
    for _ in range(effort.most_rounds // effort.fewest_rounds):
        start = time.monotonic()
        sample_lasting(row, outcomes, effort)
        if 2 * time.monotonic() - start > deadline:
            break
    return outcomes
