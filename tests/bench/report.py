"""Results as Markdown tables and as a plot."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from results import Comparison, Measured, Outcome, Run, Unit

BEGIN = "<!-- ./dev bench --render writes from here -->"
END = "<!-- to here -->"

SCALES: dict[Unit, list[tuple[float, str]]] = {
    "s": [(1, " s"), (1e-3, " ms"), (1e-6, " µs"), (1e-9, " ns")],
    "s/B": [(1e9, " GB/s")],
    "B": [(1 << 30, " GiB"), (1 << 20, " MiB"), (1 << 10, " KiB"), (1, " B")],
    "x": [(1, "x")],
}


def digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def quantity(cost: float, unit: Unit) -> str:
    value = 1 / cost if unit == "s/B" else cost
    size, name = next((scale for scale in SCALES[unit] if abs(value) >= scale[0]), SCALES[unit][-1])
    return digits(value / size) + name


def summary(outcome: Outcome, unit: Unit) -> str:
    if not outcome.samples:
        return f"failed: {outcome.failed}" if outcome.failed else outcome.absent
    low, median, high = outcome.quartiles
    spread = f" ±{(high - low) / 2 / abs(median):.0%}" if median and len(outcome.samples) > 1 else ""
    return quantity(median, unit) + spread


def ratio(value: float, comparison: Comparison, unit: Unit) -> str:
    if comparison.scale in ("most", "under"):
        return quantity(value, unit)
    if comparison.scale == "share":
        return f"{digits(100 * value)}% of the speed"
    return f"{digits(value)}x the {comparison.scale}"


def cells(comparison: Comparison, row: Measured) -> list[str]:
    failed = [name for name in comparison.rivals if row.outcomes[name].failed]
    rival = next(filter(None, [*failed, comparison.rival, *comparison.rivals]), "")
    target = "none"
    if comparison.target is not None:
        sign = {"speed": "≥", "share": "≥", "under": "<"}.get(comparison.scale, "≤")
        target = f"{sign} {ratio(comparison.target, comparison, row.unit)}"
    return [
        comparison.work,
        summary(row.outcomes[comparison.ours], row.unit),
        f"{rival}: {summary(row.outcomes[rival], row.unit)}" if rival else "",
        "" if comparison.figure is None else ratio(comparison.figure, comparison, row.unit),
        target.partition(" of the ")[0].partition(" the ")[0],
        f"**{comparison.verdict}**"
        if comparison.verdict in ("missed", "failed")
        else comparison.verdict,
    ]


def progress(name: str, row: Measured) -> Iterator[str]:
    """One row for a terminal, with every contender."""
    yield name
    for contender, outcome in row.outcomes.items():
        count = f"  (n = {len(outcome.samples)})" if outcome.samples else ""
        yield f"    {contender:28}{summary(outcome, row.unit)}{count}"
    for comparison in row.comparisons:
        work, _, _, figure, target, verdict = cells(comparison, row)
        yield f"  {work}: " + "; ".join(filter(None, [figure, f"target {target}", verdict]))


def table(run: Run) -> str:
    lines = [["Work", "usmcl", "Against", "Result", "Target", "Verdict"], ["---"] * 6]
    lines += [cells(comparison, row) for row in run.rows.values() for comparison in row.comparisons]
    return "\n".join(
        [
            f"### {run.driver}",
            "",
            f"`{run.command}` on {run.date}. Device: {run.device}. Host: {run.host}. {run.versions}.",
            "",
            *("| " + " | ".join(cell.replace("|", "/") for cell in line) + " |" for line in lines),
            "",
        ]
    )


def margins(run: Run) -> dict[str, float]:
    """How many times better than its target each result is. A bound of 0 has no such figure."""
    return {
        each.work: (each.figure / each.target) ** (1 if each.scale in ("speed", "share") else -1)
        for row in run.rows.values()
        for each in row.comparisons
        if each.target and each.figure and each.figure > 0
    }


def plot(runs: Sequence[Run], file: Path) -> None:
    # A machine that only measures need not have it.
    import matplotlib
    from matplotlib.figure import Figure

    series = [margins(run) for run in runs]
    works = list(dict.fromkeys(work for each in series for work in each))
    figure = Figure(figsize=(9, 1.4 + 0.1 * (len(runs) + 1) * len(works)), layout="constrained")
    axes = figure.subplots()
    height = 0.8 / len(runs)
    for number, (run, each) in enumerate(zip(runs, series, strict=True)):
        places = [works.index(work) - 0.4 + (number + 0.5) * height for work in each]
        axes.barh(places, [margin - 1 for margin in each.values()], height, left=1, label=run.driver)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Margin over the target: left of 1x is a miss")
    axes.set_yticks(range(len(works)), works)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", frameon=False)
    # Text as text keeps the file small, and the salt keeps it the same for the same results.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "usmcl"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})


def render(runs: Sequence[Run], page: Path) -> None:
    """Rewrites the marked part of a page, or adds one at its end, and draws the plot beside it."""
    picture = page.with_suffix(".svg")
    before, marked, rest = (page.read_text() if page.exists() else "").partition(BEGIN)
    if marked and END not in rest:
        raise ValueError(f"{page} has lost its line {END}")
    plot(runs, picture)
    parts = [
        f"{BEGIN}\n",
        f"![Each result's margin over its target]({picture.name})\n",
        *map(table, runs),
    ]
    page.write_text(before + "\n".join([*parts, END]) + (rest.partition(END)[2] or "\n"))
