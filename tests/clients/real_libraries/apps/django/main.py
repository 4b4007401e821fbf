import os

from django.db import connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")


def app(environ, start_response):
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(1)")
    start_response("204 No Content", [])
    return []
