"""Which tests run on which drivers."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jobs import ROOT, Job
from machine import (
    ASAN,
    DRIVERS,
    ENV,
    MAIN,
    NOT_PINNED,
    OFFLINE,
    TSAN,
    Build,
    Suite,
    lacking,
    own_vendors,
    vendors,
)


class Configuration(NamedTuple):
    drivers: str
    labels: str  # of the C suites that run on it; tests/CMakeLists.txt explains them
    provider: str = ""
    strict: str = ""  # the strict layer's settings
    layered: bool = False  # usmcl's own layer is on top


CONFIGURATIONS = {
    "pocl": Configuration("pocl", "matrix drivers usm once"),
    "pocl-svm": Configuration("pocl", "matrix", "svm"),
    "pocl-buffer": Configuration("pocl", "matrix", "buffer"),
    "intel": Configuration("intel", "matrix drivers usm"),
    "intel-svm": Configuration("intel", "matrix", "svm"),
    "intel-buffer": Configuration("intel", "matrix", "buffer"),
    "pocl3": Configuration("pocl3", "matrix drivers"),
    "pocl3-buffer": Configuration("pocl3", "matrix", "buffer"),
    "oclgrind": Configuration("oclgrind", "matrix drivers"),
    "both": Configuration("pocl intel", "both"),
    "intel-gpu": Configuration("intel-gpu", "intel-gpu"),
    "intel-gpu+pocl": Configuration("intel-gpu pocl", "intel-gpu"),
    "rusticl": Configuration("rusticl", "rusticl"),
    "strict-usm": Configuration("pocl", "matrix strict", strict="device=pocl"),
    "strict-svm": Configuration(
        "pocl", "matrix strict", strict="hide=usm,hide=fine-svm,hide=addresses"
    ),
    "strict-fine": Configuration("pocl", "matrix strict", strict="hide=usm,hide=addresses"),
    "strict-buffer": Configuration("pocl", "matrix strict", strict="hide=usm,hide=svm"),
    "strict-nvidia": Configuration("pocl", "matrix strict", strict="device=nvidia"),
    "strict-discrete": Configuration("pocl", "matrix strict", strict="device=discrete"),
    "strict-copies": Configuration("pocl", "copies", strict="rule=separate-buffers"),
    "strict-nvidia-copies": Configuration(
        "pocl", "copies", strict="device=nvidia,rule=separate-buffers"
    ),
    "strict-nvidia-buffer": Configuration("pocl", "rules", "buffer", "device=nvidia"),
    "strict-nvidia-svm": Configuration("pocl", "rules", "svm", "device=nvidia"),
    "strict-rocm": Configuration("pocl", "rules", strict="device=rocm"),
    "strict-rusticl": Configuration("pocl", "rules", strict="device=rusticl"),
    "strict-clvk": Configuration("pocl", "rules", strict="device=clvk"),
    "strict-xe2": Configuration("pocl", "rules", strict="device=xe2"),
    "layer-pocl3": Configuration("pocl3", "layer", "usm", layered=True),
    "layer-nvidia": Configuration("pocl", "layer", "usm", "device=nvidia", layered=True),
    "layer-svm": Configuration("pocl", "raw-usm", strict="hide=usm,hide=fine-svm", layered=True),
    "layer-addresses": Configuration("pocl", "raw-usm", strict="hide=usm,hide=svm", layered=True),
    "layer-rocm": Configuration("pocl", "raw-usm", strict="device=rocm", layered=True),
}

# Between them, these reach every provider, and both ways of sharing memory.
SANITIZED = ["pocl", "pocl-buffer", "strict-svm", "strict-nvidia", "both"]
PYTHON = ["pocl", "intel", "strict-nvidia", "oclgrind"]
# The Python tests run on these without the accelerator too.
CTYPES = ["intel", "strict-nvidia"]
# Between them, these reach all of the accelerator.
ACCELERATED = ["accelerator", "launch", "lifetimes", "threads"]
EXAMPLES = ["pocl", "intel", "pocl3"]
# Other libraries build many kernels, and Intel's runtime builds fastest.
INTEROP = ["intel", "intel-svm", "intel-buffer"]
INSTALLS = {"manylinux": "manylinux", "pip": "python", "cmake": "c", "pkg": "julia"}
LAYERED = [name for name, each in CONFIGURATIONS.items() if "layer" in each.labels.split()]

SUPPRESSIONS = ROOT / "tests/tools"
SANITIZER_OPTIONS = {
    # ASan guesses the size of a driver's thread-local block, and a wrong guess crashes the leak check.
    "ASAN_OPTIONS": "allocator_may_return_null=1:intercept_tls_get_addr=0",
    "LSAN_OPTIONS": f"suppressions={SUPPRESSIONS / 'leaks.supp'}:print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": f"suppressions={SUPPRESSIONS / 'races.supp'}:allocator_may_return_null=1"
    # Shared memory moves inside the handler of the fault.
    ":report_signal_unsafe=0",
}


def vendors_of(drivers: str) -> str:
    return vendors(drivers.replace(" ", "-"), [DRIVERS[name].library for name in drivers.split()])


def place(job: Job, name: str, build: Build) -> Job:
    """Makes a job run on a configuration, whatever the caller's own variables select."""
    configuration = CONFIGURATIONS[name]
    variables = {"OCL_ICD_VENDORS": vendors_of(configuration.drivers)}
    for driver in configuration.drivers.split():
        variables |= DRIVERS[driver].variables
        if not DRIVERS[driver].library:
            job.lacks = DRIVERS[driver].title
    if configuration.provider:
        variables["USMCL_PROVIDER"] = configuration.provider
    if configuration.strict:
        variables |= {"OPENCL_LAYERS": str(build.layer), "USMCL_STRICT": configuration.strict}
    if configuration.layered:
        # A loader puts each layer in front of those before it.
        layers = [variables.get("OPENCL_LAYERS"), str(build.folder / "libusmcl_layer.so")]
        variables["OPENCL_LAYERS"] = ":".join(filter(None, layers))
    if build.sanitize:
        # Through a sanitizer's dlopen, the Intel runtime loses its own search path.
        variables |= {**SANITIZER_OPTIONS, "LD_LIBRARY_PATH": f"{ENV}/lib:{ENV}/lib/intel-ocl-cpu"}
    job.name += f":{name}"
    job.variables = {**variables, **job.variables}
    return job


def c_job(group: str, suite: Suite, *words: str) -> Job:
    return Job(f"{group}:{suite.name}", [*suite.command, *words], suite.variables, folder=suite.folder)


def c_jobs(build: Build, suites: Sequence[Suite]) -> Iterator[Job]:
    for name in CONFIGURATIONS if build == MAIN else SANITIZED:
        for suite in suites:
            if not set(suite.labels) & set(CONFIGURATIONS[name].labels.split()):
                continue
            # It shifts a long array many times, and ASan's memmove goes byte by byte.
            if build == ASAN and suite.name == "scatter":
                continue
            if build != TSAN:
                yield place(c_job("asan" if build == ASAN else "c", suite), name, build)
            elif "threads" in suite.labels:
                yield place(c_job("tsan", suite, "thread"), name, build)


def pytest_job(name: str, folder: str | Path, variables: Mapping[str, str], lacks: str = "") -> Job:
    # The strict layer aborts after its report, which pytest's usual capture would swallow.
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--capture=sys",
        "-rfEs",
        "-p",
        "no:cacheprovider",
        folder,
    ]
    return Job(name, command, variables, lacks)


def binding_variables() -> dict[str, str]:
    """How the bindings' tests find the library, and the drivers that some of them choose themselves."""
    variables = MAIN.variables
    if not NOT_PINNED:
        variables |= {"USMCL_TEST_BOTH": vendors_of("pocl intel"), "USMCL_TEST_LAYER": str(MAIN.layer)}
    return variables


def language_jobs() -> Iterator[Job]:
    for name, file in INSTALLS.items():
        yield pytest_job(f"install:{name}", f"tests/install/test_{file}.py", {}, NOT_PINNED)
    variables = binding_variables()
    for name in PYTHON:
        # The system's Python may have no headers.
        wanted = {} if NOT_PINNED else {"USMCL_ACCELERATOR": "1"}
        yield place(pytest_job("python", "tests/python", variables | wanted), name, MAIN)
    for name in CTYPES:
        job = pytest_job("python:ctypes", "tests/python", variables | {"USMCL_ACCELERATOR": "0"})
        yield place(job, name, MAIN)
    for name in EXAMPLES:
        yield place(pytest_job("examples", "tests/examples", variables), name, MAIN)
    for name in INTEROP:
        yield place(pytest_job("interop", "tests/interop", variables, NOT_PINNED), name, MAIN)
    for name in LAYERED:
        yield place(pytest_job("dpctl", "tests/dpctl", variables, NOT_PINNED), name, MAIN)
    yield place(pytest_job("manual", "tests/manual", variables, NOT_PINNED), "pocl", MAIN)
    yield place(pytest_job("header", "tests/header", variables, NOT_PINNED), "pocl", MAIN)
    yield place(pytest_job("model", "tests/model", variables, NOT_PINNED), "pocl", MAIN)
    yield place(pytest_job("report", "tests/report", variables, NOT_PINNED), "both", MAIN)
    yield place(pytest_job("loader", "tests/loader", variables, NOT_PINNED), "pocl", MAIN)
    lacks = NOT_PINNED or lacking("abidiff")
    yield place(pytest_job("stability", "tests/stability", variables, lacks), "pocl", MAIN)
    yield place(pytest_job("bench", "tests/bench", variables), "pocl", MAIN)
    yield pytest_job("generator", "tests/generator", variables, NOT_PINNED)
    yield pytest_job("scan", "tests/scan", variables, NOT_PINNED)
    yield pytest_job("structure", "tests/structure", variables)
    yield pytest_job("tools", "tests/tools", {})
    yield pytest_job("tools:exceptions", "tests/release1", {}, NOT_PINNED)


def sanitized_accelerator_job() -> Job:
    """Python is not built with the sanitizers, so their runtime is preloaded. It leaks by design."""
    runtime = subprocess.check_output([ASAN.compiler, "-print-file-name=libasan.so"], text=True).strip()
    variables = {
        **ASAN.variables,
        "USMCL_ACCELERATOR": "1",
        # The runtime looks for C++'s functions only once, at its start.
        "LD_PRELOAD": f"{runtime}:{ENV}/lib/libstdc++.so.6",
        "ASAN_OPTIONS": SANITIZER_OPTIONS["ASAN_OPTIONS"] + ":detect_leaks=0",
        "PYTHONMALLOC": "malloc",
    }
    first, *others = (f"tests/python/test_{name}.py" for name in ACCELERATED)
    job = pytest_job("asan:accelerator", first, variables, NOT_PINNED)
    job.command = [*job.command, *others]
    return place(job, "pocl", ASAN)


def offline_layer_jobs(suites: Sequence[Suite]) -> Iterator[Job]:
    """The layer's own suites, and the conformance suite, whose first choice is the layer's USM."""
    layers = [os.environ.get("OPENCL_LAYERS"), str(OFFLINE.folder / "libusmcl_layer.so")]
    variables = {"OPENCL_LAYERS": ":".join(filter(None, layers))}
    for suite in suites:
        if "layer" in suite.labels or suite.name == "conformance":
            job = c_job("c", suite)
            job.name += ":layer"
            job.variables = {**variables, **job.variables}
            yield job


def jobs_of(build: Build, suites: Sequence[Suite]) -> list[Job]:
    """The tests that need a build, the slowest first."""
    if build == OFFLINE:
        variables = {**build.variables, "OCL_ICD_VENDORS": own_vendors()}
        jobs = [c_job("c", suite) for suite in suites if {"matrix", "drivers"} & set(suite.labels)]
        jobs += offline_layer_jobs(suites)
        jobs += [pytest_job(name, f"tests/{name}", {}) for name in ("python", "examples", "interop")]
        for job in jobs:
            job.variables = {**variables, **job.variables}
        return jobs
    if build == ASAN:
        return [sanitized_accelerator_job(), *c_jobs(build, suites)]
    return [*(language_jobs() if build == MAIN else []), *c_jobs(build, suites)]
