"""Prisma: its version decides who keeps the pool, and its schema names the URL."""

import re

from connguard.catalog.libraries import Library, library
from connguard.clients.source.openings import Context
from connguard.clients.source.project import Project
from connguard.code.interpreter import Interpreter
from connguard.code.texts import text_of
from connguard.model.source import Source
from connguard.model.values import Scalar, Value

_DATASOURCE = re.compile(r"(?m)^[ \t]*datasource\s+\w+\s*\{([^}]*)")


def library_of(project: Project) -> Library:
    return library("prisma", project.version("node", r'"@prisma/client"\s*:\s*"([^"]*)', r'"prisma"\s*:\s*"([^"]*)'))


def url_of(context: Context, reader: Interpreter) -> Value:
    project = context.project
    for path in project.files:
        if path.endswith(".prisma") and (block := _DATASOURCE.search(text_of(project.tree, path))):
            if provider := re.search(r'provider\s*=\s*"(sqlite|mongodb)"', block[1]):
                return Scalar(provider[1])
            if url := re.search(r'(?m)^[ \t]*url\s*=\s*(env\(\s*)?"([^"]+)"', block[1]):
                return reader.variable(url[2], Source(path)) if url[1] else Scalar(url[2], Source(path))
    return reader.variable("DATABASE_URL", Source(project.folder))
