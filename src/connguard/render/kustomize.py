"""`kustomize build`, on a copy whose every reference has been checked."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from connguard.files.tree import folder_of, is_within
from connguard.formats import kustomization, yaml
from connguard.formats.kustomization import INCLUDES, PLUGINS
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.findings import excluding, gap
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Value, plain
from connguard.render import helm, programs
from connguard.render.job import DOCUMENT_START, Job, Part, as_json
from connguard.render.remote_bases import Known, RemoteBases, is_remote

_ORIGIN = regex(r"config\.kubernetes\.io/origin: \|\n(?:.*\n)??\s*(?:path|configuredIn): (.*)")
_SECRET_PLUGINS = regex("sops|secret|vault", re.IGNORECASE)
_HELM_KEYS = frozenset({"helmcharts", "helmglobals"})


def render(job: Job, folder: str, paths: Sequence[str], parts: Sequence[Part], overlay: Value) -> list[Part]:
    """Builds `paths` and already rendered `parts` together, under `overlay`, whose references start at `folder`."""
    stage = _Stage(job, job.tree.repository_of(folder))
    names = Known()
    for path in paths:
        names |= stage.include(path, 0)
    resources = [f"../{stage.staged(path)}" for path in paths] + stage.add_parts(parts, "top", names)
    components = [stage.resolve(folder, item.spelling()) for item in overlay.child("components").elements()]
    for path in components:
        stage.include(path, 0)
    top = {key: plain(job.markers.value(value)) for key, value in overlay.entries().items() if value.present}
    if any(
        kustomization.references(Map({key: item for key, item in overlay.entries().items() if key != "components"}))
    ):
        raise UnreadableError("a patch on it names a file, where only its text is allowed", overlay.source)
    top |= {"resources": resources, "components": [f"../{stage.staged(path)}" for path in components]}
    stage.files["top/kustomization.yaml"] = as_json(top | {"buildMetadata": ["originAnnotations"]})
    job.is_gathered = True
    job.left_out += stage.remote.facts(folder)
    for path, source in list(stage.missing.items())[:1]:
        more = f" and {len(stage.missing) - 1} more" if len(stage.missing) > 1 else ""
        message = f"{path}{more} could not be read: no such file. If a build step makes it, run that first."
        job.left_out.append(gap(Rule.RENDER_FAILED, path, message, source, excluding(folder)))
    command = [*programs.find("kustomize build", "kubectl kustomize"), "--load-restrictor=LoadRestrictionsNone", "top"]
    try:
        output = programs.run(command, stage.files, job.online)
    except UnreadableError as error:
        raise UnreadableError(re.sub(r"(\.\./)?\brepo/", "", error.cause)) from None
    return [Part(text, stage.origin(text) or folder) for text in DOCUMENT_START.split(output)]


class _Stage:
    def __init__(self, job: Job, home: str) -> None:
        self.job, self.tree, self.home = job, job.tree, home
        self.files: dict[str, bytes] = {}
        self.remote = RemoteBases()
        self.missing: dict[str, Source | None] = {}  # manifests that are listed and not there
        self._origins: dict[str, str] = {}
        self._included: dict[str, Known] = {}

    def staged(self, path: str) -> str:
        return posixpath.normpath(f"repo/{posixpath.relpath(path, self.home)}")

    def origin(self, text: str) -> str | None:
        found = _ORIGIN.search(text)
        return self._origins.get(posixpath.normpath(f"top/{found[1].strip(chr(34) + chr(39))}")) if found else None

    def resolve(self, folder: str, reference: str) -> str:
        path = None if is_remote(reference) else self.tree.resolve(folder, reference)
        if path is None or not is_within(path, self.home) or "\\" in reference:
            raise UnreadableError("it names a file outside the repository", Source(folder))
        return path

    def include(self, path: str, depth: int) -> Known:
        """Copies a resource, and returns what is known to be in it."""
        if depth > limits.NESTING_DEPTH:
            raise UnreadableError("its kustomizations include each other", Source(path))
        if path not in self._included:
            if self.tree.is_folder(path):
                self._included[path] = self._kustomization(path, depth)
            else:
                self._included[path] = Known.in_text(self._copy(path).decode("utf-8", "replace"))
        return self._included[path]

    def add_parts(self, parts: Sequence[Part], staged_folder: str, known: Known) -> list[str]:
        names = []
        for part in parts:
            if re.search(r"^kind:", part.text, re.MULTILINE):
                names.append(f"rendered-{len(self.files)}.connguard")
                self._put(f"{staged_folder}/{names[-1]}", part.text.encode(), part.file)
                known |= Known.in_text(part.text)
        return names

    def _put(self, name: str, content: bytes, origin: str) -> None:
        self.files[name], self._origins[name] = content, origin

    def _copy(self, path: str) -> bytes:
        if posixpath.basename(path) in kustomization.FILE_NAMES and self.staged(path) in self.files:
            raise UnreadableError(f"{path} is used both as a kustomization and as a file", Source(path))
        content = self.job.read(path)
        self._put(self.staged(path), content, path)
        return content

    def _documents(self, text: str | bytes, file: str) -> list[Value]:
        found = yaml.documents(text if isinstance(text, str) else text.decode("utf-8-sig", "replace"), file)
        for broken in (document for document in found if isinstance(document, yaml.Broken)):
            raise UnreadableError(f"{file} could not be read: {broken.error.cause}", broken.error.source)
        return [document for document in found if isinstance(document, Value) and document.present]

    def _kustomization(self, folder: str, depth: int) -> Known:
        if (file := kustomization.file_in(self.tree, folder)) is None:
            raise UnreadableError(f"{folder} holds no kustomization.yaml", Source(folder))
        document = next(iter(self._documents(self.job.read(file), file)), ABSENT)
        settings = {
            key.casefold(): value for key, value in document.entries().items() if key.casefold() not in _HELM_KEYS
        }
        if "helmchartinflationgenerator" in settings:
            raise UnreadableError("it uses helmChartInflationGenerator, which helmCharts has replaced", Source(file))
        known = Known()
        resources = {
            key: list(self._resources(folder, settings.pop(key, ABSENT), known, depth)) for key in sorted(INCLUDES)
        }
        # The charts' own numbers are marked as they are rendered.
        for parts in self._charts(folder, kustomization.read(self.tree, folder)):
            resources["resources"] += self.add_parts(parts, self.staged(folder), known)
        plugins = {key: list(self._plugins(folder, settings.pop(key, ABSENT))) for key in sorted(PLUGINS)}
        settings["secretgenerator"] = List([*self._available(folder, settings.get("secretgenerator", ABSENT))])
        settings = self.remote.narrow(settings, known, lambda reference: self._patch(folder, reference))
        if len(known.objects) > limits.YAML_DOCUMENTS:
            raise UnreadableError(f"it builds past the limit of {limits.YAML_DOCUMENTS:,} objects", Source(file))
        self._copy_references(folder, Map(settings))
        written = {key: plain(value) for key, value in settings.items()} | {
            k: v for k, v in (resources | plugins).items() if v
        }
        written["buildmetadata"] = ["originAnnotations"]
        self._put(self.staged(file), as_json(_spelled_as_in(document, written)), file)
        return known

    def _resources(self, folder: str, listed: Value, known: Known, depth: int) -> Iterator[str]:
        for item in listed.elements():
            reference = item.spelling()
            path = self.tree.resolve(folder, reference)
            if is_remote(reference) and not (path and (self.tree.is_file(path) or self.tree.is_folder(path))):
                if self.job.online and not reference.startswith("file:"):
                    yield reference
                else:
                    self.remote.leave_out(item, known)
            elif item.present:
                path = self.resolve(folder, f"./{reference}" if path else reference)
                if path.endswith((".yaml", ".yml", ".json")) and self._is_missing(path):
                    self.missing[path] = item.source
                    continue
                known |= self.include(path, depth + 1)
                yield f"./{posixpath.relpath(path, folder)}"

    def _is_missing(self, path: str) -> bool:
        """Generated manifests, such as an operator's CRDs, are often not committed. The rest can still be counted."""
        return posixpath.basename(path) not in self.tree.on_disk(folder_of(path)) and not self.tree.is_file(path)

    def _charts(self, folder: str, document: Value) -> Iterator[list[Part]]:
        for entry in document.child("helmCharts").elements():
            files: list[str | Value] = [self.resolve(folder, file) for file in kustomization.values_files(entry)]
            # Inline values are merged with valuesFile, and the additional files come after both.
            is_first = entry.child("valuesMerge").text() == "merge" or not entry.child("valuesFile").present
            if (inline := entry.child("valuesInline")).present:
                files.insert(0 if is_first else 1, inline)
            namespace = entry.child("namespace").otherwise(document.child("namespace")).spelling()
            release = helm.Release(entry.child("releaseName").spelling(), namespace, files)
            if local := kustomization.local_chart(self.tree, folder, document, entry):
                yield helm.render(self.job, local, release._replace(name=release.name or "release-name"))
            else:
                chart = helm.RemoteChart(*(entry.child(key).spelling() for key in ("repo", "name", "version")))
                yield helm.render_remote(self.job, chart, release, entry.source or Source(folder))

    def _plugins(self, folder: str, listed: Value) -> Iterator[str]:
        """Kustomize's own generators and transformers, inline. No other is run."""
        for item in listed.elements():
            file = item.source.file if item.source else folder
            if kustomization.is_inline(text := item.spelling()):
                documents = self._documents(text, file)
            elif is_remote(text) or self.tree.is_folder(file := self.resolve(folder, text)):
                documents = [ABSENT]
            else:
                documents = self._documents(self.job.read(file), file)
            for document in documents:
                kind = document.child("kind").spelling()
                keys = [key.casefold() for key in document.entries()]
                is_plain = len(set(keys)) == len(keys) and document.child("apiVersion").text() == "builtin"
                if is_plain and "helm" not in kind.lower():
                    self._copy_references(folder, document)
                    yield as_json(plain(document)).decode()
                elif not _SECRET_PLUGINS.search(kind):  # without its Secret, values are unknown and no figure is wrong
                    message = f"{file} is a Kustomize plugin, which is never run. Scan its rendered output instead."
                    self.job.left_out.append(gap(Rule.RENDER_FAILED, file, message, item.source, excluding(folder)))

    def _available(self, folder: str, generators: Value) -> Iterator[Value]:
        """A Secret's files are seldom committed. Without them its values are unknown, and the rest can be built."""
        for generator in generators.elements():
            with suppress(UnreadableError):
                self._copy_references(folder, generator)
                yield generator

    def _patch(self, folder: str, reference: Value) -> list[Value]:
        if kustomization.is_inline(text := reference.spelling()):
            source = reference.source or Source(folder)
            return self._documents("\n" * source.line + text, source.file)
        return self._documents(self.job.read(path := self.resolve(folder, text)), path)

    def _copy_references(self, folder: str, settings: Value) -> None:
        for reference in kustomization.references(settings):
            self._copy(self.resolve(folder, reference))


def _spelled_as_in(document: Value, written: dict[str, object]) -> dict[str, object]:
    spellings = {key.casefold(): key for key in ("secretGenerator", "buildMetadata", *document.entries())}
    return {spellings.get(key, key): value for key, value in written.items()}
