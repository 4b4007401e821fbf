"""A block's arguments as a value, with its nested and dynamic blocks as lists."""

from collections.abc import Collection, Iterator

from connguard.formats.hcl.syntax import Block, Node, dotted
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, located
from connguard.terraform.context import OnDemand
from connguard.terraform.expressions import Scope
from connguard.terraform.members import Attributes, Member, list_of
from connguard.terraform.package import block_name
from connguard.terraform.unknowns import EvaluationError, LimitError, refs_in

_BARE_WORDS = {("lifecycle", "ignore_changes"), ("resource", "provider"), ("data", "provider")}


def passed_providers(call: Block) -> dict[str | None, str | None]:
    """By their names in the module that is called."""
    node = call.attributes.get("providers")
    pairs = node[2] if node and node[0] == "object" else ()
    return {key[2] if key[0] == "literal" else dotted(key): dotted(value) for key, value in pairs}


def arguments(scope: Scope, block: Block, address: str, without: Collection[str] = ()) -> Attributes:
    def work_out(name: str) -> Value:
        if (node := block.attributes.get(name)) is None:
            inner = (one for one in block.blocks if block_name(one) == name)
            found = [member for at, one in enumerate(inner) for member in _blocks(scope, one, f"{address}.{name}", at)]
            return list_of(found, scope.namespace.source(next(b for b in block.blocks if block_name(b) == name).place))
        return _words(scope, node) if (block.type, name) in _BARE_WORDS else scope.value(node)

    names = dict.fromkeys(name for name in (*block.attributes, *map(block_name, block.blocks)) if name not in without)
    made = Attributes(OnDemand(f"{address}.", names, work_out), scope.namespace.source(block.place))
    made.address = address
    return made


def _words(scope: Scope, node: Node) -> Value:
    words = [dotted(element) for element in node[2]] if node[0] == "tuple" else dotted(node)
    return located(words, scope.namespace.source(node[1]))


def _blocks(scope: Scope, block: Block, address: str, position: int) -> Iterator[Member]:
    if block.type != "dynamic":
        yield Member(ABSENT, arguments(scope, block, f"{address}.{position}"))
        return
    source = scope.namespace.source(block.place)
    iterator = dotted(block.attributes["iterator"]) if "iterator" in block.attributes else block_name(block)
    try:
        if "for_each" not in block.attributes or len(contents := block.nested("content")) != 1:
            raise EvaluationError("needs a for_each and one content block")
        found = scope.members(scope.value(block.attributes["for_each"]))
    except (EvaluationError, LimitError) as error:
        cause = Unknown(address, str(error), source)
        yield Member(ABSENT, cause, cause)
        return
    for at, member in enumerate(found):
        inner = scope.binding({iterator or "": Map({"key": member.key, "value": member.value}, source)})
        body = arguments(inner, contents[0], f"{address}.{position}.{at}")
        if member.doubt:  # the unknown that stands for it carries its refs
            body.refs = refs_in(body.items.values())
        yield Member(Scalar(at), body, member.doubt)
