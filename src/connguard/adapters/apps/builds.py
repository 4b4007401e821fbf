"""An image that a platform builds from the repository."""

import re
from itertools import pairwise

from connguard.catalog import table
from connguard.files.tree import Tree
from connguard.model.containers import EnvFrom
from connguard.model.errors import UnreadableError
from connguard.model.facts import Workload
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Map, Scalar, Value
from connguard.scripts import dockerfile

BUILT = "built-"  # starts the name of an image that its file leaves unnamed
_FROM = regex(r"^[ \t]*+FROM[ \t].*?(?:[ \t]AS[ \t]++(\S++))?[ \t]*+$", re.IGNORECASE | re.MULTILINE)


def build(tree: Tree, found: Workload, code: tuple[str, ...], file: str | None, target: Value = ABSENT) -> None:
    """Gives the first container its image. One that is built on a database or pooler is one too."""
    found.code, found.dockerfile, container = code, file, found.containers[0]
    # Unnamed, it would leave another's image to pass for the only one, and so for this code.
    container.image = container.image.otherwise(
        Scalar(f"{BUILT}{found.identity.name if found.identity else ''}", container.source)
    )
    image = _stage(tree, file, target.text()) if file else dockerfile.Image()
    if is_a_server(image.base):
        container.image = Scalar(image.base, container.image.source)
    if is_a_server(image.base) or target.text():
        container.env = (EnvFrom(Map(image.env)), *container.env)
        if not container.entrypoint:
            container.entrypoint, container.arguments = image.entrypoint, container.arguments or image.command


def _stage(tree: Tree, file: str, target: str | None) -> dockerfile.Image:
    try:
        stages = list(_FROM.finditer(text := tree.read(file)))
        ends = (after.start() for own, after in pairwise(stages) if target and own[1] == target)
        return dockerfile.parse(text[: next(ends, None)], file)
    except UnreadableError:
        return dockerfile.Image()


def is_a_server(image: str) -> bool:
    name = re.sub(r"[:@][^/]*\Z", "", image.lower())
    return not name.startswith(BUILT) and any(re.fullmatch(row["pattern"], name) for row in table("servers")["images"])
