"""heroku_formation and heroku_addon, with the app that they belong to."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.apps import parts
from connguard.adapters.apps.plans import database_of
from connguard.adapters.platforms.env_entries import mapped
from connguard.adapters.terraform.code import code_at
from connguard.adapters.terraform.resource_names import name_of, parts_of, referent
from connguard.model.containers import Container, EnvVar
from connguard.model.facts import Fact, Workload
from connguard.model.values import ABSENT, Unknown
from connguard.terraform.interface import Resource, Root

_APP = "heroku_app"
_SETTINGS = ("config_vars", "sensitive_config_vars", "vars", "sensitive_vars")


def formation(resource: Resource, root: Root) -> Iterator[Fact]:
    """Its command is the Procfile's line of its type."""
    body, process = resource.body, resource.body.child("type")
    app = referent(body.child("app_id").otherwise(body.child("app")), root, _APP, "name")

    def own(part: str) -> list[Resource]:
        return [each for key in ("app_id", "app") for each in parts_of(app, "name", root, part, key)] if app else []

    injected = parts.web_concurrency("Heroku", body.child("size")) if _runs_python(app) else ()
    settings = (
        each.body.child(key)
        for each in (*filter(None, [app]), *own("heroku_app_config_association"))
        for key in _SETTINGS
    )
    attached = (
        EnvVar(made[0], Unknown(made[0], "is set by its add-on", each.source, (each.at(),)))
        for each in reversed(own("heroku_addon"))
        if (made := database_of(each.body, each.id))
    )
    env = (
        parts.set_elsewhere(resource.source),
        *injected,
        *(entry for each in settings for entry in mapped(each)),
        *attached,
    )
    name = f"{name_of(app, 'name')}-{process.spelling()}" if app else resource.name
    found = Workload(resource.id, name, "Heroku process", resource.source, body.child("quantity").count("quantity"))
    found.containers, found.dockerfile = (Container(name, resource.source, env=env, arguments=(process,)),), ""
    sources = (path for build in own("heroku_build") for path in code_at(build.body.get("source", "path"), root))
    found.code = tuple(sources) or (".",)
    yield found


def _runs_python(app: Resource | None) -> bool:
    return any("python" in each.spelling() for each in (app.body if app else ABSENT).child("buildpacks").elements())


def addon(resource: Resource, root: Root) -> Iterator[Fact]:
    if found := database_of(resource.body, resource.id):
        yield replace(found[1], id=resource.id, name=name_of(resource, "name"), addresses=(resource.at(),))
