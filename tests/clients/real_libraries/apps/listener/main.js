const { Client, Pool } = require("pg");

const pool = new Pool({ connectionString: process.env.DATABASE_URL, max: 6 });

async function listen() {
  const listener = new Client({ connectionString: process.env.DATABASE_URL });
  await listener.connect();
  await listener.query("LISTEN orders");
}

listen();
for (let query = 0; query < 40; query++) pool.query("SELECT pg_advisory_lock(1)");
