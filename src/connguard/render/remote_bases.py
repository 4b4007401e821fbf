"""Building a kustomization without its remote bases: what patches them is set aside as their inputs."""

import re
from collections.abc import Callable, Iterator
from dataclasses import field

from connguard.catalog.sizes import mention
from connguard.model.facts import Fact, Unread
from connguard.model.findings import excluding, gap
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.rules import Rule
from connguard.model.values import List, Map, Scalar, Value, plain
from connguard.render.job import as_json, without_credentials

_REMOTE = regex(r"[a-z][\w+.-]*:|[\w.-]+@|(github|gitlab|bitbucket)\.(com|org)[/:]|.*\?(ref|version)=", re.IGNORECASE)
_NAME = regex(r"""\bname["']?: *["']?([\w.:-]+)""")
_KIND = regex(r"""^[{ ]{0,2}["']?kind["']?: *["']?(\w+)""", re.MULTILINE)


def is_remote(reference: str) -> bool:
    return _REMOTE.match(reference) is not None


@record
class Known:
    """What a kustomization holds so far."""

    objects: set[tuple[str, str]] = field(default_factory=set)  # kind and name
    has_remote: bool = False

    @classmethod
    def in_text(cls, text: str) -> "Known":
        documents = re.split(r"^---", text, flags=re.MULTILINE)
        metadata = ((document, document.partition("metadata")[2]) for document in documents)
        found = ((_KIND.search(document), _NAME.search(rest)) for document, rest in metadata)
        return cls({(kind[1], name[1]) for kind, name in found if kind and name})

    def __ior__(self, other: "Known") -> "Known":
        self.objects |= other.objects
        self.has_remote |= other.has_remote
        return self

    def holds(self, kind: str, name: str) -> bool:
        return any(name == own_name and kind in ("", own_kind) for own_kind, own_name in self.objects)


@record
class RemoteBases:
    bases: list[Value] = field(default_factory=list)
    inputs: list[Value] = field(default_factory=list)

    def leave_out(self, reference: Value, known: Known) -> None:
        self.bases.append(reference)
        known.has_remote = True

    def narrow(
        self, settings: dict[str, Value], known: Known, load: Callable[[Value], list[Value]]
    ) -> dict[str, Value]:
        """The settings without those that Kustomize would refuse for want of their target."""
        narrowed = dict(settings)
        for key, kind in (("configmapgenerator", "ConfigMap"), ("secretgenerator", "Secret")):
            if key in settings:
                narrowed[key] = List([self._generator(entry, kind, known) for entry in settings[key].elements()])
        if known.has_remote:
            for key in sorted(settings.keys() & {"patches", "patchesstrategicmerge", "patchesjson6902"}):
                narrowed[key] = List([new for old in settings[key].elements() for new in self._patch(old, known, load)])
            if "replicas" in settings:
                narrowed["replicas"] = List([*self._replicas(settings["replicas"], known)])
        prefix, suffix = (settings[key].spelling() if key in settings else "" for key in ("nameprefix", "namesuffix"))
        known.objects |= {(kind, f"{prefix}{name}{suffix}") for kind, name in known.objects}
        return narrowed

    def _generator(self, entry: Value, kind: str, known: Known) -> Value:
        name = entry.child("name").spelling()
        is_first = not known.holds(kind, name)
        known.objects.add((kind, name))
        if is_first and known.has_remote and entry.child("behavior").text() in ("merge", "replace"):
            pairs = ((item, item.spelling().partition("=")) for item in entry.child("literals").elements())
            self.inputs.append(Map({key: Scalar(text, item.source) for item, (key, _, text) in pairs}, entry.source))
        # The first of its name has nothing to merge with, when its base or its Secret's files are not there.
        return Map({k: v for k, v in entry.entries().items() if k != "behavior"}) if is_first else entry

    def _replicas(self, entries: Value, known: Known) -> Iterator[Value]:
        for entry in entries.elements():
            if known.holds("", entry.child("name").spelling()):
                yield entry
            else:
                self.inputs.append(Map({"replicas": entry.child("count")}, entry.source))

    def _patch(self, entry: Value, known: Known, load: Callable[[Value], list[Value]]) -> Iterator[Value]:
        reference = entry.child("path").otherwise(entry.child("patch")) if isinstance(entry, Map) else entry
        documents = load(reference)
        if (target := entry.child("target")).present:
            if not known.holds(target.child("kind").spelling(), target.child("name").spelling()):
                self.inputs += documents
            yield entry
            return
        for document in documents:
            if known.holds(document.child("kind").spelling(), document.get("metadata", "name").spelling()):
                text = Scalar(as_json(plain(document)).decode())
                yield Map({"patch": text}) if isinstance(entry, Map) else text
            else:
                self.inputs.append(document)

    def facts(self, folder: str) -> Iterator[Fact]:
        if not self.bases:
            return
        first = self.bases[0]
        url = without_credentials(first.spelling())
        inputs = List(self.inputs, first.source)
        name = folder.rpartition("/")[2] if folder != "." else url
        yield Unread(f"{folder}:remote base", name, "Kustomize base", first.source, inputs, f"{url} is remote")
        if mention("replicas").search(repr(plain(inputs))):
            message = (
                f"{folder} sets replicas in the remote base {url}, which was not read. "
                "Pass --allow-remote, or exclude it if it deploys no database client."
            )
            yield gap(Rule.REMOTE_BASE, folder, message, first.source, excluding(folder))
