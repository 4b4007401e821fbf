"""What Helm and Kustomize renders share: their inputs as they are gathered, and what had to be left out."""

import json
import re
from dataclasses import field
from typing import NamedTuple

from connguard.files.tree import Tree
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import Scalar, Value, plain
from connguard.render.numbers import Markers

DOCUMENT_START = regex(r"^---[ \t]*\n", re.MULTILINE)
_USER_IN_URL = regex(r"(?<=://)\S{0,2000}@|\?\S*")


class Part(NamedTuple):
    """One rendered document."""

    text: str
    file: str  # the template or base that it came from


@record
class Job:
    tree: Tree
    markers: Markers
    online: bool
    inputs: dict[str, bytes] = field(default_factory=dict)  # as they are in the tree
    left_out: list[Fact] = field(default_factory=list)
    is_gathered: bool = False  # `inputs` is complete
    _size: int = 0

    def read(self, path: str, marked: bool = True) -> bytes:
        try:
            self.inputs[path] = content = self.tree.read_bytes(path)
        except UnreadableError as error:
            raise UnreadableError(f"{path} could not be read: {error.cause}", Source(path)) from None
        self.count(len(content))
        return self.markers.file(content, path) if marked else content

    def count(self, size: int) -> None:
        self._size += max(size, 1000)
        if self._size > limits.RENDER_BYTES:
            raise UnreadableError(f"its inputs are past the limit of {limits.RENDER_BYTES:,} bytes")

    def dump(self, value: Value) -> bytes:
        return as_json(_with_switches(plain(self.markers.value(value))))


def _with_switches(data: object, key: str = "") -> object:
    """Helm and Kubernetes read YAML 1.1, in which `enabled: no` is false."""
    if isinstance(data, dict):
        return {name: _with_switches(item, name) for name, item in data.items()}
    flag = Scalar(data).flag() if isinstance(data, str) and key.lower().endswith("enabled") else None
    return data if flag is None else flag


def as_json(data: object) -> bytes:
    # YAML has no surrogate pairs, so characters are written as they are.
    return json.dumps(data, ensure_ascii=False, indent=1).encode("utf-8", "replace")


def without_credentials(url: str) -> str:
    return _USER_IN_URL.sub("", url)
