"""What a chart expects from whoever installs it, told from Helm's complaint, and stand-ins that let it render."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from connguard.catalog import table
from connguard.catalog.sizes import mention
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Unknown, Value
from connguard.render.actions import VALUES_KEY
from connguard.render.guards import unguarded

_NIL = regex(r"at <\$?\.Values\.([\w.]+)>:\s+nil pointer evaluating interface \{\}\.(\w+)")
_NULL = regex(r"at <\$?\.Values\.([\w.]+)>:\s+(?:invalid value; expected string|wrong type.* got interface)")
_REQUIRED = regex(r"execution error at \([^)\n]*\): ([^\n]+)")
_NO_TEMPLATE = regex(r'no template "([\w-]+)\.[\w.-]+" associated')
_SUBCHART = regex(r"/charts/([\w-]+)(?=/)")
_PLACE = regex(r"[\w./-]+/templates/")
_ACTION = regex(r"\{\{-?\s*([^{}]{1,1000})\}\}")
_KEY = regex(VALUES_KEY)
_CONTROL = regex(r"(?:else\s+)?(?:if|with|range)\b")
_OF_VARIABLES = regex(r"(?i)\.(?:\w*[-_.])?(?:env|envs|env[-_]?vars|env[-_]?from|environment)\Z")


class Omissions(NamedTuple):
    keys: tuple[str, ...] = ()  # dotted keys of values, each of which is given a placeholder
    templates: tuple[str, ...] = ()  # of an absent library chart. Those that the catalog lacks give at most a name
    guards: int = 0  # 1: those that ask for what pipelines pass are taken out; 2: all that can be
    is_doubtful: bool = False  # more is missing than an image, a credential or an address

    def rewritten(self, template: bytes) -> bytes:
        return unguarded(template, every=self.guards > 1) if self.guards else template

    def stubs(self, release: str) -> bytes:
        texts = {name: release if name.lower().endswith("name") else "" for name in self.templates}
        texts |= {name: text for name, text in table("charts")["stand_ins"].items() if name in texts}
        return "".join(f'{{{{- define "{name}" -}}}}{text}{{{{- end -}}}}\n' for name, text in texts.items()).encode()

    def completed(self, value: Value) -> Value:
        """A rendered document, whose containers may get variables from a template that was left empty."""
        name = next(filter(_OF_VARIABLES.search, self.templates), None)
        if name is None or not isinstance(value, Map):
            return value
        items = {key: self.completed(item) for key, item in value.items.items()}
        if isinstance(containers := items.get("containers"), List):
            items["containers"] = List([_with_unread_env(each, name) for each in containers.items], containers.source)
        return Map(items, value.source)

    def mended(self, complaint: str, templates: Sequence[str]) -> "Omissions | None":
        """With what the complaint asks for as well; None if nothing can stand in for that."""
        if (_REQUIRED.search(complaint) or "at <b64enc>" in complaint) and not self.guards:
            return self._replace(guards=1)
        actions = [action for text in templates for action in _ACTION.findall(text)]
        place = ["", *_PLACE.findall(complaint)][-1]
        prefix = "".join(f"{name}." for name in _SUBCHART.findall(place))
        keys: list[str] = []
        names: list[str] = []
        if nil := _NIL.search(complaint):
            keys = _read_below(f"{nil[1]}.".rpartition(f".{nil[2]}.")[0], actions)
        elif null := _NULL.search(complaint):  # a key that is left empty is handed to a function
            keys = [] if _is_decisive(null[1]) else [null[1]]
        elif required := _REQUIRED.search(complaint):
            asking = (action for action in actions if f'"{required[1]}"' in action and "required" in action)
            keys = _KEY.findall(next(asking, "").replace(f'"{required[1]}"', ""))[:1]
        elif library := _NO_TEMPLATE.search(complaint):
            names = _included_from(library[1], actions)
        is_image = bool(nil) and all("image" in key.lower() for key in keys)
        is_stood_in_for = bool(names) and all(map(_is_known, names))
        found = Omissions(
            tuple(dict.fromkeys((*self.keys, *(prefix + key for key in keys)))),
            tuple(dict.fromkeys((*self.templates, *names))),
            2 if _REQUIRED.search(complaint) and not keys else self.guards,
            self.is_doubtful or not (is_image or is_stood_in_for),
        )
        return found if found[:3] != self[:3] else None


def _is_decisive(name: str) -> bool:
    return re.search(f"(?i){table('charts')['decisive']}|{mention().pattern}", name) is not None


def _with_unread_env(container: Value, template: str) -> Value:
    unread = Unknown(f"the template {template}", "is in a chart that is not in the repository", container.source)
    return Map(
        {**container.entries(), "envFrom": List([*container.child("envFrom").elements(), unread])}, container.source
    )


def _read_below(missing: str, actions: Sequence[str]) -> list[str]:
    """The keys below a missing map that templates print. None of them, if a decisive one is only tested."""
    printed, tested = set[str](), set[str]()
    for action in actions:
        keys = {key for key in _KEY.findall(action) if key.startswith(f"{missing}.")}
        (tested if _CONTROL.match(action) or "toYaml" in action else printed).update(keys)
    return [] if any(map(_is_decisive, tested)) else sorted(printed - tested)


def _included_from(library: str, actions: Sequence[str]) -> list[str]:
    call = re.compile(rf'\b(include|template|define)\s+"({re.escape(library)}\.[\w.-]+)"')
    calls = call.findall("\n".join(actions))
    calls += [inner for _, name in calls for inner in call.findall(table("charts")["stand_ins"].get(name, ""))]
    names = {name for _, name in calls} - {name for verb, name in calls if verb == "define"}
    unknown = (name for name in names if not _is_known(name) and not _OF_VARIABLES.search(name))
    return [] if any(map(_is_decisive, unknown)) else sorted(names)


def _is_known(template: str) -> bool:
    return template in table("charts")["stand_ins"] or bool(re.fullmatch(table("charts")["sizes_nothing"], template))
