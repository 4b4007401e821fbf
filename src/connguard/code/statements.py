"""Blocks, loops and the ways out of them. A loop is run round by round if its rounds are known."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from connguard.code import operators
from connguard.code.bindings import Bindings
from connguard.code.languages.syntax import Node, written_in
from connguard.code.state import Scope
from connguard.code.values import LOOP, RECOVERY, Lazy, Turn, clock, force, unfollowed
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value

Round = Callable[[], Value]


class Statements(Bindings):
    def on_opaque(self, node: Node, scope: Scope) -> Value:
        """What is not understood may or may not run."""
        if node.op == "repeat":
            self._repeat(node, partial(self.on_block, node, scope), scope)
        elif node.parts:
            self.memory.maybe(partial(self.on_block, node, scope), scope, node.source)
        return unfollowed(node.source)

    def on_block(self, node: Node, scope: Scope) -> Value:
        result = Value(node.source)
        for part in node.parts:
            if scope.frame.returned or scope.frame.failed or part.source.line > scope.frame.last_line:
                break
            result = self.statement(part, scope)
        return result

    def statement(self, node: Node, scope: Scope) -> Value:
        return self.evaluate(node, scope)

    def on_scoped(self, node: Node, scope: Scope) -> Value:
        return self.on_block(node, scope.inner())

    def on_give(self, node: Node, scope: Scope) -> Value:
        result = self.evaluate(node.parts[0], scope) if node.parts else Value(node.source)
        if not scope.frame.returned:
            scope.frame.results.append(result)
        scope.frame.returned = True
        return result

    def on_leave(self, node: Node, scope: Scope) -> Value:
        if scope.frame.exits is not None:
            scope.frame.exits.append(node.op)
            scope.frame.returned = True
        return ABSENT

    on_skip = on_leave

    def on_defer(self, node: Node, scope: Scope) -> Value:
        scope.frame.deferred.append(partial(self.statement, node.parts[0], scope))
        return ABSENT

    def on_attempt(self, node: Node, scope: Scope) -> Value:
        way = self.memory.way
        self.policy.tested(node, scope, partial(self._attempt, node, scope))
        returned, scope.frame.returned = scope.frame.returned, False
        with self.memory.aside(way):
            result = self.evaluate(node.parts[2], scope)
        scope.frame.returned |= returned
        return result

    def _attempt(self, node: Node, scope: Scope) -> Value:
        body, handler, _ = node.parts
        frame, results = scope.frame, len(scope.frame.results)
        was_trying, frame.is_trying = frame.is_trying, handler.op != "nothing" and bool(handler.parts)
        self.evaluate(body, scope)
        frame.is_trying = was_trying
        if frame.failed:
            del frame.results[results:]
            frame.returned = frame.failed = False
            self.evaluate(handler, scope)
        elif self.policy.follows_any(handler) and not self.policy.is_exhaustive:
            returned, frame.returned = frame.returned, False
            with self.memory.aside(self.memory.way):
                self.memory.maybe(self.lazily(handler, scope), scope, handler.source, kind=RECOVERY)
            frame.returned = returned
        return ABSENT

    def on_cases(self, node: Node, scope: Scope) -> Value:
        """A `switch`: a `break` ends it, and a `continue` the round of the loop around it."""
        result = Lazy(partial(self.on_block, node, scope), node.source)
        exits, has_ended = self._round(partial(force, result), scope)
        if "skip" in exits and scope.frame.exits is not None:
            scope.frame.exits.append("skip")
            scope.frame.returned = has_ended and "leave" not in exits
            self._narrow()
        return force(result)

    def on_each(self, node: Node, scope: Scope) -> Value:
        """`value` is "keys" or "pairs" if the loop's variables take those."""
        target, over, body = node.parts
        collection = self.evaluate(over, scope)
        if isinstance(collection, Lazy) and self.policy.follows_any(body):
            collection = force(collection)
        items, rest = _elements(collection, str(node.value or ""))
        if len(items) > self.policy.most_rounds:
            items, rest = items[: self.policy.most_rounds], unfollowed(node.source)

        def round_with(item: Value) -> Value:
            own = scope if scope.language.declares_outer_writes else scope.inner()
            self.bind(target, item, own, declares=True)
            return self.statement(body, own)

        if self._rounds(node, (partial(round_with, item) for item in items), scope) and rest:
            self._repeat(node, partial(round_with, rest), scope)
        return Value(node.source)

    def on_while(self, node: Node, scope: Scope) -> Value:
        """`value` is set if the first round comes before the test."""
        condition, body, step = node.parts
        verdicts: list[bool | None] = [None]

        def decided() -> Iterator[Round]:
            is_endless = condition.op == "literal" and not any(part.op in ("leave", "give") for part in body.walk())
            for number in range(0 if is_endless or not self.policy.follows_any(body) else self.policy.most_rounds):
                is_first = bool(node.value) and not number
                verdicts[0] = is_first or operators.truth(self.value(condition, scope), scope.language)
                if not verdicts[0]:
                    return
                yield partial(self.statement, body, scope)
                self.evaluate(step, scope)

        def any_round() -> Value:
            self.evaluate(condition, scope)
            return self.statement(body, scope)

        if self._rounds(node, decided(), scope) and verdicts[0] is not False:
            self._repeat(node, any_round, scope)
        return Value(node.source)

    def on_retry(self, node: Node, scope: Scope) -> Value:
        """A loop that tries one thing until it works. Only that round leaves anything behind."""
        self._forget_changes(node, scope)
        with self.memory.aside(self.memory.way):
            self._round(partial(self.on_block, node, scope), scope)
        return Value(node.source)

    def _rounds(self, loop: Node, rounds: Iterable[Round], scope: Scope) -> bool:
        """Whether the loop may go on after these."""
        is_sure = True
        for run in rounds:
            if not is_sure and loop.op == "while":
                break
            if not is_sure:
                self.memory.maybe(partial(self._any_round, run, scope), scope, loop.source)
                continue
            exits, has_ended = self._round(run, scope)
            if scope.frame.returned or scope.frame.failed or (has_ended and set(exits) == {"leave"}):
                return False
            is_sure = "leave" not in exits
        return True

    def _round(self, run: Round, scope: Scope) -> tuple[list[str], bool]:
        """The `break` and `continue` that it met, and whether every path through it ended early."""
        frame, way, results = scope.frame, self.memory.way, len(scope.frame.results)
        outer, frame.exits = frame.exits, []
        run()
        exits, frame.exits, has_ended = frame.exits, outer, frame.returned
        if exits:
            frame.returned, self.memory.way = False, way
            if len(frame.results) > results:
                self._narrow()
        return exits, has_ended

    def _any_round(self, run: Round, scope: Scope) -> Value:
        self._round(run, scope)
        return ABSENT

    def _narrow(self) -> None:
        """What follows may not be reached."""
        self.memory.way = (*self.memory.way, Turn(next(clock)))

    def _repeat(self, loop: Node, run: Round, scope: Scope) -> None:
        self._forget_changes(loop, scope)
        self.memory.maybe(partial(self._any_round, run, scope), scope, loop.source, repeats=True, kind=LOOP)

    def _forget_changes(self, loop: Node, scope: Scope) -> None:
        """One round stands for all, so it cannot rely on what an earlier one may have changed."""
        for target in _carried_over(loop, scope.language.declares_outer_writes):
            self.forget(target, scope)


@lru_cache(maxsize=4096)
def _carried_over(loop: Node, with_declarations: bool) -> list[Node]:
    """What it writes and also names elsewhere."""
    names = Counter(part.value for part in loop.walk() if part.op in ("name", "literal"))
    return [target for target in written_in(loop, with_declarations) if names[target.last_name] > 1]


def _elements(collection: Value, takes: str) -> tuple[list[Value], Unknown | None]:
    """Those that are known, and an unknown for any others."""
    entries: list[tuple[Value, Value]]
    if isinstance(collection, List):
        entries = [(Scalar(position), item) for position, item in enumerate(collection.items)]
    elif isinstance(collection, Map):
        entries = [(Scalar(key, item.source), item) for key, item in collection.items.items()]
    elif takes == "pairs" and (count := collection.integer()) is not None and count < 1000:
        return [List([Scalar(position)]) for position in range(count)], None
    else:
        return [], unfollowed(collection.source, "an element")
    rest = collection.unlisted and (unfollowed(collection.source, "an element") if takes else collection.unlisted)
    if takes == "pairs":
        return [List(entry) for entry in entries], rest
    return [entry[takes != "keys" and isinstance(collection, List)] for entry in entries], rest
