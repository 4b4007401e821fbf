"""The images that a pipeline or a Makefile builds."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from connguard.containers.flags import flags_in
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.values import List, Map, Scalar, Value

_DOCKER_BUILD = re.compile(r"\b(?:docker|podman)[ \t]+(?:buildx[ \t]+|image[ \t]+)?build[ \t]+([^\n;&|]*)")
_MOVES = re.compile(r"\b(?:cd|pushd)\s|working-directory")
_FIRST_MOVE = re.compile(r"\s*+cd ++([\w./-]++) *+(?:&&|\n)")
_EXPRESSION = re.compile(r"\$\{\{[^}]*\}\}|\$\([^)]*\)")
_WORKFLOW_VARIABLE = re.compile(r"\$\{\{ *+(?:env|inputs)\.([\w-]++) *+\}\}|\$\{(\w++)\}|\$(\w++)")
_SCALAR_SETTING = re.compile(r"(?:[\w./:-]|\$X){1,200}")
_MATRIX_VALUE = re.compile(r"\$\{\{ *+matrix\.([\w.-]++) *+\}\}")
_MOST_COMBINATIONS = 40
# Reusable workflows and in-house actions have no common interface, but they name their inputs alike.
_BUILDER = re.compile(r"(?i)build|docker|image|container|publish")
_INPUTS = (
    re.compile(r"(?i)(docker.|ecr.)?(image(.name)?|repo(sitory)?(.name)?|package)"),
    re.compile(r"(?i)(docker.|build.)*context(.path)?"),
    re.compile(r"(?i)(docker.?|build.)?file(.path)?"),
)


class Step(NamedTuple):
    image: str
    context: str
    dockerfile: str  # relative to the same folder as the context


def _workflow(text: str, file: str) -> Value:
    return yaml.document(_EXPRESSION.sub("$X", text), file)


def _with_variables(text: str, file: str) -> str:
    """Fills in the variables and input defaults to which a workflow gives just one value."""
    top = _workflow(text, file)
    jobs = list(top.get("jobs").entries().values())
    holders = (top, *jobs, *(step for job in jobs for step in job.get("steps").elements()))
    given = [pair for holder in holders for pair in holder.get("env").entries().items()]
    given += top.get("substitutions").entries().items()
    for event in top.get("on").entries().values():
        given += ((name, entry.get("default")) for name, entry in event.get("inputs").entries().items())
    values = defaultdict(set)
    for name, value in given:
        values[name].add(value.spelling())

    def filled(found: re.Match[str]) -> str:
        value, *others = values.get(found[1] or found[2] or found[3]) or [""]
        return value if not others and _SCALAR_SETTING.fullmatch(value) else found[0]

    return _WORKFLOW_VARIABLE.sub(filled, text)


def pipeline(text: str, file: str) -> list[Step]:
    if "build" not in text or not re.search("(?i)docker|podman|context", text):
        return []
    rows = list(islice(_combinations(text, file), _MOST_COMBINATIONS)) if _MATRIX_VALUE.search(text) else []
    texts = dict.fromkeys(_with_row(text, row) for row in rows or [{}])
    return list(dict.fromkeys(step for one in texts for step in _steps(one, file)))


def _combinations(text: str, file: str) -> Iterator[Mapping[str, Value]]:
    for job in _workflow(text, file).get("jobs").entries().values():
        matrix = job.get("strategy", "matrix")
        axes = {key: axis.elements() for key, axis in matrix.entries().items() if key not in ("include", "exclude")}
        yield from (row.entries() for row in matrix.get("include").elements())
        yield from (dict(zip(axes, row, strict=True)) for row in product(*axes.values()))


def _with_row(text: str, row: Mapping[str, Value]) -> str:
    def filled(found: re.Match[str]) -> str:
        value = Map(row).get(*found[1].split(".")).spelling()
        return value if _SCALAR_SETTING.fullmatch(value) else found[0]

    return _MATRIX_VALUE.sub(filled, text)


def _steps(text: str, file: str) -> list[Step]:
    with suppress(UnreadableError):
        text = _with_variables(text, file)
    steps = _run_steps(text, file) if _MOVES.search(text) else command_lines(text, file)
    if "uses:" in text or "cloud-builders/docker" in text:
        top = _workflow(text, file)
        for job in (top, *top.get("jobs").entries().values()):
            listed = job.get("steps").elements()
            names = [
                step.get("with", "images").spelling()
                for step in listed
                if "metadata-action" in step.get("uses").spelling()
            ]
            steps += (
                found for step in (job, *listed) for found in _pipeline_step(step, names[0] if len(names) == 1 else "")
            )
    return steps


def _run_steps(text: str, file: str) -> list[Step]:
    """Each step of a workflow starts afresh in its working directory."""
    try:
        top = _workflow(text, file)
    except UnreadableError:
        return []
    found = []
    for job in top.get("jobs").entries().values():
        for step in job.get("steps").elements():
            holders = (step, job.get("defaults", "run"), top.get("defaults", "run"))
            folder = next(filter(None, (holder.get("working-directory").spelling() for holder in holders)), ".")
            script = step.get("run").spelling()
            if moved := _FIRST_MOVE.match(script):
                folder, script = posixpath.join(folder, moved[1]), script[moved.end() :]
            for image, context, dockerfile in command_lines(script, file):
                within = posixpath.join(folder, dockerfile) if dockerfile else ""
                found.append(Step(image, posixpath.join(folder, context), within))
    return found


def _pipeline_step(step: Value, job_images: str) -> Iterator[Step]:
    """`job_images` are those that the job's docker/metadata-action makes tags for."""
    inputs, arguments = step.get("with"), step.get("args")
    if "build-push-action" in step.get("uses").spelling() and isinstance(inputs, Map):
        tags = inputs.get("tags").spelling().strip()
        for tag in re.split(r"[\s,]+", job_images if tags == "$X" else tags):
            yield Step(tag, inputs.get("context").text() or ".", inputs.get("file").spelling())
    elif _BUILDER.search(step.get("uses").spelling()):
        given = inputs.entries().items()
        image, context, dockerfile = (
            next((value.spelling() for name, value in given if names.fullmatch(name)), "") for names in _INPUTS
        )
        if image and (context or dockerfile):
            yield Step(image, context or ".", dockerfile)
    elif isinstance(arguments, List) and arguments.get(0).text() == "build" and not step.get("dir").present:
        yield from _docker_build([word.spelling() for word in arguments.items[1:]])


def command_lines(text: str, file: str) -> list[Step]:
    if _MOVES.search(text):
        return []  # the context is relative to some other folder
    lines = _DOCKER_BUILD.findall(_EXPRESSION.sub("$X", text.replace("\\\n", " ")))
    return [step for line in lines for step in _docker_build([word.strip("\"'") for word in line.split()])]


def _docker_build(words: list[str]) -> list[Step]:
    flags = [(name, value.spelling()) for name, value in flags_in([Scalar(word) for word in words])]
    dockerfile = next((value for name, value in flags if name in ("-f", "--file")), "")
    context = "." if "." in words else words[-1] if words else ""
    return [Step(value, context, dockerfile) for name, value in flags if name in ("-t", "--tag")]
