databases:
  orders: {max_connections: 210, match: orders.internal}
poolers:
  bouncer: {database: orders, match: bouncer.internal, instances: 1, server_connections: 10, client_connections: 100}
