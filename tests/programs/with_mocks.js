// Runs the program in the working folder under Pulumi's mocks, and prints what it registers.
const pulumi = require("@pulumi/pulumi");

const made = [];
const newResource = ({ type, name, inputs }) => {
  made.push({ type, name, inputs });
  return { id: name, state: { name, address: `${name}.abcdefghijkl.us-east-1.rds.amazonaws.com`, ...inputs } };
};
pulumi.runtime.setMocks({ newResource, call: ({ inputs }) => inputs }, "market", "prod").then(() => {
  require(process.cwd());
});
process.on("exit", () => console.log(JSON.stringify(made)));
