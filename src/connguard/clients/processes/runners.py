"""How many processes and threads a container runs."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from connguard.clients.processes.runner import Concurrency, Runner, ending_in, figure, rows
from connguard.containers.flags import Options, or_more
from connguard.containers.start_commands import is_a, line_of, listed, program, supervised_programs
from connguard.containers.visible_files import Workspace
from connguard.model import ranges
from connguard.model.containers import Runtime
from connguard.model.ranges import ONE, ZERO
from connguard.model.values import Value
from connguard.scripts.shell import Command


def concurrency(
    commands: Sequence[Command], env: Mapping[str, Value], runtime: Runtime, workspace: Workspace
) -> Concurrency:
    main = _of_main_program(commands, env, runtime, workspace)
    others = [
        each
        for each in commands
        if each.in_background and each is not main.command and _may_be_the_application(each, main.command)
    ]
    why = "a program in the background may open pools too"
    beside = [ranges.undecided([ZERO, ONE], "processes", why, each.words[0].source) for each in others]
    processes = ranges.total([main.processes, *beside], "processes") if beside else main.processes
    if others and main.command:  # the pools of any of them may be the largest
        words = (*main.command.words, *(word for each in others for word in each.words))
        main = main._replace(command=main.command._replace(words=words))
    for looped in [each for each in commands if each.in_background and each.repeats][:1]:
        processes = or_more(processes, "a loop starts programs in the background", looped.words[0].source)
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
    runners = [Runner(*named, command, runtime, workspace) for command in commands if (named := _runner(command))]
    found = [runner.read() for runner in runners if runner.applies]
    if found:
        return _together(found)
    lasting = [command for command in commands if not (is_a("tasks", command) or is_a("migrations", command))]
    if commands and not lasting:
        one = ranges.default(1, "processes", "a one-off command", commands[-1].words[0].source)
        return Concurrency(one, one.named("threads"), commands[-1])
    lasting = [command for command in lasting if not is_a("task_runners", command)] or lasting
    command = lasting[-1] if lasting else None
    if (
        command
        and _is_run_by("forking", command)
        and (flag := Options(command.words, {}).first(listed("process_flags")))
    ):
        why = f"{flag.label} may count processes or threads"
        return Concurrency(ranges.undecided([ONE, flag.figure()], "processes", why, flag.value.source), None, command)
    if command and is_a("task_runners", command):
        return Concurrency(ranges.one_process(command.words[0].source), None, command)
    return _by_variables(command.env if command else env, runtime, workspace)._replace(command=command)


@lru_cache(maxsize=1024)
def _runner_named(executable: str) -> str | None:
    return next((name for name, row in rows().items() if re.fullmatch(row["programs"], executable)), None)


def _runner(command: Command) -> tuple[str, int] | None:
    """The runner in a command, and its position behind any wrappers."""
    names = [program(word) for word in command.words]
    for at, executable in enumerate(names):
        name = _runner_named(executable)
        if name is None or (executable == "jobs" and not command.words[at].spelling().endswith("bin/jobs")):
            continue
        needs = rows()[name].get("needs")
        if not needs or any(re.fullmatch(needs, word) for word in names[at + 1 :]):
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
    counts = [figure(found, "", runtime, workspace) for found in ending_in(listed("process_variables"), env)]
    threads = [found.figure() for found in ending_in(listed("thread_variables"), env)]
    processes = ranges.one_of(counts) if counts else ranges.one_process(runtime.source)
    return Concurrency(processes, ranges.largest(threads) if threads else None)
