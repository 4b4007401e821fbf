"""A stack's resources in Terraform's shapes, as catalog/cloudformation.toml lays out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from connguard.adapters.cloudformation import sam
from connguard.adapters.cloudformation.inputs import NESTED, nested_template
from connguard.adapters.cloudformation.stack import Stack, snake_case
from connguard.adapters.cloudformation.synthesized import Synthesized
from connguard.catalog import Row, table
from connguard.files.tree import Tree, folder_of
from connguard.model.findings import Finding
from connguard.model.ranges import ONE, Range
from connguard.model.source import Origin, Source
from connguard.model.values import ABSENT, List, Map, Scalar, Value
from connguard.terraform.interface import Resource


class StackRoot:
    def __init__(self, stack: Stack, tree: Tree) -> None:
        self.stack, self.tree = stack, tree
        self.folder = folder_of(stack.path)
        self._resources: dict[str, list[Resource]] = defaultdict(list)
        self._unread: list[Resource] = []
        if isinstance(stack, Synthesized):
            self._resources["docker_image"] += stack.assets.values()
        rows = defaultdict(list)
        for row in table("cloudformation")["resource"]:
            rows[row["type"]].append(row)
        for name, declaration in sam.transformed(stack):
            type = declaration.child("Type").spelling()
            if stack.condition(declaration.child("Condition").spelling()) is False:
                continue
            if type in rows:
                self._add(name, declaration, rows[type])
            elif type.endswith("::MODULE"):
                inputs = stack.resolve(declaration.child("Properties"))
                self._unread.append(self._resource(name, "", declaration, type, inputs))
            elif not type or (type in NESTED and not nested_template(tree, stack.path, declaration)):
                inputs = declaration.get("Properties", "Parameters") if type else declaration
                self._unread.append(self._resource(name, "", declaration, type, stack.resolve(inputs)))

    def resources(self, type: str, mentioning: str = "") -> Sequence[Resource]:
        return self._resources.get(type, ())

    def remote_modules(self) -> Sequence[Resource]:
        """Nested stacks from elsewhere, and what a macro or Fn::ForEach generates."""
        return self._unread

    def outputs(self) -> Value:
        return ABSENT

    def backend(self) -> Value:
        return Map({"type": Scalar("cloudformation")})

    def findings(self) -> Sequence[Finding]:
        return ()

    def _add(self, name: str, declaration: Value, rows: Sequence[Row]) -> None:
        properties = _shaped(self.stack.resolve(declaration.child("Properties")))
        metadata = declaration.child("Metadata")
        context = {
            **properties.entries(),
            "filename": metadata.child("DockerContext")
            .otherwise(metadata.child("aws:asset:path"))
            .otherwise(_code(properties)),
            "update_policy": _shaped(self.stack.resolve(declaration.child("UpdatePolicy"))),
            "self": self.stack.reference(name, declaration.source),
        }
        is_first = True
        for row in rows:
            if not _applies(row, properties):
                continue
            items = properties.child(row["each"]).elements() if "each" in row else [ABSENT]
            for position, item in enumerate(items):
                # The first resource made from a declaration is the one that references lead to.
                suffix = "" if is_first and "each" not in row else f".{row.get('each', row['as'])}[{position}]"
                scope = Map({**context, "item": item}, properties.source or declaration.source, (), properties.rest())
                body = Map(context | dict(_arguments(row, scope, properties)), scope.source, (), properties.rest())
                self._resources[row["as"]].append(self._resource(name, suffix, declaration, row["as"], body))
            is_first = False

    def _resource(self, name: str, suffix: str, declaration: Value, type: str, body: Value) -> Resource:
        id, source = self.stack.id_of(name) + suffix, declaration.source or Source(self.stack.path)
        condition, copies = declaration.child("Condition"), ONE
        if condition.present and self.stack.condition(condition.spelling()) is None:
            why = f"the condition {condition.spelling()} is decided at deploy time"
            copies = Range(0, 1, Origin.UNKNOWN, "Condition", condition.source, why)
        address = id.removeprefix(f"{self.stack.path}:")
        return Resource(id, address, type, address.removesuffix(suffix), body, source, copies)


def _applies(row: Row, properties: Value) -> bool:
    if "with" in row:
        return properties.child(row["with"]).present
    return not ("without" in row and properties.child(row["without"]).present)


def _code(properties: Value) -> Value:
    """Before it is packaged, a function's code is a local path. After `cdk synth` its key refers to an asset."""
    code = properties.child("code")
    return code if code.text() else key if (key := code.child("s3_key")).refs and key.text() else ABSENT


def _arguments(row: Row, scope: Value, properties: Value) -> Iterator[tuple[str, Value]]:
    for argument, path in row.get("arguments", {}).items():
        value = scope.get(*path.removesuffix(".*").split(".")) if path else properties
        if path.endswith(".*"):
            blocks = [Map({"name": Scalar(name), "value": item}) for name, item in value.entries().items()]
            value = List(blocks, value.source, unlisted=value.rest())
        yield argument, value
    for argument, default in row.get("defaults", {}).items():
        source = scope.source and scope.source._replace(origin=Origin.DEFAULT)
        yield argument, scope.child(argument).otherwise(Scalar(default, source))


def _shaped(value: Value) -> Value:
    if isinstance(value, List):
        return List([_shaped(item) for item in value.items], value.source, value.refs, value.unlisted)
    if not isinstance(value, Map):
        return value
    verbatim = table("cloudformation")["verbatim"]
    items = {snake_case(key): item if key in verbatim else _shaped(item) for key, item in value.items.items()}
    return Map(items, value.source, value.refs, value.unlisted)
