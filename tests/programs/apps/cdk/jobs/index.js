const { Pool } = require("pg");

const pool = new Pool({ host: process.env.DB_HOST, max: 2 });

exports.handler = () => pool.query("select 1");
