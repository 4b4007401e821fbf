"""Vercel and Netlify, which start as many instances of an application's functions as its requests need."""

import re
from collections.abc import Iterator

from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Standing, not_deployed
from connguard.adapters.platforms.env_entries import mapped
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import dotenv, jsonc, toml, yaml
from connguard.model import ranges
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.facts import Fact
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Value

_PARSERS = {"json": jsonc.document, "toml": toml.file}


def vercel(tree: Tree, path: str) -> Iterator[Deployment]:
    parse, folder = _PARSERS.get(path.rpartition(".")[2].lower()), folder_of(path)
    config = tree.parsed(path, parse) if parse else ABSENT
    builders = (build.child("use").spelling() for build in config.child("builds").elements())
    is_set_up = any(config.child(key).present for key in ("functions", "crons")) or any(
        "static" not in builder for builder in builders
    )
    runs_code = is_set_up or _has_a_server(tree, folder) or _holds_code(tree, join(folder, "api"))
    yield _deployment(tree, "Vercel", path, folder, folder if runs_code else None, config.child("env"))


def netlify(tree: Tree, path: str) -> Iterator[Deployment]:
    config = tree.parsed(path, toml.file)
    bases = (*parts.folder_at(tree, folder_of(path), config.get("build", "base")), folder_of(path))
    base = next(filter(tree.is_folder, bases))
    named = config.get("functions", "directory").otherwise(config.get("build", "functions"))
    folders = parts.folder_at(tree, base, named.otherwise(Scalar("netlify/functions")))
    own = next((folder for folder in folders if _holds_code(tree, folder)), None)
    yield _deployment(tree, "Netlify", path, base, base if _has_a_server(tree, base) else own, ABSENT)


def _has_a_server(tree: Tree, folder: str) -> bool:
    package = tree.parsed_or(join(folder, "package.json"), yaml.document, ABSENT)
    names = (*package.child("dependencies").entries(), *package.child("devDependencies").entries())
    return any(re.fullmatch(parts.facts_about("functions")["frameworks"], name) for name in names)


def _holds_code(tree: Tree, folder: str) -> bool:
    return any(re.fullmatch(parts.facts_about("functions")["code"], file) for file in tree.below(folder))


def _deployment(tree: Tree, platform: str, path: str, home: str, code: str | None, env: Value) -> Deployment:
    if code is None:
        return not_deployed(platform, path, "it sets up a static site, with no function")
    return Deployment(platform, path, lambda _: _facts(tree, platform, path, home, code, env), standing=Standing.LIKELY)


def _facts(tree: Tree, platform: str, path: str, home: str, code: str, env: Value) -> Iterator[Fact]:
    source, name = Source(path), parts.named_after(tree, home)
    variables: list[EnvVar | EnvFrom] = [parts.set_elsewhere(source)]
    if tree.is_file(stored := join(home, ".env.production")):
        variables.append(EnvFrom(Map(tree.parsed(stored, dotenv.sections)[""])))
    for entry in mapped(env):
        is_secret = isinstance(entry, EnvVar) and entry.value.spelling().startswith("@")
        variables.append(
            parts.secret(entry.name, entry.value.source) if isinstance(entry, EnvVar) and is_secret else entry
        )
    instances = ranges.unknown("instances", f"{platform} starts as many as the requests need", source)
    found = parts.workload(path, f"{platform} app", name, instances, Container(name, source, env=tuple(variables)))
    found.code, found.dockerfile = (code,), ""
    yield found
