// Runs main.js of each folder that is named on standard input, and prints the connections that its pools may hold.
const fs = require("fs");
const Module = require("module");

let held = 0;
let state = 1;
const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
const some = () => Array.from({ length: below(4) }, (_, index) => index);
const standIns = {
  pg: { Pool: class { constructor(options) { held += options.max; } } },
  chance: { luck: () => below(2) === 1, some, several: (callback) => some().forEach(() => callback()) },
};
const load = Module._load;
Module._load = (name, ...rest) => standIns[name] ?? load(name, ...rest);

for (const folder of fs.readFileSync(0, "utf8").split("\n")) {
  const counts = [];
  for (let run = 0; run < 6; run++) {
    held = 0;
    for (const file of Object.keys(require.cache)) delete require.cache[file];
    require(`${folder}/main.js`);
    module.children.length = 0;
    counts.push(held);
  }
  console.log(counts.join(" "));
}
