"""Measures usmcl beside raw OpenCL, PyOpenCL and raw ccall. A missed target is no failure."""

import argparse
import datetime
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib import metadata, util
from pathlib import Path

from measure import HERE, Effort, measure
from report import plot, progress, render, table
from results import Measured, Run, merge
from rows import Row, Setting, against, all_rows

ROOT = HERE.parents[1]
FULL = Effort(sample_seconds=0.025, fewest_rounds=5, most_rounds=45, patience=30)
QUICK = Effort(sample_seconds=0, fewest_rounds=1, most_rounds=1, patience=60)


def matching(rows: Sequence[Row], patterns: Sequence[str]) -> list[Row]:
    """A pattern is a row's name, or its start up to a dash if no row has that name."""
    names = {row.name for row in rows}
    chosen = set() if patterns else names
    for pattern in patterns:
        found = names & {pattern} or {name for name in names if name.startswith(f"{pattern}-")}
        if not found:
            sys.exit(f"bench: no row for this device matches {pattern!r}; --list names them")
        chosen |= found
    return [row for row in rows if row.name in chosen]


def describe_host() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def describe_versions() -> str:
    packages = [name for name in ("NumPy", "PyOpenCL") if util.find_spec(name.lower())]
    versions = [f"{name} {metadata.version(name)}" for name in packages]
    if util.find_spec("cupy"):
        # Its distribution is named after a version of CUDA.
        owners = metadata.packages_distributions().get("cupy", [])
        versions += [f"CuPy {metadata.version(owner)}" for owner in owners[:1]]
    return ", ".join([f"Python {platform.python_version()}", *versions])


def measure_rows(run: Run, rows: Sequence[Row], options: argparse.Namespace, file: Path) -> None:
    end = time.monotonic() + options.seconds
    # The costly rows go first, since the cheap ones can make up for an overrun.
    queue = sorted(rows, key=lambda row: -row.weight)
    for at, row in enumerate(queue):
        start = time.monotonic()
        share = (end - start) * row.weight / sum(later.weight for later in queue[at:])
        outcomes = measure(row, QUICK if options.quick else FULL, start + share)
        for comparison in row.comparisons:
            if options.quick:
                comparison.target = None
            comparison.judge(outcomes)
        run.rows[row.name] = Measured(row.unit, outcomes, row.comparisons)
        run.rows = {each.name: run.rows[each.name] for each in rows if each.name in run.rows}
        # A run that is cut short keeps what it has.
        run.save(file)
        file.with_suffix(".md").write_text(table(run))
        print(*progress(f"{row.name} ({time.monotonic() - start:.1f} s)", run.rows[row.name]), sep="\n")


def benchmark(options: argparse.Namespace) -> bool:
    # --help and --render must work without the library.
    import usmcl

    try:
        # While it is open, a GPU's driver stays set up between one worker and the next.
        context = usmcl.Context()
    except usmcl.Error as error:
        sys.exit(f"bench: {error}")
    device = context.device
    nvidia, memory = device.platform.startswith("NVIDIA"), context.kind_info("device")
    served = "storable" in memory.features and "cl_intel_unified_shared_memory" not in device.extensions
    intel_cpu = device.platform.startswith("Intel") and device.type == "cpu"
    setting = Setting(options.quick, device.type == "gpu", nvidia, memory.provider, intel_cpu, served)
    rows = matching(all_rows(setting), options.rows)
    if options.baseline:
        rows = [against(str(options.baseline.resolve()), row) for row in rows]
    run = Run(
        f"{device.name}, {device.compute_units} compute units",
        f"{device.platform} {device.driver_version}",
        describe_host(),
        describe_versions(),
        " ".join([options.command, *["--quick"] * options.quick, *options.rows]),
        datetime.date.today().isoformat(),
    )
    print(f"{run.device}; {run.driver}. Medians, ± half the distance between the quartiles.")

    name = "-".join(re.findall(r"[a-z0-9]+", run.driver.lower())) + "-quick" * options.quick
    file = options.out or ROOT / ".build/bench" / f"{name}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as caches:
        os.environ.setdefault("BENCH_KERNELS", str(HERE / "workers/kernels.cl"))
        os.environ.update(BENCH_PLATFORM=device.platform, BENCH_DEVICE=device.name)
        os.environ.update(USMCL_DEVICE=f"#{device.index}", XDG_CACHE_HOME=caches)
        # The second start of a Python program finds its bytecode, and NumPy's BLAS has no work here.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        measure_rows(run, rows, options, file)

    if util.find_spec("matplotlib") and not options.quick:
        plot([run], file.with_suffix(".svg"))
    print("Wrote", *sorted(file.parent.glob(f"{file.stem}.*")))
    failed = [name for name, row in run.rows.items() if any(o.failed for o in row.outcomes.values())]
    if failed:
        print("FAILED:", *failed)
    return not failed


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="--driver NAME picks one of the tests' configurations, such as pocl or intel;"
        " without it, USMCL_DEVICE picks among this machine's devices. --offline installs nothing, and"
        " uses .bundle.",
    )
    add = parser.add_argument
    add("rows", nargs="*", help="rows, such as alloc, or their first words, such as python")
    add("--list", action="store_true", help="name the rows, and run none")
    add("--quick", action="store_true", help="check the results at small sizes; judge no target")
    add("--seconds", type=float, default=110, help="the time to aim for (default: 110; 60 offline)")
    add("--baseline", type=Path, metavar="CHECKOUT", help="compare with another, built checkout")
    add("--out", type=Path, metavar="JSON", help="the results; a table and a plot go beside them")
    add("--render", type=Path, nargs="+", metavar="JSON", help="write saved results into the page")
    add("--page", type=Path, default=ROOT / "docs/performance.md", help="default: docs/performance.md")
    add("--command", default="./dev bench", help=argparse.SUPPRESS)
    return parser.parse_intermixed_args()


def main() -> bool:
    options = parse()
    if options.list:
        for row in all_rows(Setting()):
            print(f"{row.name:20}{row.comparisons[0].work}")
    elif options.render:
        try:
            render(merge([Run.load(file) for file in options.render]), options.page)
        except (OSError, ValueError, KeyError, TypeError) as error:
            sys.exit(f"bench: cannot render these results: {error!r}")
    else:
        return benchmark(options)
    return True


if __name__ == "__main__":
    sys.exit(not main())
