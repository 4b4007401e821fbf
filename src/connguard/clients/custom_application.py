"""The usage of a container that is no stock product or tool."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from connguard.clients.pool_merging import merged_pools
from connguard.clients.processes.runner import Concurrency
from connguard.clients.processes.runners import concurrency
from connguard.clients.settings.from_flags import over_weaker, settings_of
from connguard.clients.settings.library_clues import Hints
from connguard.clients.settings.mounted_config import mounted_database, mounted_properties, overriding_file
from connguard.clients.settings.pool_sizes import Sizes, doubted
from connguard.clients.settings.sql_evidence import awaited_database, evidence_in, has_a_place
from connguard.clients.settings.unread_environment import as_a_fallback
from connguard.clients.source import Application, read_application
from connguard.containers.images import name_words
from connguard.containers.start_commands import is_a
from connguard.containers.variable_names import Role, classify
from connguard.containers.visible_files import Workspace
from connguard.model import ranges
from connguard.model.containers import Pool, Runtime, Usage
from connguard.model.facts import Workload
from connguard.model.ranges import Range
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Unknown, Value, one_of
from connguard.scripts.shell import Command


class OwnApplication:
    def __init__(
        self,
        runtime: Runtime,
        workload: Workload,
        workspace: Workspace,
        env: Mapping[str, Value],
        commands: Sequence[Command],
        handler: str,
    ) -> None:
        self._runtime, self._workload, self._workspace, self._commands = runtime, workload, workspace, commands
        settings = settings_of(_variables_of(commands) if commands else env, commands)
        self._settings = over_weaker(mounted_properties(runtime.files, settings), settings)
        self.evidence = evidence_in(self._settings, runtime, workload)
        if not (self.evidence.uses_another_store or has_a_place(self.evidence.variables)) and (
            elsewhere := mounted_database(runtime.files) or awaited_database(runtime, workload)
        ):
            self._settings = over_weaker(elsewhere, self._settings)
            self.evidence = evidence_in(self._settings, runtime, workload)
        self._handler = handler if workload.is_function else ""
        self._hints = Hints(self._settings, commands)

    def usage(self, needs_a_host: bool) -> Usage | None:
        """`needs_a_host`: source that uses SQL is a sign only if it names the server itself."""
        evidence, workspace = self.evidence, self._workspace
        # The image's own variables are the same for the front end or exporter that shares it.
        hints = Hints(self._runtime.env, self._commands) if needs_a_host else self._hints
        sign = evidence.sign or hints.framework
        if (not evidence.sign and evidence.uses_another_store) or (not sign and workspace.folder is None):
            return None
        processes, threads, main = self._concurrency()
        found = None
        if workspace.folder is not None:
            words, has_unread_env = main.words if main else (), bool(self._runtime.unread_env)
            folder = workspace.application_named(name_words(self._runtime.image.spelling()))
            read = partial(
                read_application, workspace.tree, folder, self._settings, words, workspace.node_cpus, threads
            )
            found = read(has_unread_env, self._handler)
            if sign and self._handler and not found:  # it reaches the database in some way that was not followed
                found = read(has_unread_env)
        if found and not sign and (not needs_a_host or any(pool.endpoint.host for pool in found.pools)):
            sign = found.sign
        if not sign:
            return None
        processes = found.processes(processes) if found else processes
        pools, code = self._pools(found, threads), workspace.folder if found else None
        findings = found.findings if found else ()
        return Usage(tuple(pools), processes, sign, ranges.ZERO, threads, self._migrates(), code, findings=findings)

    def _concurrency(self) -> Concurrency:
        found = concurrency(self._commands, self._settings, self._runtime, self._workspace)
        if not (self._workload.is_function and found.processes.origin is Origin.ASSUMED):
            return found
        one = ranges.default(1, "processes", "a function", self._runtime.source)
        return Concurrency(one, one.named("threads"), found.command)

    def _pools(self, application: Application | None, threads: Range | None) -> list[Pool]:
        sizes = Sizes(
            self.evidence.targets,
            self.evidence.variables,
            self._hints,
            self._runtime.source,
            self._workspace.node_cpus,
            threads,
            self._settings.get("RAILS_MAX_THREADS", ABSENT),
        )
        if not (application and application.pools):
            return sizes.pools()
        unset = application.consumed - self._settings.keys()
        return [replace(pool, size=self._checked(pool.size, unset)) for pool in merged_pools(application, sizes)]

    def _checked(self, size: Range, unset: frozenset[str]) -> Range:
        """A size from the source holds only if the deployment brings nothing unread that may replace it."""
        if any(size.source == value.source for value in self._settings.values()):
            return size
        if file := overriding_file(self._runtime.files):
            return ranges.unknown(size.label, f"a mounted {file} may set the pool", self._runtime.source)
        size = as_a_fallback(size, unset, self._runtime, self._commands)
        return doubted(size, self._runtime) if unset or size.origin is Origin.DEFAULT else size

    def _migrates(self) -> bool:
        """Migrations that have a URL of their own do not go through the pools."""
        targets = self.evidence.targets
        has_own_url = len(targets) > 1 and any(target.is_for_migrations for target in targets)
        return not has_own_url and any(is_a("migrations", command) for command in self._commands)


def _variables_of(commands: Sequence[Command]) -> Mapping[str, Value]:
    """The last one's. A program that stays in the background may be given another pool size."""
    envs = [command.env for command in commands[:-1] if command.in_background] + [commands[-1].env]
    if len(envs) == 1:
        return envs[0]
    sizes = {name: env[name] for env in envs for name in env if classify(name).role in (Role.POOL, Role.OVERFLOW)}
    for name, value in sizes.items():
        doubt = Unknown(name, "differs between its programs", value.source)
        sizes[name] = one_of(doubt, (env.get(name, doubt) for env in envs), lambda each: each.spelling())
    return {**envs[-1], **sizes}
