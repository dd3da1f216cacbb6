"""Takes each safety mechanism out of a copy of the source, and shows that a test then fails.

The script copies the checkout and runs itself there, so every tool finds the copy as its root."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from table import ROOT, Mutant, StaleError, mutants

sys.path.insert(0, str(ROOT / "tests/tools"))

from dev import SELECTING
from jobs import Job, Result, execute, stop
from machine import ENV, MAIN, WORK, activate, julia
from plan import c_job, place, pytest_job

IN_COPY = "--in-copy"
COPY = WORK / "mutants"
LOGS = WORK / "logs"


def refresh_copy() -> None:
    """Writes only the files that differ, so that the copy's build stays incremental."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    wanted = {COPY / name: ROOT / name for name in names if (ROOT / name).is_file()}
    for stale in {file for file in COPY.glob("[!.]*/**/*") if file.is_file()} - set(wanted):
        stale.unlink()
    for copy, original in wanted.items():
        if not copy.exists() or copy.read_bytes() != original.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy)
    if not (COPY / ENV.name).exists():
        (COPY / ENV.name).symlink_to(ENV.resolve())


def run(job: Job) -> Result:
    running: set[int] = set()
    try:
        return execute(job, running)
    finally:
        for group in running:
            stop(group)


def must(job: Job) -> None:
    if not (result := run(job)).passed:
        sys.exit(f"{result.output}mutants: {job.name} failed")


def targets_of(mutant: Mutant) -> list[str]:
    language, suite, _ = mutant.job.split(":")
    return ["usmcl_strict", f"test_{suite}" if language == "c" else "usmcl"]


def job_of(mutant: Mutant) -> Job:
    language, suite, configuration = mutant.job.split(":")
    if language == "c":
        job = c_job("c", next(each for each in MAIN.suites() if each.name == suite), mutant.test)
    elif language == "python":
        job = pytest_job(mutant.job, f"tests/python/{suite}.py::{mutant.test}", MAIN.variables)
        job.command = [*job.command, "--exitfirst"]
    else:
        # Julia's tests run a file at a time.
        words = [f"{suite}.jl"] if suite.startswith("scripts/") else ["runtests.jl", suite]
        command = julia("-t", "4", "-O0", f"bindings/julia/test/{words[0]}", *words[1:])
        job = Job(mutant.job, command, MAIN.variables)
    if place(job, configuration, MAIN).lacks:
        sys.exit(f"mutants: this machine lacks {job.lacks}")
    return job


def is_caught(mutant: Mutant, result: Result) -> bool:
    """Not any failure will do: a mutant that merely fails to load proves nothing."""
    name = re.escape(mutant.test)
    in_c = rf":[FE]:{name}:|crashed in {name}"
    in_python = rf"FAILED \S+::{name}|line \d+ in {name}"
    in_julia = rf"{name}: (Test Failed|Error During Test)"
    signs = {
        "failure": f"{in_c}|{in_python}|{in_julia}",
        "hang": r"stopped after \d+ s\n$",
        "crash": r"exit status -\d+\n$",
    }
    return not result.passed and bool(re.search(signs[mutant.ending], result.output))


def run_mutated(mutant: Mutant, job: Job) -> Result:
    file = ROOT / mutant.file
    original = file.read_text()
    try:
        file.write_text(mutant.apply(original))
        must(MAIN.compile(*targets_of(mutant)))
        return run(job)
    finally:
        file.write_text(original)


def try_all(chosen: Sequence[Mutant]) -> bool:
    must(MAIN.configure(werror=False))
    must(MAIN.compile(*{target for mutant in chosen for target in targets_of(mutant)}))
    jobs = {mutant: job_of(mutant) for mutant in chosen}
    unmutated: dict[str, Result] = {}
    for job in jobs.values():
        if repr(job) not in unmutated:
            unmutated[repr(job)] = run(job)

    LOGS.mkdir(exist_ok=True)
    missed = []
    for mutant, job in jobs.items():
        result, verdict = unmutated[repr(job)], "BROKEN"
        if result.passed:
            job.timeout = round(5 * result.seconds + (15 if mutant.ending == "hang" else 120))
            result = run_mutated(mutant, job)
            verdict = "caught" if is_caught(mutant, result) else "SURVIVED"
        (LOGS / f"{mutant.name}.txt").write_text(result.output)
        print(f"{verdict:8} {result.seconds:5.1f} s  {mutant.name:32} {mutant.test}", flush=True)
        if verdict != "caught":
            missed.append(mutant.name)
    print(f"{len(chosen) - len(missed)} of {len(chosen)} caught; the tests' output is in {LOGS}")
    return not missed


def choose(names: Sequence[str]) -> list[Mutant]:
    every = mutants()
    known = {word for mutant in every for word in (mutant.name, mutant.table)}
    if unknown := set(names) - known:
        sys.exit(f"mutants: no mutant or table of tests/mutants is named {', '.join(sorted(unknown))}")
    chosen = [mutant for mutant in every if not names or {mutant.name, mutant.table} & set(names)]
    try:
        for mutant in chosen:
            mutant.apply((ROOT / mutant.file).read_text())
    except StaleError as error:
        sys.exit(f"mutants: {error}")
    return chosen


def main(arguments: Sequence[str]) -> bool:
    if IN_COPY in arguments:
        activate(offline=False)
        for name in [*SELECTING, "USMCL_STRICT"]:
            os.environ.pop(name, None)
        return try_all(choose(arguments[1:]))
    choose(arguments)
    COPY.mkdir(parents=True, exist_ok=True)
    with open(COPY / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refresh_copy()
        script = COPY / Path(__file__).resolve().relative_to(ROOT)
        # Python could take a mutant's bytecode for that of the restored file.
        variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": ""}
        return subprocess.call([sys.executable, script, IN_COPY, *arguments], env=variables) == 0


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
