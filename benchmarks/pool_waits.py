"""The waits that `connguard size` predicts, against those of a real asyncpg pool on a real PostgreSQL.

Run it as `PYTHONPATH=tests python -m benchmarks.pool_waits`.
"""

import argparse
import asyncio
import random
from statistics import fmean

import asyncpg
from support.servers import postgres

from connguard.budget.queueing import Traffic, mean_wait

# A pool's size, and the traffic that it gets.
CASES = (
    (2, Traffic(12, 0.1)),
    (4, Traffic(28, 0.1)),
    (10, Traffic(75, 0.1)),
    (4, Traffic(28, 0.1, spread=0)),
)


async def measure(dsn: str, size: int, traffic: Traffic, seconds: int, seed: int) -> list[tuple[float, float]]:
    """How long each request waited for a connection, and how long it kept it."""
    clock, chance = asyncio.get_running_loop().time, random.Random(seed)

    async def request(hold: float) -> tuple[float, float]:
        asked = clock()
        async with pool.acquire() as connection:
            given = clock()
            await connection.execute("SELECT pg_sleep($1)", hold)
        return given - asked, clock() - given

    async with asyncpg.create_pool(dsn, min_size=size, max_size=size) as pool:
        requests, due, end = [], clock(), clock() + seconds
        while (due := due + chance.expovariate(traffic.rate)) < end:
            await asyncio.sleep(due - clock())
            hold = chance.expovariate(1 / traffic.hold) if traffic.spread else traffic.hold
            requests.append(asyncio.create_task(request(hold)))
        return await asyncio.gather(*requests)


async def compare(dsn: str, seconds: int) -> None:
    runs = await asyncio.gather(*(measure(dsn, *case, seconds, seed) for seed, case in enumerate(CASES)))
    print("| Pool | Rate | Hold | Requests | Predicted wait | Measured wait | Error |\n|---|---|---|---|---|---|---|")
    for (size, traffic), times in zip(CASES, runs, strict=True):
        waited, held = map(fmean, zip(*times, strict=True))
        predicted = mean_wait(traffic._replace(hold=held), size)  # the hold as a user would measure it
        hold = f"{held * 1000:.0f} ms, {'exponential' if traffic.spread else 'fixed'}"
        waits = f"{predicted * 1000:.1f} ms | {waited * 1000:.1f} ms | {predicted / waited - 1:+.0%}"
        print(f"| {size} | {traffic.rate}/s | {hold} | {len(times):,} | {waits} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=420, help="how long the load lasts")
    duration = parser.parse_args().seconds
    with postgres() as server:
        asyncio.run(compare(server.dsn, duration))
