"""The stages of a Dockerfile: what each of them copies, and which is deployed."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from connguard.catalog import table
from connguard.containers.images import words_in
from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.scripts import dockerfile

_WORD = r"""[^\s\\\[\],"']+"""
_MOVE = r"(?m)\b(?:cp|mv|ln)(?: +-\S+)* +([\w./-]+) +([\w./-]+) *(?=$|[;&|\\])"
_INSTALL = r"\b(?:pip3?|poetry|uv) (?:install|add|wheel)\b[^;&|]*"


class Copy(NamedTuple):
    origin: str
    destination: str  # absolute; a folder's ends with a slash
    home: str  # the WORKDIR at the time
    is_inside: bool = False  # the origin is a path in the image too
    stage: str | None = None  # or in the stage or image of this name


class BuildStage(NamedTuple):
    name: str  # its number, if it has no other
    parent: str  # a stage or an image
    line: int
    home: str  # its last WORKDIR
    copies: list[Copy]
    installed: list[Copy]  # packages that are installed from a path


def stages_in(tree: Tree, path: str) -> Sequence[BuildStage]:
    """Never empty."""
    return tree.parsed_or(path, _stages, None) or _stages("", path)


def copied_by(tree: Tree, path: str) -> list[str]:
    """The paths that it takes from its context."""
    copies = (copy for stage in stages_in(tree, path) for copy in stage.copies)
    return [copy.origin for copy in copies if not copy.is_inside and copy.stage is None]


def stage_named(stages: Sequence[BuildStage], name: str) -> int | None:
    """Its position."""
    return next((at for at, stage in enumerate(stages) if name.lower() in (stage.name, str(at - 1))), None)


def up_to(stages: Sequence[BuildStage], target: str) -> Sequence[BuildStage]:
    """Ending in the one that is deployed: the target, or else the last that is no developer's and feeds no other."""
    if (at := stage_named(stages, target)) is None:
        feeding = {copy.stage for stage in stages for copy in stage.copies}
        aside = feeding | {stage.name for stage in stages if is_a_developers(stage.name)}
        at = max(at for at, stage in enumerate(stages) if not at or stage.name not in aside)
    return stages[: at + 1] if at else stages


def is_a_developers(name: str) -> bool:
    """Of a Dockerfile or one of its stages."""
    return not set(words_in(name)).isdisjoint(table("projects")["not_deployed"])


def image_of(tree: Tree, path: str | None, target: str = "") -> dockerfile.Image:
    """What the stage that is built sets for its containers."""
    return kept(tree, f"the image of {path}", _image_of, path, target) if path else dockerfile.Image()


def _image_of(tree: Tree, label: str, path: str, target: str) -> dockerfile.Image:
    stages = stages_in(tree, path)
    later = stages[len(up_to(stages, target)) :]
    return tree.parsed_or(path, _parser_above(later[0].line) if later else dockerfile.parse, dockerfile.Image())


@cache
def _parser_above(line: int) -> Callable[[str, str], dockerfile.Image]:
    return lambda text, file: dockerfile.parse("\n".join(text.split("\n")[: line - 1]), file)


def _stages(text: str, file: str) -> list[BuildStage]:
    """The first stands for what comes before any FROM."""
    stages = [BuildStage("-1", "", 1, "/", [], [])]
    homes: dict[str, str] = {}
    for keyword, rest, source in dockerfile.instructions(text, file):
        words = [word for word in re.findall(_WORD, rest) if not word.startswith("--")]
        stage, home = stages[-1], stages[-1].home
        if keyword == "FROM" and words:
            homes[stage.name], parent = home, words[0].lower()
            name = words[2].lower() if len(words) > 2 else str(len(stages) - 1)
            stages.append(BuildStage(name, parent, source.line, homes.get(parent, "/"), [], []))
        elif keyword == "WORKDIR" and words:
            stages[-1] = stage._replace(home=posixpath.normpath(posixpath.join(home, words[0])))
        elif keyword in ("COPY", "ADD"):
            other = next(iter(re.findall(r"--from=(\S*)", rest)), None)
            stage.copies.extend(Copy(origin, _absolute(words[-1], home), home, False, other) for origin in words[:-1])
        elif keyword == "RUN":
            stage.copies.extend(Copy(origin, _absolute(to, home), home, True) for origin, to in re.findall(_MOVE, rest))
            paths = (word for line in re.findall(_INSTALL, rest) for word in line.split() if "/" in word)
            stage.installed.extend(Copy(path.partition("[")[0], "/", home) for path in paths if path[-4:] != ".txt")
    return stages


def _absolute(path: str, home: str) -> str:
    return posixpath.join(home, f"{path}/" if posixpath.basename(path) == "." else path)
