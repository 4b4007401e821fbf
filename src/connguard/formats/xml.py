"""XML as located values: an element is its text, or a map of the elements in it."""

from xml.parsers import expat

from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import Map, Scalar, Value


def document(text: str, file: str) -> Value:
    """Attributes are left out. Of two elements with one name the last wins."""
    parser = expat.ParserCreate()
    top: dict[str, Value] = {}
    opened: list[tuple[dict[str, Value], list[str], Source]] = [(top, [], Source(file))]

    def close(name: str) -> None:
        inner, pieces, source = opened.pop()
        opened[-1][0][name] = Map(inner, source) if inner else Scalar("".join(pieces).strip(), source)

    def refuse(*declaration: object) -> None:
        raise UnreadableError("it declares XML entities", Source(file, parser.CurrentLineNumber))

    parser.StartElementHandler = lambda *element: opened.append(({}, [], Source(file, parser.CurrentLineNumber)))
    parser.CharacterDataHandler = lambda piece: opened[-1][1].append(piece)
    parser.EndElementHandler, parser.EntityDeclHandler = close, refuse
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise UnreadableError("it is not valid XML", Source(file, error.lineno)) from None
    return Map(top, Source(file))
