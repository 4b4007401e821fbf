const { Pool } = require("pg");

const options = { connectionString: process.env.DATABASE_URL };
if (process.env.SLOTS !== undefined) {
  options.max = Number(process.env.SLOTS);
}
const pool = new Pool(options);

for (let i = 0; i < 60; i++) {
  pool.query("SELECT pg_advisory_xact_lock(1)");
}
