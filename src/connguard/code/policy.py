"""What the interpreter asks of its caller."""

from collections.abc import Callable, Collection
from functools import lru_cache

from connguard.code.languages.syntax import Function, Node
from connguard.code.objects import Closure, Invocation
from connguard.code.state import Scope
from connguard.code.values import Call
from connguard.model.source import Source
from connguard.model.values import Unknown, Value

Hook = Callable[[Call], Value | None]  # None: the call is not the one that the hook is for


class Policy:
    """This one follows a call only when its result is asked for, and knows no library but those in `hooks`."""

    deepest_call = 12
    most_steps = 300_000  # for one module, or one function that nothing calls
    most_steps_in_all = 400_000
    most_steps_for_a_helper = 100_000  # a function that is run only for its result
    most_rounds = 64  # of a loop that is run round by round
    scripts: Collection[str] | None = None  # the files that are run and not imported, if those are known
    is_exhaustive = False  # it follows everything, so every import is loaded and no write can have been missed

    def __init__(self) -> None:
        self.hooks: dict[str, Hook] = {}  # for outside calls, by dotted name or by ".last_name"
        self._leading: dict[Node, bool] = {}

    def follows(self, text: str) -> bool:
        """Whether code with this text is run for what it does. It is a function's whole text, or a call's `name(`."""
        return self.is_exhaustive

    def follows_any(self, node: Node) -> bool:
        if node not in self._leading:
            self._leading[node] = any(map(self.follows, _calls_in(node)))
        return self._leading[node]

    def meaning(self, call: Call) -> Hook | None:
        """What a call of something outside the source does.

        A hook may return a `Handle`, an object of the policy's own. Its methods come back here, with it as receiver.
        """
        return self.hooks.get(call.name) or self.hooks.get(call.suffix)

    def result(self, invocation: Invocation, run: Callable[[], Value]) -> Value:
        """What a call of the program's own function gives. A singleton's earlier result may stand for it."""
        return run()

    def tested(self, test: Node, scope: Scope, run: Callable[[], Value]) -> Value:
        """What an `if`, a `try` or a logical operator gives, with all that it guards."""
        return run()

    def field_named(self, name: str) -> Value | None:
        """A field of an object that was not followed."""
        return None

    def on_function(self, closure: Closure) -> None:
        """A function was defined."""

    def on_handed(self, closure: Closure, call: Call) -> None:
        """A function that is followed was passed to something that was not seen to call it."""

    def on_unfollowed(self, closure: Closure) -> None:
        """A call was not followed, as the function is running already or the calls nest too deeply."""

    def on_unread(self, failure: Unknown, function: Function | None) -> None:
        """A function, or else a whole file, is broken or past a limit. `failure` stands for what it gives."""

    def on_damage(self, source: Source, text: str) -> None:
        """A syntax error, with the text around it. That was read as far as it parses."""

    def on_setting(self, key: str, value: Value, scope: Scope) -> None:
        """A variable, field or entry with a known name was set."""

    def on_write(self, owner: Value, key: Value, value: Value) -> None:
        """`owner[key] = value`."""


@lru_cache(maxsize=8192)
def _calls_in(node: Node) -> frozenset[str]:
    """Each as `name(`, and the text of each function."""
    parts = (part for part in node.walk() if part.op in ("call", "function"))
    return frozenset(one.text if isinstance(one, Function) else f"{one.parts[0].last_name}(" for one in parts)
