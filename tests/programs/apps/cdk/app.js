const cdk = require("aws-cdk-lib");
const { DataStack } = require("./lib/data");
const { AppStack } = require("./lib/app");

const app = new cdk.App();
const data = new DataStack(app, "Data");
new AppStack(app, "Apps", { data, web: { min: 2, max: 9 } });
