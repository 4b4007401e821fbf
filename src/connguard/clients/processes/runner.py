"""The processes and threads of a program that runners.toml describes."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.clients.processes.runner_config import named_config, open_config
from connguard.clients.settings.from_flags import split_words
from connguard.containers.flags import Options, Setting, cpu_count
from connguard.containers.start_commands import line_of, program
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


@cache
def rows() -> dict[str, Row]:
    rows = catalog.table("runners")["runners"]
    return {name: {**rows.get(row.get("like"), {}), **row} for name, row in rows.items()}


def ending_in(endings: Sequence[str], env: Mapping[str, Value]) -> list[Setting]:
    endings = tuple(endings)
    return [Setting(name, env[name]) for name in env if name.endswith(endings) and env[name].spelling()]


def figure(setting: Setting, runner: str, runtime: Runtime, workspace: Workspace) -> Range:
    """A count, with the words and odd numbers that runners take for one."""
    label, value = setting
    if isinstance(value, List):
        return ranges.total((figure(Setting(label, item), runner, runtime, workspace) for item in value.items), label)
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
        self._row, self._runtime, self._workspace = rows()[name], runtime, workspace
        self._name = self._row.get("like", name) if " " in name else name
        self._line, self._command = line_of(command.words), command._replace(words=command.words[position:])
        self._source = command.words[position].source if command.words else runtime.source
        self._options = Options(self._command.words, command.env)
        if more := self._row.get("more_arguments"):
            self._options.weaker_words = split_words(command.env.get(more, ABSENT))
        config = open_config(self._row.get("config", {}), self._options, workspace)
        self._sees_config = config is not None
        self._names_config = named_config(self._row.get("config", {}), self._options) is not None
        self._options.in_config = config or self._options.in_config

    @property
    def applies(self) -> bool:
        """Some programs are runners only beside code of one kind."""
        file = self._row.get("beside")
        return not file or "artisan " in self._line or self._workspace.own(file) is not None

    def read(self) -> Concurrency:
        row = self._row
        processes, threads = self._count("processes"), self._count("threads") if "threads" in row else None
        classes = row.get("worker_class", {})
        worker = self._options.first(classes.get("from", ()))
        kind = worker.value.spelling().lower() if worker else classes.get("default", "")
        if shared := re.search(f"({row.get('as_threads', '(?!)')})|{row.get('one_thread', '(?!)')}", kind):
            one = ranges.default(1, "processes", f"{self._name} without forking", self._source)
            processes, threads = one, processes if shared[1] else threads
        elif re.search("gevent|eventlet", kind):
            threads = self._count("greenlets")
        elif self._name.startswith("uvicorn") or (kind and not re.search("sync|gthread|prefork|process|wsgi", kind)):
            threads = ranges.unknown("threads", "an asynchronous worker serves any number of requests", self._source)
        elif "backlog" in row and not self._options.first(row["threads"]["from"]):
            threads = self._by_backlog(processes)
        return Concurrency(self._adjusted(processes), threads, self._command)

    def _by_backlog(self, processes: Range) -> Range:
        given = self._options.first(self._row["backpressure"]["from"])
        requests, shares = (given.figure(), ONE) if given else (self._count("backlog"), processes)
        if not (requests.is_exact and shares.is_exact and shares.low):
            return ranges.unknown("threads", f"{self._name}'s threads follow a figure that is not known", self._source)
        return ranges.default(max(1, requests.low // shares.low // 2), "threads", self._name, self._source)

    def _count(self, what: str, rule: Row | None = None) -> Range:
        rule, env = rule or self._row[what], self._command.env
        if setting := self._options.first(rule.get("from", ())):
            is_none = what == "more_processes" and setting.value.integer() == 0
            if is_none or "numbers_only" in rule:
                return setting.figure()
            setting = setting._replace(label=setting.label.partition("|")[0])
            return figure(setting, self._name, self._runtime, self._workspace)
        by_convention = ending_in(rule.get("conventions", ()), env)
        is_read = self._sees_config and self._workspace.folder is not None and "image_reads_them" not in rule
        if by_convention and not is_read:
            return figure(by_convention[0], self._name, self._runtime, self._workspace)
        if "required" in rule:
            return ranges.unknown(what, f"{self._name}'s config file was not seen to set its {what}", self._source)
        if rule["default"] == "cpus":
            return self._cpus(what) * ranges.constant(rule["per_cpu"]) if "per_cpu" in rule else self._cpus(what)
        if self._sees_config or not any(place[0] not in "-$" for place in rule.get("from", ())):
            return ranges.default(rule["default"], what, self._name, self._source)
        if what == "processes" and rule["default"] == 1 and not self._names_config:
            return ranges.one_process(self._source)
        return ranges.unknown(what, f"{self._name}'s config file was not read", self._source, rule["default"])

    def _cpus(self, what: str) -> Range:
        return cpu_count(self._workspace.node_cpus, f"{self._name}'s number of {what.replace('_', ' ')}", self._source)

    def _more_processes(self, rule: Row) -> Range:
        condition = rule.get("when")
        chosen = self._options.first(condition["from"]) if condition else None
        is_implied = self._options.first(rule["from"]) and not chosen
        if condition and not is_implied:
            text = chosen.value.text() if chosen else program(self._command.words[0])
            if text is not None and condition["is"] not in text.lower():
                return ZERO
        more = self._count("more_processes")
        is_unsure = "may" in rule or (chosen and chosen.value.text() is None)
        return ZERO if not more.high else ranges.one_of([ZERO, more]) if is_unsure else more

    def _adjusted(self, processes: Range) -> Range:
        env = self._command.env
        if cap := self._row["processes"].get("at_most"):
            most = self._count("process limit", cap)
            return most if most.high < processes.low else processes
        if more := self._row.get("more_processes"):
            return processes + self._more_processes(more)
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
