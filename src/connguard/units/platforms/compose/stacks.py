"""Which Compose files are deployed together: as the config says, else as a deploy job does, else by their signs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from connguard.adapters.apps import parts
from connguard.adapters.apps.compose import Stack, load
from connguard.adapters.apps.deployment import Standing
from connguard.catalog.environments import PRODUCTION, canonical, is_production
from connguard.files.seen import matches
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.values import ABSENT, Value
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in
from connguard.units.platforms.compose.commands import Start, starts, swarm_scales
from connguard.units.platforms.compose.signs import Sign, Signs
from connguard.units.platforms.compose.weighed import Weighed, is_plain

_SERVICES = r"""(?m)^[{ ]{0,2}["']?(?:services|include)["']?[ \t]*:"""
_OF_OTHER_TOOLS = r"(?m)^(?:- |(?:apiVersion|jobs|steps|stages|tasks|runs|spec):)"


def find_stacks(scope: Scope, named_so: Sequence[str], configured: Sequence[Stack]) -> list[Weighed]:
    tree, finder = scope.tree, _Finder(scope)
    files = [path for path in named_so if _is_compose(tree, path, path in scope.named)]
    found = [finder.certain(stack) for stack in configured if scope.holds(stack.files[-1])]
    commands = list(starts(tree, files)) if set(files) - finder.taken else []
    deploying = (start for start in commands if start.deploys and scope.holds(start.stack.files[-1]))
    found += filter(None, map(finder.started, _merged(s for s in deploying if s.stack.files[-1] not in finder.taken)))
    # A base is judged last, since an overlay for production leaves nothing of it to judge.
    inferred = [finder.inferred(path, commands) for path in sorted(files, key=is_plain) if path not in finder.taken]
    return [*found, *(each for each in inferred if each.stack.files[-1] not in finder.taken)]


def _merged(commands: Iterator[Start]) -> list[Start]:
    """Commands for the same files and environment work on one stack."""
    found: dict[tuple[tuple[str, ...], str], Start] = {}
    for start in commands:
        first = found.setdefault((start.stack.files, start.stack.environment), start).stack
        first.profiles |= start.stack.profiles
        first.started |= start.stack.started
        for name, counts in start.stack.scales.items() if first is not start.stack else ():
            first.scales.setdefault(name, []).extend(counts)
    named = {files for files, environment in found if environment}
    return [start for (files, environment), start in found.items() if environment or files not in named]


def _developing_word(path: str) -> str:
    """A word for production outweighs those before it. A folder may be named for a service, such as dev-portal."""
    *folders, name = path.lower().split("/")
    facts, found = parts.facts_about("compose"), ""
    of_tests = (word for folder in folders for word in parts.words_in(folder) if word in facts["testing_words"])
    for word in (*of_tests, *(folder.lstrip(".") for folder in folders if folder != "build"), *parts.words_in(name)):
        if word in facts["developing_words"]:
            found = word
        elif is_production(word):
            found = ""
    return found


def _is_named_as_deployed(path: str) -> bool:
    named = parts.words_in(path.rpartition("/")[2])
    return not {environment_in(path), *named}.isdisjoint(parts.facts_about("compose")["deploying_words"])


class _Finder:
    def __init__(self, scope: Scope) -> None:
        self._tree, self._named = scope.tree, scope.named
        self.taken: set[str] = set()  # parts of a deployment, which are none by themselves

    @cached_property
    def _swarm_scales(self) -> list[tuple[str, Value]]:
        return list(swarm_scales(self._tree))

    def certain(self, stack: Stack) -> Weighed:
        self.taken.update(stack.files)
        return self._weighed(stack, Standing.CERTAIN, None)

    def started(self, start: Start) -> Weighed | None:
        """A deploy job may also start a developer's file for its tests, or copy another to the server as that name."""
        stack = start.stack
        try:
            signs = Signs(self._tree, project := load(self._tree, stack, {}))
        except UnreadableError:
            return self.certain(stack)
        word = _developing_word(stack.files[-1]) if start.names_its_files else ""
        is_for_developers = word and canonical(word) != stack.environment
        is_doubtful = not start.names_its_files and (signs.of_development or not signs.applications)
        if is_for_developers or is_doubtful:
            return None
        self.taken |= project.used
        standing = Standing.LIKELY if signs.of_development else Standing.CERTAIN
        return self._weighed(stack, standing, Sign(f"{start.source} deploys it", start.source))

    def inferred(self, path: str, commands: Sequence[Start]) -> Weighed:
        is_named = path in self._named
        if (word := _developing_word(path)) and not is_named:
            return Weighed(Stack((path,)), Standing.NEVER, f"its path says {word}")
        stack = self._stack_ending_in(path, commands)
        try:
            signs = Signs(self._tree, project := load(self._tree, stack, {}))
        except UnreadableError:
            is_meant = is_named or _is_named_as_deployed(path)
            return self._weighed(stack, Standing.CERTAIN if is_meant else Standing.DOUBTFUL, None)
        standing, sign = (Standing.CERTAIN, None) if is_named else _judged(path, signs)
        if standing is Standing.NEVER:
            return Weighed(Stack((path,)), standing, *(sign or Sign("nothing shows that it is deployed", None)))
        is_for_production = is_named or (stack.environment in ("", PRODUCTION) and _is_named_as_deployed(path))
        self.taken |= project.used - {path} - (set() if is_for_production else set(stack.files))
        return self._weighed(stack, standing, sign)

    def _stack_ending_in(self, path: str, commands: Sequence[Start]) -> Stack:
        """As any command starts it, or else over the nearest base, if it lacks an image of its own."""
        environment = environment_in(path)
        for given in (start.stack for start in commands if start.names_its_files and start.stack.files[-1] == path):
            if not any(map(_developing_word, given.files)):
                stack = Stack(given.files, environment, is_swarm=given.is_swarm or None)
                if any(map(_developing_word, given.env_files or ())) or given.environment != environment:
                    return stack
                return replace(stack, env_files=given.env_files, shell=given.shell, scales=given.scales)
        services = self._tree.parsed_or(path, yaml.document, ABSENT).child("services").entries()
        lacking = {name for name, service in services.items() if not _is_whole(service)}
        folders = dict.fromkeys((folder_of(path), folder_of(folder_of(path)), self._tree.repository_of(path)))
        beside = (join(folder, name) for folder in folders for name in self._tree.names_in(folder))
        bases = [each for each in beside if lacking and each != path and _is_compose(self._tree, each)]
        bases.sort(key=lambda base: (folder_of(base) != folder_of(path), *_rank_as_base(base)))
        for base in (each for each in bases if not _developing_word(each)):
            theirs = self._tree.parsed_or(base, yaml.document, ABSENT).child("services").entries()
            if any(_is_whole(theirs.get(name, ABSENT)) for name in lacking):
                return Stack((base, path), environment)
        return Stack((path,), environment)

    def _weighed(self, stack: Stack, standing: Standing, sign: Sign | None) -> Weighed:
        scales = {name: list(counts) for name, counts in stack.scales.items()}
        for service, count in self._swarm_scales if stack.is_swarm is not False else ():
            scales.setdefault(service.partition("_")[2] or service, []).append(count)
        return Weighed(replace(stack, scales=scales), standing, *(sign or ()))


def _is_whole(service: Value) -> bool:
    return any(service.child(key).present for key in ("image", "build", "extends"))


def _rank_as_base(path: str) -> tuple[bool, bool]:
    return not is_plain(path), not re.search("base|common", path.rpartition("/")[2])


def _judged(path: str, signs: Signs) -> tuple[Standing, Sign | None]:
    """Beside manifests for the same code, a stack is mostly there for people who host it themselves."""
    if _is_named_as_deployed(path):
        by_name = Sign("its name says that it is deployed", None)
        if signs.of_development:
            return Standing.DOUBTFUL, by_name
        adds_to_others = not signs.applications or (signs.of_scale and not signs.servers)
        return Standing.CERTAIN if adds_to_others else Standing.LIKELY, by_name
    if not signs.applications and not is_plain(path) and signs.servers and not signs.open_port:
        return Standing.SUPPORTING, Sign("it runs a database that only other containers can reach", None)
    if doubt := signs.of_development or signs.open_port:
        return Standing.NEVER, doubt
    if not signs.of_deployment:
        return Standing.NEVER, None
    return Standing.LIKELY if signs.of_scale and not signs.servers else Standing.DOUBTFUL, signs.of_deployment


def _is_compose(tree: Tree, path: str, is_named: bool = False) -> bool:
    """One with Compose's own name that lacks `services` is damaged, unless it is plainly another tool's."""
    name = path.rpartition("/")[2].lower()
    if not (is_named or re.fullmatch(parts.facts_about("compose")["file"], name)):
        return False
    try:
        has_its_name = name.startswith(("compose.", "docker-compose"))
        return tree.ask(path, matches, _SERVICES) or (has_its_name and not tree.ask(path, matches, _OF_OTHER_TOOLS))
    except UnreadableError:
        return "compose" in name
