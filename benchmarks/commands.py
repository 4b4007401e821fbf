"""The table of everything else, each on a small and a large input."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.goals import Row
from benchmarks.workshop import CONNGUARD, Timing, Workshop

HEADINGS = ("Work", "Small", "Large", "Inputs")
_PROJECT = Path(__file__).resolve().parent.parent
_FORMATS = ("terminal", "json", "markdown", "github", "sarif", "gitlab")


def rows(workshop: Workshop) -> Iterator[Row]:
    yield from _commands(workshop)
    yield from _source(workshop)
    for program, generate in (("helm", inputs.chart), ("kustomize", inputs.overlays)):
        if shutil.which(program):
            roots = [workshop.repository(generate(size)) for size in (10, 100)]
            yield from _cold_and_warm(workshop, program.title(), roots, "10 and 100 Deployments")
    yield _action(workshop)


def _row(work: str, time: Callable[[Path], Timing], roots: list[Path], sizes: str) -> Row:
    return work, *(str(time(root)) for root in roots), sizes


def _commands(workshop: Workshop) -> Iterator[Row]:
    roots = [workshop.repository(inputs.deployments(size, over=True)) for size in (10, 1000)]
    row = partial(_row, roots=roots, sizes="10 and 1,000 Deployments, over budget")
    for arguments in (*(("scan", "--format", name) for name in _FORMATS), ("explain", "app-1"), ("fix",)):
        yield row(f"`{' '.join(arguments)}`", lambda root, arguments=arguments: workshop.cold(root, *arguments))

    def hook(root: Path) -> Timing:
        workshop.connguard(root, "scan")
        return workshop.connguard(root, "scan", "--staged", before=workshop.editor(root, stage=True))

    yield row("The hook, warm", hook)
    yield row("`init`", workshop.init)


def _source(workshop: Workshop) -> Iterator[Row]:
    sizes = ((5, 20), (50, 100))
    roots = [workshop.repository(inputs.monorepo(*size)) for size in sizes]
    yield from _cold_and_warm(workshop, "Source reading", roots, "5 services in 100 files, and 50 in 5,000")
    roots = [workshop.repository(inputs.deployments(services)) for services, _ in sizes]
    yield _row("The same without the source", workshop.cold, roots, "5 and 50 Deployments")


def _cold_and_warm(workshop: Workshop, work: str, roots: list[Path], sizes: str) -> Iterator[Row]:
    def warm(root: Path) -> Timing:
        workshop.once([CONNGUARD, "scan"], root)
        return workshop.connguard(root, "scan")

    yield _row(work, workshop.cold, roots, sizes)
    yield _row(f"{work}, warm", warm, roots, sizes)


def _action(workshop: Workshop) -> Row:
    variables = {
        "GITHUB_ACTION_PATH": str(_PROJECT),
        "RUNNER_TEMP": str(workshop.folder),
        "GITHUB_OUTPUT": str(workshop.folder / "outputs.txt"),
    }
    first, again = (workshop.once(["bash", "action/install.sh"], _PROJECT, **variables) for _ in range(2))
    return "The Action's install", str(again), str(first), "a job's second use of it, and its first"
