databases:
  orders: {max_connections: 200, match: orders.internal}
poolers:
  bouncer: {database: orders, match: bouncer.internal, instances: 1, server_connections: 10, client_connections: 100}
