"""What is measured, against whom, and the targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from results import Comparison, Unit

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
MEMORIES = {"usm": "USM", "svm": "SVM", "buffer": "buffer"}
POOLS = {"buffer": "MemoryPool", "svm": "SVMPool"}

# Few work-items, so that the launch is what costs; and how many launches are queued between waits.
ITEMS, BATCH = 64, 500


class Contender(NamedTuple):
    program: str
    words: str  # its command line; each workload says what its numbers are
    provider: str = ""
    most_samples: int | None = None  # for one so slow that it would use up its row's time
    checkout: str = ""  # another one, whose library and bindings it runs on
    case: str = ""  # sent with each request; those that differ only in this share a process
    layered: bool = False  # it runs over usmcl's layer


@dataclass
class Row:
    """Contenders that take turns. A sample is a repeated piece of work, a figure that a fresh process
    gives, or the time that one takes to start."""

    name: str
    contenders: dict[str, Contender]
    comparisons: list[Comparison]
    unit: Unit = "s"
    method: Literal["repeat", "fresh", "start"] = "repeat"
    weight: float = 1  # its share of the run's time


class Setting(NamedTuple):
    quick: bool = False
    gpu: bool = True
    nvidia: bool = True
    provider: str = "buffer"  # of usmcl's device memory
    intel_cpu: bool = False
    served: bool = True  # the layer gives the device USM, and does not only pass calls on

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def on_gpu(self, target: float) -> float | None:
        return target if self.gpu else None

    def on_nvidia(self, target: float) -> float | None:
        return target if self.nvidia else None


def ours(words: str, kind: str = "device", provider: str = "") -> Contender:
    return Contender("bench_usmcl", f"{kind} {words}", provider)


def python(words: str, kind: str = "device") -> Contender:
    return Contender("with_usmcl.py", f"{kind} {words}")


def raw(words: str, memory: str = "buffer") -> Contender:
    return Contender("bench_raw", f"{memory} {words}")


def layered(words: str, memory: str) -> Contender:
    return raw(words, memory)._replace(layered=True)


def every_raw(words: str) -> dict[str, Contender]:
    return {f"raw {title}": raw(words, memory) for memory, title in MEMORIES.items()}


def every_pyopencl(words: str, like: bool = False) -> dict[str, Contender]:
    suffix, title = ("-like", "empty_like") if like else ("", "PyOpenCL")
    return {
        f"{title}, {pool}": Contender("with_pyopencl.py", f"{memory}{suffix} {words}")
        for memory, pool in POOLS.items()
    }


def amount(size: int) -> str:
    unit, name = next(pair for pair in [(GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")] if size >= pair[0])
    return f"{size // unit} {name}"


def allocation_rows(setting: Setting) -> Iterator[Row]:
    words = f"allocate {4 * KIB}"
    work = "C: alloc + free, 4 KiB"
    yield Row(
        "alloc",
        {"usmcl": ours(words), "raw USM": raw(words, "usm"), "raw SVM": raw(words, "svm")},
        [
            Comparison(work, "usmcl", ["raw SVM"], "speed", 100)
            if setting.nvidia
            else Comparison(work, "usmcl", ["raw USM"], "speed", 10)
        ],
    )

    for name, size in [("alloc-shared", 4 * KIB), ("alloc-shared-large", MIB)]:
        queues = {
            "shared": ours(f"allocate-beside {size} 1"),
            "unshared": ours(f"allocate-beside {size} 0"),
        }
        work = f"C: alloc + free beside an idle shared queue, {amount(size)}"
        yield Row(name, queues, [Comparison(work, "shared", ["unshared"], "time", 2)], weight=0.5)

    many = setting.size(1_000_000, 5000)
    for name, workload, work, bound in [
        ("alloc-live", "allocate-among", "C: alloc + free", 3),
        ("query-live", "query-among", "C: query of a random pointer", None),
    ]:
        crowds = {f"{live:,} live": ours(f"{workload} {4 * KIB} {live}") for live in (many, 1000)}
        label = f"{many:,} live"
        yield Row(name, crowds, [Comparison(f"{work}, {label}", label, ["1,000 live"], "time", bound)])

    for name, size, target in [
        ("touch", setting.size(64 * MIB, MIB), 50),
        ("touch-small", 4 * KIB, None),
    ]:
        work = f"C: alloc, touch, free {amount(size)}"
        yield Row(
            name,
            {"usmcl": ours(f"touch {size}"), **every_raw(f"touch {size}")},
            [
                Comparison(work, "usmcl", ["raw USM", "raw SVM"], "speed", target),
                Comparison(f"{work}, against a buffer", "usmcl", ["raw buffer"], "speed"),
            ],
        )

    yield Row(
        "threads",
        {"two threads": ours(f"threads {4 * KIB} 1"), "one thread": ours(f"threads {4 * KIB} 0")},
        [Comparison("C: two threads allocating at once", "two threads", ["one thread"], "speed", 1)],
    )


def footprint_rows(setting: Setting) -> Iterator[Row]:
    same, mixed = setting.size(1_000_000, 5000), setting.size(20_000, 200)
    crowds = {
        f"{same:,} of 4 KiB": ours(f"bookkeeping {4 * KIB} {same}"),
        f"{mixed:,} of 64 B to 1 MiB": ours(f"bookkeeping 0 {mixed}"),
    }
    bounds = [
        Comparison(f"Bookkeeping for each of {name}", name, [], "most", target)
        for name, target in zip(crowds, (64, None), strict=True)
    ]
    yield Row("bookkeeping", crowds, bounds, "B", "fresh", 0.5)

    bound = Comparison("Reserved over live bytes, mixed sizes", "usmcl", [], "most", 1.3)
    yield Row("reserve", {"usmcl": ours(f"reserve {mixed}")}, [bound], "x", "fresh", 0.3)

    # A CPU's device memory is host RAM. The quick pass runs it there only to check it.
    if setting.gpu or setting.quick:
        size = setting.size(GIB, MIB)
        work, words = (
            f"Host RAM added by {amount(4 * size)} of used device memory",
            f"host-ram {size} 4",
        )
        bound = Comparison(work, "usmcl", ["raw buffer"], "under", 256 * MIB)
        yield Row(
            "host-ram", {"usmcl": ours(words), "raw buffer": raw(words)}, [bound], "B", "fresh", 2
        )


def launch_comparisons(language: str, caller: str, setting: Setting) -> list[Comparison]:
    """A driver's cost depends on the sort of memory, so the target is for the sort that usmcl uses."""
    work = f"{language}: queued launch"
    rivals = {memory: f"{caller} {title}" for memory, title in MEMORIES.items()}
    return [
        Comparison(work, "usmcl", [rivals[setting.provider]], "time", 1.1),
        Comparison(f"{work}, against any raw memory", "usmcl", list(rivals.values()), "time"),
    ]


def launch_rows(setting: Setting) -> Iterator[Row]:
    numbers = f"{ITEMS} {setting.size(BATCH, 10)}"
    words = f"launches {numbers}"
    comparisons = launch_comparisons("C", "raw", setting)
    yield Row("launch", {"usmcl": ours(words), **every_raw(words)}, comparisons, weight=1.5)

    many = setting.size(100_000, 1000)
    for provider in MEMORIES:
        # The workload's own arrays are six of them.
        crowds = {
            f"{live:,} live": ours(f"{words} {live - 6}", provider=provider) for live in (many, 10)
        }
        work = f"C: queued launch, {many:,} live, {provider} provider"
        comparison = Comparison(work, f"{many:,} live", ["10 live"], "time", 1.2)
        yield Row(f"launch-live-{provider}", crowds, [comparison])

    rivals = {
        f"ccall, {title}": Contender("with_ccall.jl", f"{memory} {words}")
        for memory, title in MEMORIES.items()
    }
    julia = Contender("with_usmcl.jl", f"device {words}")
    comparisons = launch_comparisons("Julia", "ccall,", setting)
    yield Row("julia-launch", {"usmcl": julia, **rivals}, comparisons, weight=2.5)

    julia = Contender("with_usmcl.jl", f"device heap {numbers}")
    comparison = Comparison("Julia: heap allocation of a launch", "usmcl", [], "most", 0)
    yield Row("julia-heap", {"usmcl": julia}, [comparison], "B", "fresh", 0.3)


def python_rows(setting: Setting) -> Iterator[Row]:
    def row(name: str, work: str, words: str, scale: Literal["speed", "time"], target: float) -> Row:
        rivals = every_pyopencl(words)
        comparison = Comparison(
            f"Python: {work}, against PyOpenCL", "usmcl", list(rivals), scale, target
        )
        return Row(f"python-{name}", {"usmcl": python(words), **rivals}, [comparison], weight=1.5)

    words = f"launches {ITEMS} {setting.size(BATCH, 10)}"
    launch = row("launch", "queued launch", words, "time", 1 if setting.intel_cpu else 0.75)
    launch.contenders["CuPy"] = Contender("with_cupy.py", f"device {words}")
    work = "Python: queued launch, against CuPy's RawKernel"
    launch.comparisons.append(Comparison(work, "usmcl", ["CuPy"], "time", 1.1))
    yield launch

    yield row("read", "launch, then read 1 KiB", f"launch-and-read {KIB // 4}", "time", 1)

    empty = row("empty", "empty and drop", f"empties {KIB}", "speed", 5)
    likes = every_pyopencl(f"empties {KIB}", like=True)
    empty.contenders |= likes
    work = "Python: empty and drop, against PyOpenCL's empty_like"
    empty.comparisons.append(Comparison(work, "usmcl", list(likes), "time", 0.5))
    yield empty

    words = f"conjugate-gradients 100 {setting.size(50, 5)}"
    yield row("cg", "a step of conjugate gradients", words, "speed", 1 if setting.intel_cpu else 1.5)

    start = row("start", "second start to first result", f"first-result {ITEMS}", "speed", 1.5)
    start.method, start.weight = "start", 2
    yield start


def transfer_rows(setting: Setting) -> Iterator[Row]:
    """Python's `set` and `get`. One process of each library serves all the sizes of a row."""
    if not (setting.gpu or setting.quick):
        return
    sizes = [4 * KIB << 2 * power for power in range(10)]
    small = Row("transfer-small", {}, [], "s")
    large = Row("transfer-large", {}, [], "s/B", weight=2)
    for way in ("set", "get"):
        for size in sizes:
            row = small if size < 256 * MIB else large
            name, words = f"{way} {amount(size)}", f"transfers {int(row is large)}"
            moved, most = setting.size(size, min(size, MIB)), 3 if row is large else None
            mine = python(words)._replace(case=f"{way} {moved}", most_samples=most)
            rival = mine._replace(program="with_pyopencl.py", words=f"buffer {words}")
            row.contenders |= {name: mine, f"PyOpenCL, {name}": rival}
            work = f"Python: {name}, against PyOpenCL"
            row.comparisons.append(
                Comparison(work, name, [f"PyOpenCL, {name}"], "time", setting.on_nvidia(1))
            )
            if row is small:
                continue
            pinned = f"raw pinned, {name}"
            row.contenders[pinned] = raw(f"one-way {moved} {int(way == 'get')}")._replace(
                most_samples=most
            )
            if way == "get":
                name = f"get(out=) {amount(size)}"
                row.contenders[name] = mine._replace(case=f"get-into {moved}")
            work = f"Python: {name}, against pinned memory"
            row.comparisons.append(Comparison(work, name, [pinned], "share", setting.on_nvidia(0.7)))
    yield from (small, large)


def wait_rows(setting: Setting) -> Iterator[Row]:
    """A CPU's driver may count on the waiting thread to run its share of the kernel."""
    words = f"churn {setting.size(1 << 16, 256)} {setting.size(4000, 10)}"
    callers = {"Python": python(words), "Julia": Contender("with_usmcl.jl", f"device {words}")}
    target = 0.95 if setting.intel_cpu else None
    comparisons = [
        Comparison(f"{name}: await a compute-bound kernel, against C", name, ["raw C"], "share", target)
        for name in callers
    ]
    yield Row("await", {**callers, "raw C": raw(words)}, comparisons, weight=2)


def copy_rows(setting: Setting) -> Iterator[Row]:
    size = setting.size(GIB, 16 * MIB)
    words, work = f"round-trip {size} 0", f"Copy {amount(size)} of ordinary memory there and back"
    comparison = Comparison(work, "usmcl", ["raw buffer"], "speed", setting.on_nvidia(3))
    yield Row("copy", {"usmcl": ours(words), "raw buffer": raw(words)}, [comparison], "s/B", weight=2.5)

    size = setting.size(256 * MIB, MIB)
    words, work = f"round-trip {size} 1", f"Copy {amount(size)} of host-kind memory there and back"
    comparison = Comparison(work, "usmcl", ["raw pinned"], "share", setting.on_nvidia(0.95))
    yield Row("copy-pinned", {"usmcl": ours(words), "raw pinned": raw(words)}, [comparison], "s/B")

    side = setting.size(512, 32)
    words, work = f"face {side}", f"Copy the worst face of a {side}³ grid, and wait"
    comparison = Comparison(work, "usmcl", ["raw kernel"], "time", setting.on_gpu(1.5))
    yield Row("face", {"usmcl": ours(words), "raw kernel": raw(words)}, [comparison])


def triad_rows(setting: Setting) -> Iterator[Row]:
    count, side = setting.size(1 << 26, 1 << 16), setting.size(8192, 256)
    prime = setting.size(67_108_859, 65_521)
    sides = setting.size(8191, 251), setting.size(8209, 257)
    for name, round_range, odd, target in [
        ("prime", f"{count} 0", [prime], 0.9 if setting.nvidia else 0.85),
        ("prime-2d", f"{side} {side}", list(sides), 0.85),
    ]:
        words = "triad " + " ".join(map(str, odd))
        work = "Triad over a prime range, " + " by ".join(f"{extent:,}" for extent in odd)
        yield Row(
            name,
            {
                "prime": ours(words),
                "round count": ours(f"triad {round_range}"),
                "raw buffer": raw(words)._replace(most_samples=2),
            },
            [
                Comparison(work, "prime", ["round count"], "share", target),
                Comparison(f"{work}, against one raw launch", "prime", ["raw buffer"], "speed"),
            ],
            "s/B",
            weight=2.5,
        )

    shared = f"Triad on {amount(4 * count)} shared arrays"
    for name, wait, kinds in [
        ("triad", 0, {"device": ("Triad on device memory", 0.97), "shared": (shared, 0.97)}),
        ("triad-wait", 1, {"shared": (f"{shared}, with waits", 0.97)}),
    ]:
        rivals = {
            "raw buffer": raw(f"triad {count} 0 0 1 {wait}"),
            "raw buffer, groups of 256": raw(f"triad {count} 0 256 1 {wait}"),
        }
        contenders = {kind: ours(f"triad {count} 0 0 1 {wait}", kind) for kind in kinds}
        comparisons = [
            Comparison(work, kind, list(rivals), "share", setting.on_gpu(target))
            for kind, (work, target) in kinds.items()
        ]
        yield Row(name, contenders | rivals, comparisons, "s/B", weight=2.5)


def shared_rows(setting: Setting) -> Iterator[Row]:
    size = setting.size(256 * MIB, MIB)
    work = f"Python: launch, wait, and one element of {amount(size)} through a kept view"
    view = python(f"kept-view {size // 4}", "shared")
    yield Row(
        "shared-view", {"usmcl": view}, [Comparison(work, "usmcl", [], "most", setting.on_gpu(150e-6))]
    )

    work = f"C: read every page of {amount(size)} of shared memory after a kernel"
    readers = {
        "usmcl": ours(f"read-pages {size} 1", "shared"),
        "raw pinned": raw(f"read-pages {size} 0"),
    }
    yield Row(
        "shared-scan",
        readers,
        [Comparison(work, "usmcl", ["raw pinned"], "share", setting.on_gpu(0.5))],
        "s/B",
    )

    many, words = setting.size(100_000, 1000), f"launches {ITEMS} {setting.size(BATCH, 10)}"
    for name, each, kind, title in [
        ("small", 64, "shared", "of 64 B"),
        ("pages", 4 * KIB, "shared", "of 4 KiB"),
        ("uses", 4 * KIB, "shared-uses", "of 4 KiB, with uses"),
    ]:
        crowds = {f"{live:,} live": ours(f"{words} {live - 6} {each}", kind) for live in (many, 10)}
        work = f"C: queued launch, {many:,} live shared allocations {title}"
        yield Row(
            f"shared-live-{name}",
            crowds,
            [Comparison(work, f"{many:,} live", ["10 live"], "time", 1.2)],
            weight=0.7,
        )


def layer_rows(setting: Setting) -> Iterator[Row]:
    """Both sides are the raw worker. The layer's USM is the sort of memory that usmcl uses."""
    words = f"launches {ITEMS} {setting.size(BATCH, 10)}"
    launches = [("passing calls on", setting.provider, setting.provider, 1.02)]
    if setting.served:
        launches = [("on USM", "usm", setting.provider, 1.1), ("on buffers", "buffer", "buffer", 1.1)]
    row = Row("layer-launch", {}, [], weight=1.5)
    for title, above, below, target in launches:
        name, rival = f"layer, {MEMORIES[above]}", f"raw {MEMORIES[below]}"
        row.contenders |= {name: layered(words, above), rival: raw(words, below)}
        row.comparisons.append(
            Comparison(f"Layer: queued launch {title}", name, [rival], "time", target)
        )
    yield row

    count = setting.size(1 << 26, 1 << 16)
    words, work = f"triad {count} 0 256 1", f"Layer: triad on {amount(4 * count)} shared arrays"
    rivals = {"layer, device": layered(words, "usm"), "raw buffer": raw(words)}
    comparison = Comparison(work, "layer, shared", list(rivals), "share", setting.on_gpu(0.95))
    yield Row(
        "layer-triad",
        {"layer, shared": layered(words, "shared"), **rivals},
        [comparison],
        "s/B",
        weight=2,
    )


def build_rows(setting: Setting) -> Iterator[Row]:
    for name, count in [("build", setting.size(100, 10)), ("build-small", 1)]:
        words, work = (
            f"build {count}",
            f"C: cold build of {count} kernel{'s' * (count > 1)} with structs",
        )
        comparison = Comparison(work, "usmcl", ["raw"], "time", 1.2)
        yield Row(name, {"usmcl": ours(words), "raw": raw(words)}, [comparison], weight=2)


def all_rows(setting: Setting) -> list[Row]:
    groups = [
        allocation_rows,
        footprint_rows,
        launch_rows,
        python_rows,
        transfer_rows,
        wait_rows,
        copy_rows,
        triad_rows,
        shared_rows,
        layer_rows,
        build_rows,
    ]
    return [row for group in groups for row in group(setting)]


def against(checkout: str, row: Row) -> Row:
    """The row's usmcl contenders, each against itself on another checkout."""
    contenders: dict[str, Contender] = {}
    comparisons = []
    for comparison in row.comparisons:
        name, earlier = comparison.ours, f"{comparison.ours}, baseline"
        if name not in contenders:
            contenders |= {
                name: row.contenders[name],
                earlier: row.contenders[name]._replace(checkout=checkout),
            }
            comparisons.append(Comparison(comparison.work, name, [earlier], "time", 1.1))
    return replace(row, contenders=contenders, comparisons=comparisons)
