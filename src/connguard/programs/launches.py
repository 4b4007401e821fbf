"""How the repository's scripts deploy a program, and the stages that it has besides."""

import re
from collections.abc import Iterator, Mapping, Sequence

from connguard.catalog import Row, table
from connguard.catalog.environments import PRODUCTION, canonical, listed
from connguard.files.seen import question
from connguard.files.tree import Tree, is_within
from connguard.formats.fragments import joined
from connguard.model.address import Address
from connguard.model.values import Scalar, Unknown, Value
from connguard.programs.inputs import CONTEXT, STAGE, VARIABLE, is_environment, named, names_a_stage
from connguard.programs.outcome import Launch
from connguard.scripts import index
from connguard.scripts.calls import Call, pairs

_MOST_STAGES = 6


def scripted(tree: Tree, tool: Row, folder: str, folders: Sequence[str]) -> Iterator[Launch]:
    """`folders` are those of all the tool's programs."""
    for call in tree.derived(("deploys", tool["program"]), lambda tree: index.running(tree, tool["program"])):
        arguments = call.arguments(tool["switches"])
        verbs = [operand.spelling() for operand in arguments.operands] + [call.input("command").spelling()]
        places = (call.input("work-dir|working.directory"), arguments.flag("--cwd", "-C"))
        here = set(call.paths(tree, next(filter(None, (one.text() for one in places)), ".")))
        is_ours = folder in here or (here.isdisjoint(folders) and (len(folders) == 1 or is_within(call.file, folder)))
        if is_ours and set(verbs) & set(tool["deploys"]):
            yield _launch(call, tool)


def _launch(call: Call, tool: Row) -> Launch:
    arguments = call.arguments(tool["switches"])
    given = {named(VARIABLE, name): _settled(name, value) for name, value in call.command.env.items()}
    for flag in arguments.all(*tool["context"]):
        given |= {named(CONTEXT, key.spelling()): _settled(key.spelling(), value) for key, value in pairs(flag, "\0")}
    if (stage := arguments.flag(*tool["stage"]).otherwise(call.input("stack-name|stage"))).present:
        text = stage.text()
        given[STAGE] = Scalar(text.rpartition("/")[2], stage.source) if text else _settled("stage", stage)
    entry = joined(apps[-1]).spelling() if (apps := arguments.all("--app", "-a")) else ""
    return Launch(given, is_scripted=True, entry=entry)


def _settled(name: str, value: Value) -> Value:
    text = value.text()
    return Unknown(name, "is set at deploy time", value.source) if text is None else Scalar(text, value.source)


def is_in_scripts(tree: Tree, name: str) -> bool:
    return bool(tree.search(tree.where(None, _may_set_variables), _has_word, name))


@question
def _may_set_variables(path: str) -> bool:
    return index.is_script(path) or path.rpartition("/")[2].startswith(".env")


@question
def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"{re.escape(word)}\b(?<!\w{re.escape(word)})", text) is not None


def stage_of(launch: Launch, asked: set[Address]) -> str:
    """The stage that a launch tells the program, among the inputs that it asks for."""
    texts = {address: text for address, value in launch.given.items() if address in asked and (text := value.text())}
    named_so = [text for address, text in texts.items() if names_a_stage(address.name)]
    chosen = [text for address, text in texts.items() if is_environment(text) and address.name != "NODE_ENV"]
    return launch.stage or next(iter(named_so + chosen), "")


def for_each_stage(launch: Launch, choices: Mapping[Address, list[str]]) -> Iterator[Launch]:
    """Production is always among them: it is what is left when the program only asks for the others."""
    words = [word for known in choices.values() for word in known]
    stages = {canonical(word): word for word in reversed(words) if is_environment(word)}
    stages = {PRODUCTION: stages.pop(PRODUCTION, ""), **dict(reversed(stages.items()))}
    if not stages[PRODUCTION]:
        guesses = [word for word in words if re.search(table("programs")["stages"]["production"], word)]
        stages = {word: word for word in guesses} | stages if guesses else stages | {PRODUCTION: PRODUCTION}
    kept = [(name, word) for name, word in stages.items() if word and name not in listed("throwaway")]
    for name, word in kept[:_MOST_STAGES]:
        own = {at: next((one for one in known if canonical(one) == name), word) for at, known in choices.items()}
        yield launch._replace(given={**launch.given, **{at: Scalar(text) for at, text in own.items()}}, stage=word)
