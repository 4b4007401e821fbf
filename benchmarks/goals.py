"""The table of goals. Each is a ratio within one run, so that it means the same on any machine."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks import inputs
from benchmarks.peers import Peers
from benchmarks.workshop import CONNGUARD, MANIFESTS, Timing, Workshop

Row = tuple[str, ...]

HEADINGS = ("Work", "connguard", "Against", "Ratio", "Goal", "Met")
_MOST_MEGABYTES = 500


def _row(work: str, ours: object, against: str, ratio: str, goal: str, is_met: bool) -> Row:
    return work, str(ours), against, ratio, goal, "yes" if is_met else "no"


def _faster(work: str, ours: Timing, peer: str, theirs: Timing, goal: float) -> Row:
    ratio = theirs.seconds / ours.seconds
    return _row(work, ours, f"{peer}, {theirs}", f"{ratio:.1f}x as fast", f"at least {goal}x", ratio >= goal)


def _within(work: str, ours: Timing, what: str, other: Timing, goal: float) -> Row:
    ratio = ours.seconds / other.seconds
    return _row(work, ours, f"{what}, {other}", f"{ratio:.2f}x as long", f"at most {goal}x", ratio <= goal)


def rows(workshop: Workshop, peers: Peers, tree: Path | None) -> Iterator[Row]:
    name = f"`{tree.name}`" if tree else "200 module calls"
    terraform = workshop.copy(tree) if tree else workshop.repository(inputs.module_calls(200))
    cold = workshop.cold(terraform)
    framework = "terraform" if any(terraform.rglob("*.tf")) else "kubernetes"
    yield _faster(f"Cold, {name}", cold, "Checkov", peers.checkov(terraform, framework), 25)
    if framework == "terraform":
        yield _faster(f"Cold, {name}", cold, "tfparse", peers.tfparse(terraform), 3)
    fleet = workshop.repository(inputs.deployments(1000))
    thousand, checkov = workshop.cold(fleet), peers.checkov(fleet, "kubernetes")
    yield _faster("Cold, 1,000 Deployments", thousand, "Checkov", checkov, 20)
    over = workshop.cold(workshop.repository(inputs.deployments(1000, over=True)))
    yield _faster("Cold, 1,000 Deployments over budget, with remedies", over, "Checkov", checkov, 20)
    bare = workshop.best([sys.executable, "-c", ""], terraform)
    yield from _warm(workshop, f"{name}, one file edited", terraform, bare, 25)
    services = workshop.repository(inputs.monorepo(50, 100) | {"README.md": ""})
    idle = workshop.connguard(services, "scan", "--staged", before=workshop.editor(services, True, ["README.md"]))
    yield _within("The hook, 5,000 files, only a README staged", idle, "bare Python", bare, 12)
    yield from _warm(workshop, "50 services in 5,000 files, a manifest edited", services, bare, 60)
    yield from _warm(workshop, "50 services in 5,000 files, a source file edited", services, bare, 60, ["db.py"])
    yield from _against_base(workshop, name, terraform)
    yield from _against_base(workshop, "1,000 Deployments", fleet)
    yield from _scaling(workshop, thousand)
    yield from _scaling_of_commands(workshop, "clients of {tenth} databases", inputs.clients_of_many, 200, "app-1")
    yield from _scaling_of_commands(workshop, "functions that share {size} files", inputs.functions, 30, "job-1")


def _warm(
    workshop: Workshop, name: str, root: Path, bare: Timing, goal: float, among: Sequence[str] = MANIFESTS
) -> Iterator[Row]:
    workshop.git(root, "reset", "-q", "--hard")
    workshop.once([CONNGUARD, "scan"], root)
    warm = workshop.connguard(root, "scan", before=workshop.editor(root, among=among))
    yield _within(f"Warm, {name}", warm, "bare Python", bare, goal)
    hook = workshop.connguard(root, "scan", "--staged", before=workshop.editor(root, True, among))
    yield _within(f"The hook, {name}", hook, "bare Python", bare, goal)


def _against_base(workshop: Workshop, name: str, root: Path) -> Iterator[Row]:
    workshop.editor(root)()
    both = workshop.cold(root, "scan", "--base", "HEAD")
    yield _within(f"Cold `--base`, {name}, one file changed", both, "one scan", workshop.cold(root), 1.3)


def _scaling(workshop: Workshop, thousand: Timing) -> Iterator[Row]:
    most = workshop.cold(workshop.repository(inputs.deployments(10_000)))
    yield _within("10,000 workloads", most, "1,000", thousand, 12)
    is_small = most.megabytes < _MOST_MEGABYTES
    yield _row("10,000 workloads, peak memory", f"{most.megabytes:.0f} MB", "", "", "under 500 MB", is_small)
    for what, generate, count in (
        ("environments", inputs.environments, 20),
        ("module calls", inputs.module_calls, 200),
    ):
        few, many = (workshop.cold(workshop.repository(generate(size))) for size in (count, 10 * count))
        yield _within(f"{10 * count:,} {what}", many, f"{count:,}", few, 12)


def _scaling_of_commands(
    workshop: Workshop, what: str, generate: Callable[[int], inputs.Files], count: int, workload: str
) -> Iterator[Row]:
    """Over budget, so that a scan works out remedies too."""
    roots = [workshop.repository(generate(size)) for size in (count, 10 * count)]
    name = f"{10 * count:,} {what.format(size=10 * count, tenth=count)}"
    for arguments in (("scan",), ("fix",), ("explain", workload), ("init",)):
        few, many = (workshop.init(root) if "init" in arguments else workshop.cold(root, *arguments) for root in roots)
        yield _within(f"`{arguments[0]}`, {name}", many, "a tenth of each", few, 12)
