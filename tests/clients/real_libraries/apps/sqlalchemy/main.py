import os

from sqlalchemy import create_engine, text

sizes = {}
if os.getenv("SLOTS"):
    sizes["pool_size"] = int(os.environ["SLOTS"])
engine = create_engine(os.environ["DATABASE_URL"], **sizes)


def app(environ, start_response):
    with engine.connect() as connection:
        connection.execute(text("SELECT pg_advisory_xact_lock(1)"))
    start_response("204 No Content", [])
    return []
