config:
  market:maxConnections: "400"
  market:services:
    web: {max: 8, pool: 5}
    feed: {max: 3}
