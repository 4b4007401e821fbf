"""Charts as the releases in scripts and deploy tools have them, where that is more than their own files say."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import reduce

from connguard.files.tree import Tree, folder_of, join
from connguard.formats.published_charts import source_of
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.names import some_of
from connguard.model.ranges import Range
from connguard.model.rules import Rule
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Value, alternatives, keyed_leaves, merged
from connguard.render.helm import unread_release
from connguard.scripts.shell.assignments import HOLE
from connguard.units.deploy_time.releases import Release
from connguard.units.deploy_time.revising import by_path, replacing, revised, with_gaps
from connguard.units.deploy_time.runs import is_size
from connguard.units.file_names import is_named_like
from connguard.units.find.scope import Scope, deployment_files
from connguard.units.path_words import DEFAULT, environment_in
from connguard.units.plan import Plan, Tool, judged_in, scripted
from connguard.units.values_files import nested, read_values, typed

_MOST_RENDERS = 3  # of releases that are sized alike


def with_releases(scope: Scope, plans: Sequence[Plan], found: Sequence[Release]) -> list[Plan]:
    by_chart = by_path(plans, Tool.HELM)
    releases: dict[str, list[Release]] = defaultdict(list)
    remote: dict[tuple[str, str], Plan] = {}
    for release in found:
        charts = _charts(scope.tree, release, by_chart.keys())
        for chart in charts:
            releases[chart].append(release)
        for plan in () if charts or (by_chart and release.chart.endswith(HOLE)) else _of_remote(scope, release):
            remote.setdefault((plan.release, plan.environment), plan)
    changed = {chart: _Chart(scope.tree, chart, by_chart[chart]).plans(own) for chart, own in releases.items()}
    return [*revised(plans, Tool.HELM, changed), *remote.values()]


class _Chart:
    def __init__(self, tree: Tree, folder: str, inferred: Sequence[Plan]) -> None:
        self.tree, self.folder, self.inferred = tree, folder, inferred

    def plans(self, releases: Sequence[Release]) -> list[Plan]:
        """The releases of one job add up. Of an environment's jobs the largest is read, and another's more is a gap."""
        jobs: dict[str, dict[tuple[str, str], list[Release]]] = defaultdict(lambda: defaultdict(list))
        for release in (each for written in releases for each in _for_each_file(self.tree, written, self.folder)):
            jobs[release.environment][release.call.file, release.call.command.job].append(release)
        made: list[Plan] = []
        for own in (job.values() for job in jobs.values()):
            largest = max(own, key=lambda job: (len(_distinct(job)), sum(map(self._says_more, job))))
            if len(_distinct(largest)) > 1 or any(map(self._says_more, largest)):
                made += self._plans_of(_distinct(largest))
        plans = replacing(self.inferred, made)
        gaps: dict[Plan, list[Finding]] = defaultdict(list)
        for environment, job in ((name, job) for name, own in jobs.items() for job in own.values()):
            judged = judged_in([environment], plans)
            for plan in judged:
                gaps[plan] += self._gaps(job, judged)
        return [with_gaps(plan, gaps[plan]) for plan in plans]

    def _plans_of(self, releases: Sequence[Release]) -> Iterator[Plan]:
        """Each render starts helm twice, so of many releases that are sized alike, one stands for all."""
        alike: dict[object, list[Release]] = defaultdict(list)
        for each in releases:
            sizes = [(key, value.spelling()) for key, value in each.settings.items() if _may_size(key)]
            alike[*each.files, *sizes].append(each)
        for first, *others in alike.values():
            if len(others) < _MOST_RENDERS:
                yield from map(self._plan, (first, *others))
            else:
                why = f"{first.call.file} installs its chart {len(others) + 1} times"
                copies = Range(1, len(others) + 1, Origin.UNKNOWN, "releases", first.call.source, why)
                yield replace(self._plan(first), copies=copies)

    def _says_more(self, release: Release) -> bool:
        """It raises a size, switches something on, or takes an environment's file that no unit has."""
        used = {file for plan in self.inferred for file in plan.inputs}
        is_new = any(self.tree.is_file(file) and file not in used and environment_in(file) for file in release.files)
        raised = self._raised(release, judged_in([release.environment], self.inferred))
        return is_new or any(value.text() is not None for value in raised.values())

    def _raised(self, release: Release, plans: Sequence[Plan]) -> dict[str, Value]:
        """What it may set above what the plans have."""
        own = self._plan(release)
        plans = [plan for plan in plans if own.inputs[-1:] == plan.inputs[-1:] != ()] or plans
        inputs = [file for file in own.inputs if not all(file in plan.inputs for plan in plans)]
        given = {".".join(keys): value for keys, value in keyed_leaves(self._values(inputs, ())) if keys}
        held = [self._values((join(self.folder, "values.yaml"), *plan.inputs), plan.values) for plan in plans]
        return {
            key: value
            for key, value in (given | dict(release.settings)).items()
            if all(_exceeds(key, value, values.get(*key.split("."))) for values in held)
        }

    def _values(self, files: Sequence[str], more: Sequence[Value]) -> Value:
        return reduce(merged, (*(read_values(self.tree, file) for file in files), *more), ABSENT)

    def _plan(self, release: Release) -> Plan:
        files = (file for file in release.files if self.tree.is_file(file) and file != join(self.folder, "values.yaml"))
        known = (
            (key, value) for key, value in release.settings.items() if value.present and "${" not in value.spelling()
        )
        values = tuple(nested(key, typed(value)) for key, value in known if "[" not in key)
        name, namespace = ("" if HOLE in each else each for each in (release.name, release.namespace))
        return scripted(Tool.HELM, self.folder, tuple(files), release.environment, name, namespace, values)

    def _gaps(self, job: Sequence[Release], plans: Sequence[Plan]) -> Iterator[Finding]:
        raised = {key: value for release in job for key, value in self._raised(release, plans).items()}
        given = (file for each in job for file in each.files if not is_named_like("sizes_nothing", file))
        absent = sorted((file for file in given if not self.tree.is_file(file)), key=lambda file: HOLE in file)
        call, environment, source = job[0].call, job[0].environment, job[0].call.source
        if any(each.call.command.repeats and HOLE in each.name + each.namespace for each in job) and not environment:
            cause = f"installs {self.folder} once for each of a list that is not known"
        elif raised:
            cause = f"gives {self.folder} values that are not counted: {some_of(sorted(raised))}"
            source = next(iter(raised.values())).source or source
        elif absent and HOLE not in absent[0]:
            cause = f"gives {self.folder} {absent[0]}, which is not in the repository"
        elif absent and not any(plan.inputs for plan in plans):  # or else it is taken for one of those
            cause = f"gives {self.folder} a values file that is not in the repository"
        else:
            return
        entries = ", ".join(self._entry(each, raised.keys()) for each in _distinct(job))
        closed_by = Declaration("environments", environment or DEFAULT, (("helm", f"[{entries}]"),))
        message = f"{call.file} {cause}. Configure its releases, or exclude it if it deploys nothing that lasts."
        yield gap(Rule.UNREAD_VALUES, f"{call.file} {self.folder} {environment}".strip(), message, source, closed_by)

    def _entry(self, release: Release, sizes: Set[str]) -> str:
        settings = ((key, value.integer()) for key, value in release.settings.items() if key in sizes)
        given = ", ".join(f"{json.dumps(key)}: {number or 'N'}" for key, number in settings)
        files = [file if self.tree.is_file(file) else "<file>" for file in release.files]
        fields = {
            "chart": json.dumps(self.folder),
            "release": json.dumps(release.name) if release.name and HOLE not in release.name else "",
            "values": json.dumps(files) if files else "",
            "set": f"{{{given}}}" if given else "",
        }
        return "{" + ", ".join(f"{key}: {text}" for key, text in fields.items() if text) + "}"


def _distinct(job: Sequence[Release]) -> list[Release]:
    """A later command for one release takes the place of an earlier one."""
    named = {(each.name, each.namespace): each for each in job if HOLE not in each.name + each.namespace}
    return list(named.values()) or [job[-1]]


def _may_size(key: str) -> bool:
    return key.endswith(".enabled") or is_size(key)


def _exceeds(key: str, value: Value, held: Value) -> bool:
    """A variable may hold anything, so it counts only in place of a number."""
    if key.endswith(".enabled") and value.text() is not None:
        return bool(value.flag()) and held.flag() is False and (is_size(key) or key.count(".") == 1)
    if not is_size(re.sub(r"\[\d+\]", "", key)):
        return False
    numbers = [each.integer() for each in alternatives(value)]
    if None in numbers:
        return "${" in value.spelling() and held.integer() is not None
    return max(number or 0 for number in numbers) > (held.integer() or 0)


def _for_each_file(tree: Tree, release: Release, chart: str) -> list[Release]:
    """values-$ENV.yaml stands for the file of each environment. A file that is not found stays as it is written."""
    found = [_files(tree, release, written, chart) or [written] for written in release.files]
    names = {environment_in(file) for files in found if len(files) > 1 for file in files} - {""}
    return [
        release._replace(
            files=[file for files in found for file in files if len(files) == 1 or environment_in(file) == name],
            environment=name or release.environment,
        )
        for name in sorted(names) or [""]
    ]


def _files(tree: Tree, release: Release, written: str, chart: str) -> list[str]:
    """The command's working folder may not be known, so the chart's own is tried too."""
    call = release.call
    tries = (call, *(call._replace(file=join(home, "_")) for home in (chart, folder_of(chart))))
    files = deployment_files(tree)
    is_any = posixpath.splitext(posixpath.basename(written))[0] == HOLE and "/" not in written.strip("./")
    return [] if is_any else next(filter(None, (each.matches(tree, written, files) for each in tries)), [])


def _charts(tree: Tree, release: Release, charts: Set[str]) -> list[str]:
    """By its path, or the end of it. A variable is the only chart, and a registry's is the one that is published."""
    written = posixpath.normpath(release.chart)
    if not release.is_remote and (found := release.call.matches(tree, written, charts)):
        return found if HOLE not in written or len(found) == 1 else []
    if written == "." or posixpath.basename(written).startswith(HOLE):
        return list(charts) if len(charts) == 1 else []
    tail = re.sub(rf"^(?:.*{re.escape(HOLE)}/|(?:\.\./)+)", "", written)
    published = source_of(tree, re.sub(r"-[^-]*\.tgz\Z", "", posixpath.basename(written)), written)
    return [chart for chart in sorted(charts) if f"/{chart}".endswith(f"/{tail}") or chart == published][:1]


def _of_remote(scope: Scope, release: Release) -> Iterator[Plan]:
    """A client of unknown size, if its values show a sign of SQL."""
    tree, call = scope.tree, release.call
    is_local = release.chart.startswith((".", "/", HOLE)) or any(map(tree.is_folder, call.paths(tree, release.chart)))
    if is_local and not release.is_remote:
        return
    for each in _for_each_file(tree, release, "."):
        files = tuple(file for file in each.files if tree.is_file(file))
        given = (*(read_values(tree, file) for file in files), *(nested(*pair) for pair in each.settings.items()))
        chart = posixpath.basename(each.chart).partition(":")[0]
        name, namespace = chart if HOLE in each.name else each.name or chart, each.namespace.replace(HOLE, "")
        if given and any(scope.holds(path) for path in files or [call.file]):
            unread = unread_release(name, chart, namespace, call.source, reduce(merged, given))
            yield scripted(Tool.FILE, call.file, files, each.environment, name, content=(unread,))
