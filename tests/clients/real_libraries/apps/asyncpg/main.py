import asyncio
import os

import asyncpg


async def main():
    sizes = {"max_size": int(os.environ["SLOTS"]) * 2} if "SLOTS" in os.environ else {}
    pool = await asyncpg.create_pool(os.environ["DATABASE_URL"], min_size=1, **sizes)
    await asyncio.gather(*(pool.execute("SELECT pg_advisory_xact_lock(1)") for _ in range(60)))


asyncio.run(main())
