"""A list of steps, and the outputs and variables that a workflow's step leaves to the later ones."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from connguard.formats.fragments import Fragments
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Unknown, Value
from connguard.scripts.parts import Part, Section, mentions_of, parts_among, variables_in
from connguard.scripts.shell.assignments import Scope, choice

_WRITES_ENV = regex(r"\b(\w++)=[^\n]{0,500}>> *[\"']?\$\{?GITHUB_ENV")


class Steps:
    """A step is run for what it leaves only when a later one, which is asked for, may use that."""

    def __init__(
        self,
        steps: Sequence[Value],
        scope: Scope,
        fixed: Scope,
        walk: Callable[[Value, Scope], Iterable[Part | Section]],
        expand: Callable[[Value, Scope], Fragments],
    ) -> None:
        """`fixed` outranks what a step sets."""
        self._steps = [step for step in steps if isinstance(step, Map | List)]
        self._scope, self._fixed, self._walk, self._expand = scope, fixed, walk, expand
        self._texts = [_text_of(step) for step in self._steps]
        self._givers = [at for at, step in enumerate(self._steps) if _leaves_something(step)]
        self._left: dict[int, Scope] = {}
        self.sections: list[Section] = []
        from_givers = ""  # whatever they leave is made of this
        for at, text in enumerate(self._texts):
            own = mentions_of(text, scope)
            may_take = from_givers and any(
                name not in scope or name.lower() in from_givers for name in variables_in(text)
            )
            self.sections.append(Section(f"{own} {from_givers}" if may_take else own, partial(self._parts, at)))
            from_givers += f" {own}" if at in self._givers else ""

    def scope_for(self, text: str, before: int | None = None) -> Scope:
        """The variables of a text that stands before a step, or after them all."""
        scope = self._scope
        for at in self._givers:
            if before is not None and at >= before:
                break
            if "GITHUB_ENV" in self._texts[at] or _outputs_of(self._steps[at]) in text:
                if at not in self._left:
                    self._left[at] = self._left_by(at)
                scope = scope | self._left[at] | self._fixed
        return scope

    def _parts(self, at: int) -> Iterable[Part | Section]:
        return self._walk(self._steps[at], self.scope_for(self._texts[at], at))

    def _left_by(self, at: int) -> Scope:
        step, scope = self._steps[at], self.scope_for(self._texts[at], at)
        if _names_an_image(step):
            return {f"{_outputs_of(step)}tags": self._expand(step.get("with", "images"), scope)}
        written = _WRITES_ENV.findall(step.child("run").spelling())
        found: Scope = {name: [Unknown(name, "is set by an earlier step")] for name in written}
        with suppress(UnreadableError):
            for part in parts_among(self.sections[at].parts, lambda _: True):
                for key, value in part.outcome.scope.items():
                    file, _, name = key.partition(".")
                    if file == "GITHUB_OUTPUT":
                        found[_outputs_of(step) + name] = value
                    elif file == "GITHUB_ENV":
                        found[name] = value
        for name in found.keys() & scope.keys() if step.child("if").present else ():
            doubt = Unknown(name, "depends on a step's condition", step.source)
            found[name] = [choice(doubt, [scope[name], found[name]])]
        return found


def _text_of(node: Value) -> str:
    """Its keys and values in a row."""
    if isinstance(node, Map):
        return " ".join([f"{key}: {_text_of(item)}" for key, item in node.items.items()])
    if isinstance(node, List):
        return " ".join(map(_text_of, node.items))
    return f"{text}\n" if "\n" in (text := node.spelling()) else text


def _leaves_something(step: Value) -> bool:
    script = step.child("run").spelling()
    return "GITHUB_OUTPUT" in script or "GITHUB_ENV" in script or _names_an_image(step)


def _names_an_image(step: Value) -> bool:
    return "metadata-action" in step.child("uses").spelling()


def _outputs_of(step: Value) -> str:
    return f"steps.{step.child('id').text()}.outputs."
