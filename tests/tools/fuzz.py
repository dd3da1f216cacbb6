"""The libFuzzer targets of tests/fuzz, as jobs."""

from jobs import ROOT, Job
from machine import FUZZ, NOT_PINNED

FOLDER = ROOT / "tests/fuzz"


def fuzz_job(name: str, seconds: int) -> Job:
    """With 0 seconds, it runs the seeds and no more. What else it finds stays in the build."""
    found = FUZZ.folder / "found" / name
    found.mkdir(parents=True, exist_ok=True)
    seeds = FUZZ.folder / "tests/kernel/spirv" if name == "spirv" else FOLDER / "seeds" / name
    work = [f"-max_total_time={seconds}", str(found)] if seconds else ["-runs=0"]
    options = [f"-artifact_prefix={found}-", "-timeout=10", "-verbosity=0", "-print_final_stats=1"]
    command = [str(FUZZ.folder / f"tests/fuzz/fuzz_{name}"), *options, *work, str(seeds)]
    return Job(f"fuzz:{name}", command, lacks=NOT_PINNED, folder=seeds, timeout=seconds + 120)


def fuzz_jobs(seconds: int) -> list[Job]:
    return [fuzz_job(file.stem, seconds) for file in sorted(FOLDER.glob("*.c"))]
