"""A chart's files, with the dependencies that the repository holds."""

import io
import posixpath
import zlib
from collections.abc import Iterator
from dataclasses import field

from connguard.files.tree import folder_of, join
from connguard.formats import yaml
from connguard.formats.published_charts import source_of_dependency
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value, plain
from connguard.render.job import Job, as_json

# A schema can make Helm fetch a URL, and a lock file would no longer match.
_LEFT_BEHIND = frozenset({"values.schema.json", "Chart.lock", "requirements.lock", "requirements.yaml"})
_FILES_IN_USE = regex(rb"\.Files\b")
_ARCHIVES = (".tgz", ".tar.gz")


@record
class Chart:
    home: str  # its folder, or the archive that holds it
    files: dict[str, bytes]
    metadata: Value = ABSENT
    defaults: Value = ABSENT
    subcharts: dict[str, "Chart"] = field(default_factory=dict)  # by name
    dependencies: list[Value] = field(default_factory=list)  # those that are present
    missing: list[Value] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.metadata.child("name").spelling()

    def file(self, name: str) -> str:
        return self.home if self.home.endswith(_ARCHIVES) else join(self.home, name)

    def subchart(self, alias: str) -> "Chart | None":
        names = (entry.child("name").spelling() for entry in self.dependencies if alias_of(entry) == alias)
        return self.subcharts.get(next(names, alias))

    def template(self, printed: str) -> str:
        """The file behind a path that Helm prints, less the chart's name."""
        first, _, rest = printed.partition("/")
        alias, _, inner = rest.partition("/")
        subchart = self.subchart(alias) if first == "charts" else None
        return subchart.template(inner) if subchart else self.file(printed)

    def staged(self, online: bool) -> dict[str, bytes]:
        metadata = {key: plain(value) for key, value in self.metadata.entries().items()}
        fetched = self.missing if online else []
        local = [_entry(entry, self.subcharts[entry.child("name").spelling()]) for entry in self.dependencies]
        metadata |= {"apiVersion": "v2", "dependencies": [*local, *map(plain, fetched)]}
        metadata |= {key: self.metadata.child(key).spelling() for key in ("version", "appVersion")}
        files = {name: data for name, data in self.files.items() if name not in _LEFT_BEHIND}
        for name, subchart in self.subcharts.items():
            files |= {f"charts/{name}/{inner}": data for inner, data in subchart.staged(False).items()}
        return files | {"Chart.yaml": as_json(metadata)}


def alias_of(dependency: Value) -> str:
    return dependency.child("alias").otherwise(dependency.child("name")).spelling()


def _entry(dependency: Value, subchart: Chart) -> dict[str, object]:
    entry = {key: plain(value) for key, value in dependency.entries().items()}
    return entry | {"repository": "", "version": subchart.metadata.child("version").spelling()}


def load(job: Job, folder: str, depth: int = 0) -> Chart:
    tree = job.tree
    names = {posixpath.relpath(file, folder) for path in tree.below(folder) for file in _through_links(job, path)}
    # `helm dependency build` leaves archives that git is usually told to ignore.
    names |= {f"charts/{name}" for name in tree.on_disk(join(folder, "charts")) if name.endswith(_ARCHIVES)}
    needed = {name for name in names if name.startswith(("templates/", "charts/"))}
    needed |= names & {"Chart.yaml", "values.yaml", "requirements.yaml", ".helmignore"}
    needed |= names & {"templates", "charts"}  # links that lead nowhere in the repository
    files = {name: job.read(join(folder, name), _is_marked(name)) for name in sorted(needed)}
    for name in (name for name, data in files.items() if name.endswith((".yaml", ".yml")) and b"\0" in data):
        raise UnreadableError(f"{join(folder, name)} is binary or UTF-16, and has to be saved as UTF-8")
    if any(map(_FILES_IN_USE.search, files.values())):
        for name in sorted(names - needed):
            files[name] = job.read(join(folder, name), _is_marked(name))
    return _assemble(job, folder, files, depth)


def _through_links(job: Job, path: str, depth: int = 0) -> Iterator[str]:
    """A link to a folder is listed as one file."""
    job.count(0)
    names = job.tree.on_disk(path) if "." not in posixpath.basename(path) and depth < limits.MODULE_DEPTH else ()
    if not names:
        yield path
    for name in names:
        yield from _through_links(job, f"{path}/{name}", depth + 1)


def _is_marked(name: str) -> bool:
    return not name.endswith((*_ARCHIVES, "Chart.yaml", "requirements.yaml", ".tpl", ".txt", ".md", ".helmignore"))


def _assemble(job: Job, home: str, files: dict[str, bytes], depth: int) -> Chart:
    if depth > limits.MODULE_DEPTH:
        raise UnreadableError(f"its dependencies nest past the limit of {limits.MODULE_DEPTH} levels", Source(home))
    chart = Chart(home, {name: data for name, data in files.items() if not name.startswith("charts/")})
    chart.metadata = _parse(chart, "Chart.yaml")
    chart.defaults = _parse(chart, "values.yaml", lenient=True)
    for where, inner in _packed(job, chart, files):
        subchart = _assemble(job, where, inner, depth + 1)
        chart.subcharts[subchart.name] = subchart
    listed = chart.metadata.child("dependencies").otherwise(_parse(chart, "requirements.yaml").child("dependencies"))
    for dependency in listed.elements():
        name, folder = dependency.child("name").spelling(), source_of_dependency(job.tree, home, dependency)
        is_fetched = name in chart.subcharts and not dependency.child("repository").spelling().startswith("file:")
        if folder and not is_fetched and job.tree.is_file(join(folder, "Chart.yaml")):
            chart.subcharts[name] = load(job, folder, depth + 1)
        (chart.dependencies if name in chart.subcharts else chart.missing).append(dependency)
    return chart


def _parse(chart: Chart, name: str, lenient: bool = False) -> Value:
    try:
        return yaml.document(chart.files.get(name, b"").decode("utf-8-sig", "replace"), chart.file(name))
    except UnreadableError as error:
        if lenient:
            return ABSENT
        raise UnreadableError(f"{name} could not be read: {error.cause}", error.source) from None


def _packed(job: Job, chart: Chart, files: dict[str, bytes]) -> Iterator[tuple[str, dict[str, bytes]]]:
    """The charts in charts/, as archives or as folders."""
    for name, data in files.items():
        if folder_of(name) == "charts" and name.endswith(_ARCHIVES):
            yield chart.file(name), dict(_unpack(job, data, chart.file(name)))
        elif folder_of(folder_of(name)) == "charts" and name.endswith("/Chart.yaml"):
            prefix = name.removesuffix("Chart.yaml")
            inner = {path.removeprefix(prefix): data for path, data in files.items() if path.startswith(prefix)}
            yield chart.file(folder_of(name)), inner


def _unpack(job: Job, data: bytes, path: str) -> Iterator[tuple[str, bytes]]:
    import tarfile  # slow to load

    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:gz") as archive:
            for member in archive:
                job.count(member.size)
                name = posixpath.normpath(member.name).partition("/")[2]
                if member.isfile() and not name.startswith(("..", "/")) and (file := archive.extractfile(member)):
                    yield name, file.read()
    except (tarfile.TarError, zlib.error, EOFError, OSError):
        raise UnreadableError(f"{path} is not a chart archive", Source(path)) from None
