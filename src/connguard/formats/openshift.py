"""OpenShift's Template."""

from collections.abc import Iterator

from connguard.model.patterns import regex
from connguard.model.values import Unknown, Value, interpolate, with_leaves

PARAMETER = regex(r"\$\{\{?(\w+)\}?\}")


def objects_of(template: Value) -> Iterator[tuple[Value, Value]]:
    """Each as it is written, and with its parameters filled in."""
    parameters = {}
    for parameter in template.child("parameters").elements():
        name, value = parameter.child("name").spelling(), parameter.child("value")
        unset = Unknown(name, "is a parameter with no value under `env`", parameter.source)
        parameters[name] = value if value.spelling() else unset

    def fill(text: Value) -> Value:
        return interpolate(text, PARAMETER, lambda found: parameters.get(found[1], found[0]))

    return ((document, with_leaves(document, fill)) for document in template.child("objects").elements())
