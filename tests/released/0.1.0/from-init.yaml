# yaml-language-server: $schema=file:///opt/connguard/config/schema.json
# Only what connguard cannot read from the files belongs here.
# To close a gap, uncomment its lines and fill in N or the <placeholder>.

# databases:
#   # bouncer.internal, orders.internal: max_connections is not known (the server is not in the scanned
#   # files). Where these are one server, declare it once, with a `match` for each, so that they add up.
#   bouncer.internal: {max_connections: N, match: ["bouncer.internal"]}
#   orders.internal: {max_connections: N, match: ["orders.internal"]}

# workloads:
#   # worker: the pool size is not known (nothing in sight sets its pool size).
#   worker: {pool: N, processes: N}
