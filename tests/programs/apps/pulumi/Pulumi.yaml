name: market
runtime: nodejs
