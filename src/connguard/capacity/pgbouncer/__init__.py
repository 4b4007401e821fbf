"""PgBouncer's limits, however it is deployed."""
