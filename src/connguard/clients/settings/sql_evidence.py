"""What a container's settings show about its use of SQL, and whether that is its own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from connguard import catalog
from connguard.clients.settings.connections import Target, fallback, sign_among, targets_of, without_foreign
from connguard.clients.settings.from_flags import settings_of
from connguard.clients.settings.pod_evidence import is_tunnel, mounted_secrets, tunnels_beside
from connguard.clients.settings.sql_variables import Variable, sql_variables
from connguard.containers import images
from connguard.containers.variable_names import Role
from connguard.model.containers import Container, EnvVar, Runtime, Stage
from connguard.model.facts import Workload
from connguard.model.patterns import regex
from connguard.model.values import Unknown, Value
from connguard.scripts.shell import Command

_PLACES = (Role.URL, Role.HOST, Role.FOREIGN)
_PROBE = regex(r"\bpg_isready\b|\b(?:mysql|mariadb-)admin\b")


class Evidence(NamedTuple):
    sign: str
    variables: Sequence[Variable]
    targets: Sequence[Target]  # never empty
    uses_another_store: bool


def evidence_in(settings: Mapping[str, Value], runtime: Runtime, workload: Workload) -> Evidence:
    everything = sql_variables(settings)
    variables = without_foreign(everything)
    unread, attachments = runtime.unread_env, workload.attachments
    if not (sign := sign_among(variables, unread)):
        unread = (*unread, *mounted_secrets(runtime, workload))
        attachments = attachments or tunnels_beside(runtime, workload)
        sign = sign_among((), unread)
    if attachments and not sign:
        is_anothers = any(has_own_sign(other) and not is_tunnel(other) for other in workload.containers)
        sign = "" if is_anothers else "a database is attached to it"
    targets = targets_of(variables, unread, attachments) or [fallback(variables, unread)]
    return Evidence(sign, variables, targets, any(variable.role is Role.FOREIGN for variable in everything))


def has_own_sign(container: Container) -> bool:
    return bool(sign_among(own_variables(container), ()))


def own_variables(container: Container) -> Sequence[Variable]:
    env = {entry.name: entry.value for entry in container.env if isinstance(entry, EnvVar)}
    words = (*container.entrypoint, *container.arguments)
    return without_foreign(sql_variables(settings_of(env, [Command(words, env)] if words else [])))


def has_a_place(variables: Iterable[Variable]) -> bool:
    return any(variable.role in _PLACES for variable in variables)


def _waits_for_a_database(container: Container) -> bool:
    words = (*container.entrypoint, *container.arguments) if container.stage is Stage.INIT else ()
    return any(_PROBE.search(word.spelling()) for word in words)


def awaited_database(runtime: Runtime, workload: Workload) -> dict[str, Value]:
    """A pod waits for a database because it will use it, even if nothing else shows that."""
    waiting = list(filter(_waits_for_a_database, workload.containers)) if runtime.stage is Stage.MAIN else []
    if not waiting or any(has_own_sign(other) for other in workload.containers if other.stage is Stage.MAIN):
        return {}
    named = {variable.name: variable.value for variable in own_variables(waiting[0])}
    return named or ({} if runtime.unread_env else {"DB_HOST": Unknown("the host that its pod waits for")})


def is_bystander(runtime: Runtime, base: str, workload: Workload, only_waits: bool) -> bool:
    """A container alone in its pod that is handed a database by name is believed, whatever it runs."""
    if images.is_bystander(runtime.image.spelling()):
        return len(workload.containers) != 1 or not has_own_sign(workload.containers[0])
    is_an_errand = only_waits and bool(runtime.entrypoint or runtime.arguments)  # such as a job that calls curl
    is_a_web_server = images.is_web_server(base)  # built from the application's folder for its static files
    return (is_an_errand or is_a_web_server) and not evidence_in(runtime.env, runtime, workload).sign


def over_image(image_env: Mapping[str, Value], runtime: Runtime) -> Mapping[str, Value]:
    """An image's own database is a stand-in for the build, once the deployment names one."""
    if not image_env:
        return runtime.env
    variables, blank = sql_variables(image_env), catalog.table("variables")["image_placeholders"]
    places = [variable for variable in variables if variable.role in _PLACES]
    if runtime.unread_env or has_a_place(sql_variables(runtime.env)):
        stand_ins = {variable.name for variable in places}
    elif places and all(re.fullmatch(blank, variable.value.spelling()) for variable in places):
        stand_ins = {variable.name for variable in variables}  # it waits for a database that it is never given
    else:
        stand_ins = set()
    return {name: value for name, value in image_env.items() if name not in stand_ins} | dict(runtime.env)
