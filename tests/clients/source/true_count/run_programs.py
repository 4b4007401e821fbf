"""Runs main.py of each folder that is named on standard input, and prints the connections that its pools may hold."""

import random
import runpy
import sys
from types import SimpleNamespace

chance, sizes = random.Random(1), []


class ConnectionPool:
    def __init__(self, max_size):
        sizes.append(max_size)


def some():
    return list(range(chance.randrange(4)))


def count(folder):
    sizes.clear()
    sys.path[0] = folder
    for name in ("first", "second", "third"):
        sys.modules.pop(name, None)
    runpy.run_path(f"{folder}/main.py", run_name="__main__")
    return sum(sizes)


sys.modules["psycopg_pool"] = SimpleNamespace(ConnectionPool=ConnectionPool)
sys.modules["chance"] = SimpleNamespace(
    luck=lambda: chance.random() < 0.5, some=some, several=lambda callback: [callback() for _ in some()]
)
for line in sys.stdin.read().split("\n"):
    print(*(count(line) for _ in range(6)))
