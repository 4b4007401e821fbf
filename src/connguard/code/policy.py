"""What the interpreter asks of its caller."""

from collections.abc import Callable

from connguard.code.languages.syntax import Node
from connguard.code.objects import Closure, Invocation
from connguard.code.state import Scope
from connguard.code.values import Call
from connguard.model.values import Value

Hook = Callable[[Call], Value | None]  # None: the call is not the one that the hook is for


class Policy:
    """This one follows a call only when its result is asked for, and knows no library but those in `hooks`."""

    deepest_call = 12
    most_steps = 300_000

    def __init__(self) -> None:
        self.hooks: dict[str, Hook] = {}  # for outside calls, by dotted name or by ".last_name"

    def follows(self, text: str) -> bool:
        """Whether code with this text is run for what it does. It is a function's whole text, or a call's `name(`."""
        return False

    def follows_any(self, node: Node) -> bool:
        return any(self.follows(f"{part.parts[0].last_name}(") for part in node.walk() if part.op == "call")

    def meaning(self, call: Call) -> Hook | None:
        """What a call of something outside the source does.

        A hook may return a `Handle`, an object of the policy's own. Its methods come back here, with it as receiver.
        """
        return self.hooks.get(call.name) or self.hooks.get(call.suffix)

    def result(self, invocation: Invocation, run: Callable[[], Value]) -> Value:
        """What a call of the program's own function gives. A singleton's earlier result may stand for it."""
        return run()

    def field_named(self, name: str) -> Value | None:
        """A field of an object that was not followed."""
        return None

    def on_function(self, closure: Closure) -> None:
        """A function was defined."""

    def on_setting(self, key: str, value: Value, scope: Scope) -> None:
        """A variable, field or entry with a known name was set."""

    def on_write(self, owner: Value, key: Value, value: Value) -> None:
        """`owner[key] = value`."""
