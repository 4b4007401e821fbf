"""How many processes and threads a container runs."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.clients.processes.runner_config import named_config, open_config
from connguard.clients.settings.from_flags import split_words
from connguard.containers.flags import Options, Setting, cpu_count, or_more
from connguard.containers.start_commands import is_a, line_of, listed, program, supervised_programs
from connguard.containers.visible_files import Workspace
from connguard.model import ranges
from connguard.model.containers import Runtime
from connguard.model.ranges import ONE, ZERO, Range
from connguard.model.values import ABSENT, List, Scalar, Value
from connguard.scripts.shell import Command


class Concurrency(NamedTuple):
    processes: Range
    threads: Range | None = None
    command: Command | None = None  # the program that these are the figures of


def concurrency(
    commands: Sequence[Command], env: Mapping[str, Value], runtime: Runtime, workspace: Workspace
) -> Concurrency:
    main = _of_main_program(commands, env, runtime, workspace)
    beside = [
        ranges.undecided(
            [ZERO, ONE], "processes", "a program in the background may open pools too", each.words[0].source
        )
        for each in commands
        if each.in_background and each is not main.command and _may_be_the_application(each, main.command)
    ]
    processes = ranges.total([main.processes, *beside], "processes") if beside else main.processes
    for left in (each for each in commands if program(each.words[0]) == "supervisord"):  # not seen through
        if supervised_programs(left.words, workspace):
            why = "supervisord starts more programs than can be counted"
            processes = or_more(processes, why, left.words[0].source)
    return main._replace(processes=processes)


def _may_be_the_application(command: Command, main: Command | None) -> bool:
    is_copy = main is not None and line_of(command.words) == line_of(main.words)
    return not _runner(command) and (is_copy or _is_run_by("interpreters", command))


def _is_run_by(kind: str, command: Command) -> bool:
    return re.fullmatch("|".join(listed(kind)), program(command.words[0])) is not None


def _of_main_program(
    commands: Sequence[Command], env: Mapping[str, Value], runtime: Runtime, workspace: Workspace
) -> Concurrency:
    found = [Runner(*named, command, runtime, workspace).read() for command in commands if (named := _runner(command))]
    if found:
        return _together(found)
    lasting = [command for command in commands if not is_a("tasks", command)]
    if commands and not lasting:
        one = ranges.default(1, "processes", "a one-off command", commands[-1].words[0].source)
        return Concurrency(one, one.named("threads"), commands[-1])
    command = lasting[-1] if lasting else None
    if (
        command
        and _is_run_by("forking", command)
        and (flag := Options(command.words, {}).first(listed("process_flags")))
    ):
        why = f"{flag.label} may count processes or threads"
        return Concurrency(ranges.undecided([ONE, flag.figure()], "processes", why, flag.value.source), None, command)
    return _by_variables(command.env if command else env, runtime, workspace)._replace(command=command)


@cache
def _rows() -> dict[str, Row]:
    rows = catalog.table("runners")["runners"]
    return {name: {**rows.get(row.get("like"), {}), **row} for name, row in rows.items()}


@lru_cache(maxsize=1024)
def _runner_named(executable: str) -> str | None:
    return next((name for name, row in _rows().items() if re.fullmatch(row["programs"], executable)), None)


def _runner(command: Command) -> tuple[str, int] | None:
    """The runner in a command, and its position behind any wrappers."""
    names = [program(word) for word in command.words]
    for at, executable in enumerate(names):
        name = _runner_named(executable)
        if name is None or (executable == "jobs" and not command.words[at].spelling().endswith("bin/jobs")):
            continue
        if "needs" not in _rows()[name] or any(re.fullmatch(_rows()[name]["needs"], word) for word in names[at + 1 :]):
            return name, at
    return None


def _together(found: Sequence[Concurrency]) -> Concurrency:
    """Programs in the background add up. Of those in the foreground, a script reaches only one."""
    if len(found) == 1:
        return found[0]
    beside = [one.processes for one in found if one.command and one.command.in_background]
    either = [one.processes for one in found if not (one.command and one.command.in_background)]
    threads = [one.threads for one in found if one.threads]
    return Concurrency(
        ranges.total([*beside, ranges.one_of(either)], "processes"),
        ranges.one_of(threads, "threads") if len(threads) == len(found) else None,
        found[-1].command,
    )


def _by_variables(env: Mapping[str, Value], runtime: Runtime, workspace: Workspace) -> Concurrency:
    if "GUNICORN_CMD_ARGS" in env:
        return Runner("gunicorn", 0, Command((), env), runtime, workspace).read()
    counts = [_figure(found, "", runtime, workspace) for found in _ending_in(listed("process_variables"), env)]
    threads = [found.figure() for found in _ending_in(listed("thread_variables"), env)]
    processes = ranges.one_of(counts) if counts else ranges.one_process(runtime.source)
    return Concurrency(processes, ranges.largest(threads) if threads else None)


def _ending_in(endings: Sequence[str], env: Mapping[str, Value]) -> list[Setting]:
    endings = tuple(endings)
    return [Setting(name, env[name]) for name in env if name.endswith(endings) and env[name].spelling()]


def _figure(setting: Setting, runner: str, runtime: Runtime, workspace: Workspace) -> Range:
    """A count, with the words and odd numbers that runners take for one."""
    label, value = setting
    if isinstance(value, List):
        return ranges.total((_figure(Setting(label, item), runner, runtime, workspace) for item in value.items), label)
    text, number = value.spelling().strip().lower(), value.integer()
    is_pm2, cpus = "pm2" in (runner + label).lower(), cpu_count(workspace.node_cpus, label, value.source)
    if pair := re.fullmatch(r"([0-9]{1,9})\s*[,:]\s*([0-9]{1,9})", text):  # Celery's autoscale, Puma's threads
        return ranges.written(max(map(int, pair.groups())), label, value.source)
    if text == "auto":
        return _cpu_limit(runtime.cpu_limit, label) or cpus
    if text == "max" or (number == 0 and (is_pm2 or "celery" in (runner + label).lower())):
        return cpus
    if number is not None and number < 0 and is_pm2:
        return (
            ranges.largest([ONE, ranges.less(cpus, ranges.written(-number, label, value.source))])
            if cpus.is_exact
            else cpus
        )
    return ranges.written(1, label, value.source) if number == 0 else setting.figure()


def _cpu_limit(limit: Value, label: str) -> Range | None:
    if not limit.present:
        return None
    cores = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+)(m?)", limit.spelling().strip())
    if not cores:
        return ranges.unknown(label, f"{label} follows a CPU limit that is not known", limit.source)
    return ranges.written(max(1, int(float(cores[1]) / (1000 if cores[2] else 1))), "limits.cpu", limit.source)


class Runner:
    """One row of runners.toml, applied to one command."""

    def __init__(self, name: str, position: int, command: Command, runtime: Runtime, workspace: Workspace) -> None:
        self._row, self._runtime, self._workspace = _rows()[name], runtime, workspace
        self._name = self._row.get("like", name) if " " in name else name
        self._command = command._replace(words=command.words[position:])
        self._source = command.words[position].source if command.words else runtime.source
        self._options = Options(self._command.words, command.env)
        if more := self._row.get("more_arguments"):
            self._options.weaker_words = split_words(command.env.get(more, ABSENT))
        config = open_config(self._row.get("config", {}), self._options, workspace)
        self._sees_config = config is not None
        self._names_config = named_config(self._row.get("config", {}), self._options) is not None
        self._options.in_config = config or self._options.in_config

    def read(self) -> Concurrency:
        processes, threads = self._count("processes"), self._count("threads") if "threads" in self._row else None
        worker = self._options.first(self._row.get("worker_class", {}).get("from", ()))
        kind = worker.value.spelling().lower() if worker else ""
        if self._name == "Celery" and re.search("solo|threads|gevent|eventlet", kind):
            one = ranges.default(1, "processes", "Celery without prefork", self._source)
            processes, threads = one, threads if "solo" in kind else processes
        elif re.search("gevent|eventlet", kind):
            threads = self._count("greenlets")
        elif self._name.startswith("uvicorn") or (kind and not re.search("sync|gthread|prefork|processes", kind)):
            threads = ranges.unknown("threads", "an asynchronous worker serves any number of requests", self._source)
        return Concurrency(self._adjusted(processes), threads, self._command)

    def _count(self, what: str) -> Range:
        rule, env = self._row[what], self._command.env
        setting = self._options.first(rule.get("from", ()))
        if setting:
            return _figure(setting, self._name, self._runtime, self._workspace)
        by_convention = _ending_in(rule.get("conventions", ()), env)
        is_read = self._sees_config and self._workspace.folder is not None and "image_reads_them" not in rule
        if by_convention and not is_read:
            return _figure(by_convention[0], self._name, self._runtime, self._workspace)
        if rule["default"] == "cpus":
            return cpu_count(self._workspace.node_cpus, f"{self._name}'s number of {what}", self._source)
        if self._sees_config or not any(place[0] not in "-$" for place in rule.get("from", ())):
            return ranges.default(rule["default"], what, self._name, self._source)
        if what == "processes" and rule["default"] == 1 and not self._names_config:
            return ranges.one_process(self._source)
        return ranges.unknown(what, f"{self._name}'s config file was not read", self._source, rule["default"])

    def _adjusted(self, processes: Range) -> Range:
        env = self._command.env
        if self._name == "uvicorn-gunicorn" and "WEB_CONCURRENCY" not in env:
            per_core = env.get("WORKERS_PER_CORE", ABSENT).count_or("WORKERS_PER_CORE", 1, "the image")
            processes = ranges.largest([ranges.default(2, "workers", "the image", self._source), processes * per_core])
            return ranges.smallest(
                [processes, *([env["MAX_WORKERS"].count("MAX_WORKERS")] if "MAX_WORKERS" in env else ())]
            )
        if self._name == "Puma" and env.get("SOLID_QUEUE_IN_PUMA", ABSENT).spelling():
            jobs = Command((Scalar("bin/jobs", env["SOLID_QUEUE_IN_PUMA"].source),), env)
            return processes + Runner("Solid Queue", 0, jobs, self._runtime, self._workspace).read().processes
        if helpers := self._row.get("helpers"):
            return processes + ranges.one_of(
                [ZERO, ranges.default(helpers, "helper processes", self._name, self._source)]
            )
        return processes
