"""NestJS's ConfigService: the objects that ConfigModule loads, then the env as its schema leaves it."""

from collections.abc import Collection

from connguard.clients.source.project import Project, once
from connguard.code.builtins import or_else
from connguard.code.interpreter import Interpreter
from connguard.code.objects import Closure
from connguard.code.schemas import validated
from connguard.code.texts import matching
from connguard.code.values import Call, External, Slots, field, force, from_variables, unfollowed
from connguard.model.values import ABSENT, Map, Value

_PACKAGE = "@nestjs/config"
_SET_UP = r"ConfigModule\.for(Root|Feature)\("


@once
def _setting_up(project: Project) -> Collection[str]:
    return matching(project.tree, project.sources("javascript"), _SET_UP)


class NestConfig:
    def __init__(self, project: Project, reader: Interpreter) -> None:
        self._project, self._reader = project, reader
        self._options: dict[str, list[Value]] = {}  # by file
        reader.policy.hooks[f"{_PACKAGE}.registerAs"] = self._namespace
        reader.policy.hooks |= {f"{_PACKAGE}.ConfigModule.{name}": self._note for name in ("forRoot", "forFeature")}
        reader.policy.hooks |= {f"{_PACKAGE}.ConfigService.{name}": self._get for name in ("get", "getOrThrow")}

    def _namespace(self, call: Call) -> Value:
        settings = self._reader.invoke(call.argument(1), [], call.source)
        return Map(Slots([(call.argument(0).spelling(), settings)]), call.source)

    def _note(self, call: Call) -> Value:
        options = Map({"load": call.argument(0)}) if call.name.endswith("Feature") else call.argument(0)
        self._options.setdefault(call.source.file, []).append(options)
        return unfollowed(call.source)

    def _all_options(self) -> list[Value] | None:
        """None if a call that sets the module up was not reached."""
        paths = _setting_up(self._project)
        for path in paths:
            self._reader.module((path,))
        is_whole = self._options and all(path in self._options for path in paths)
        return [one for found in self._options.values() for one in found] if is_whole else None

    def _get(self, call: Call) -> Value | None:
        path, options = call.argument(0).text(), self._all_options()
        if path is None or options is None:
            return None
        value = self._from_env(path, options, call)
        for load in (field(one, "load") for one in options):
            for entry in map(force, [load] if isinstance(load, Map) else load.elements()):
                loaded = self._reader.invoke(entry, [], call.source) if isinstance(entry, Closure) else entry
                value = or_else(field(loaded, *path.split(".")), value)
        fallback = call.argument(1)
        return or_else(value, ABSENT if "infer" in fallback.entries() else fallback)

    def _from_env(self, name: str, options: list[Value], call: Call) -> Value:
        value = self._reader.variable(name, call.source)
        if not name.isupper():
            return value
        for one in options:
            env = External("process.env", call.source)
            if (check := field(one, "validate")).present:
                checked = self._reader.invoke(check, [env], call.source)
            elif (schema := field(one, "validationSchema")).present:
                checked = validated(self._reader, schema, env, call.source)
            else:
                continue
            if name in checked.entries() or not isinstance(checked, Map):  # it may add a fallback
                value = or_else(value, from_variables(field(checked, name), [name]))
        return value
