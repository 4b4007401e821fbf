"""The program's own classes: their members, their bases, and the making of their objects."""

from abc import abstractmethod
from collections.abc import Sequence

from connguard.code.languages.syntax import CONSTRUCTOR, IMPLICIT, THIS, Function, Node
from connguard.code.languages.traits import traits_of
from connguard.code.modules import Modules
from connguard.code.objects import Class, Closure
from connguard.code.settings_classes import is_settings_class, read_defaults, read_settings
from connguard.code.state import Scope
from connguard.code.values import Call, External, Handle, Slots, Turn, force, unfollowed
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Map, Unknown, Value

_WRITTEN_FIELD = regex(r"(?:this|self)\.(\w+)[\w.\[\]\"']* *[-+*|?]*=(?!=)")


class Classes(Modules):
    @abstractmethod
    def enter(self, closure: Closure, this: Value, arguments: Sequence[Value], keywords: Value) -> Value: ...

    @abstractmethod
    def hooked(self, call: Call) -> Value | None:
        """What the policy makes of an outside call."""

    def on_classify(self, node: Node, scope: Scope) -> Value:
        bases = [self.value(part, scope) for part in node.parts[0].parts]
        body = scope.inner()
        body.class_name = str(node.value)
        for part in node.parts[1:]:
            self.evaluate(part, body)
        base, implicit = bases[0] if bases else ABSENT, body.variables.pop(IMPLICIT, None)
        if (
            isinstance(implicit, Closure)
            and self.policy.follows(implicit.function.text)
            and not self.policy.is_exhaustive
        ):
            body.variables.setdefault(CONSTRUCTOR, implicit)  # so that the policy sees who makes its objects
        inherited = [entry for one in reversed(bases) for entry in one.entries().items()]
        outside = sorted(filter(None, (one.rest() for one in bases)), key=lambda one: not is_settings_class(one))
        made = Class(Slots([*inherited, *body.variables.items()]), node.source, unlisted=next(iter(outside), None))
        for method in body.variables.values():
            if isinstance(method, Closure) and method.scope is body:
                method.owner, method.scope = made, scope.inner()
                method.scope.variables["super"] = base
                method.scope.class_name = body.class_name
        return made

    def on_receiver(self, node: Node, scope: Scope) -> Value:
        """Of a Go method."""
        return scope.variables.get(THIS) or unfollowed(node.source)

    def on_enclose(self, node: Node, scope: Scope) -> Value:
        """A Java class, whose methods see its fields."""
        body = scope.inner()
        body.variables[THIS] = made = Map(
            body.variables, node.source, unlisted=unfollowed(node.source, str(node.value))
        )
        self.on_block(node, body)
        return made

    def construct(self, made_of: Value, this: Value, call: Call) -> None:
        """Runs the constructor of a class, or of the nearest base that has one, on an object."""
        if isinstance(maker := made_of.entries().get(CONSTRUCTOR), Closure):
            self.enter(maker, this, call.arguments, call.keywords)
            return
        base = made_of.rest()
        made = self.hooked(call._replace(name=base.name, this=this)) if isinstance(base, External) else None
        if isinstance(made, Handle) and isinstance(this, Map):
            for key in made.items.keys() - this.items.keys():
                self.put(this, key, made.items[key])
            this.unlisted = made.unlisted or this.unlisted
        elif isinstance(this, Map) and not made and call.arguments and isinstance(made_of, Class):
            fields = [key for key, value in made_of.items.items() if not isinstance(value, Closure)]
            for key, value in zip(fields, call.arguments, strict=False):
                self.put(this, key, unfollowed(call.source) if base else force(value))

    def instance(self, made_of: Class, keywords: Value) -> Map:
        this = Map(Slots(made_of.items.items()), made_of.source, unlisted=unfollowed(made_of.source, "the object"))
        fields = [key for key, value in this.items.items() if not isinstance(value, Closure)]
        is_settings = bool(made_of.unlisted and is_settings_class(made_of.unlisted))
        (read_settings if is_settings else read_defaults)(self, this, fields)
        for name, method in list(this.items.items()):
            if isinstance(method, Closure) and (is_settings or "post_init" in name):  # the library calls these
                self._forget_fields(this, method.function)
        if CONSTRUCTOR not in this.items and made_of.source and traits_of(made_of.source.file).has_data_classes:
            for key in fields:  # a data class takes its fields as keywords
                if key in keywords.entries() or (keywords.rest() and not key.isupper()):
                    self.put(this, key, keywords.child(key))
        return this

    def any_instance(self, method: Closure, unknown: Map) -> Value:
        """What a method may be called on: a new object, less the fields that other methods write.

        Frameworks make one object of a class, so all these count as the same one, which lasts as long as the process.
        """
        if not isinstance(method.owner, Class):
            return ABSENT
        this = self.instance(method.owner, unknown)
        if isinstance(this.items, Slots) and isinstance(method.owner.items, Slots) and method.function.is_method:
            this.items.born = -method.owner.items.born
        methods = {name: value for name, value in this.items.items() if isinstance(value, Closure)}
        maker = methods.pop(CONSTRUCTOR, None)
        if maker is not method:
            if maker:
                with self.memory.aside((Turn(None),)):
                    self.enter(maker, this, [], unknown)
            for other in (one.function for one in methods.values() if one is not method):
                self._forget_fields(this, other)
        return this

    def _forget_fields(self, this: Map, writer: Function) -> None:
        for key in _WRITTEN_FIELD.findall(writer.text):
            self.put(this, key, Unknown(key, "is changed while the program runs", writer.source))
