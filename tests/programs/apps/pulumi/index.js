const aws = require("@pulumi/aws");
const pulumi = require("@pulumi/pulumi");

const config = new pulumi.Config();
const settings = new aws.rds.ParameterGroup("settings", {
  family: "postgres16",
  parameters: [{ name: "max_connections", value: config.require("maxConnections") }],
});
const db = new aws.rds.Instance("orders", {
  engine: "postgres",
  instanceClass: "db.m6g.large",
  parameterGroupName: settings.name,
});

class App extends pulumi.ComponentResource {
  constructor(name, { max, pool = 7 }) {
    super("market:index:App", name);
    const environment = [
      { name: "DATABASE_URL", value: pulumi.interpolate`postgres://app@${db.address}/app` },
      { name: "DB_POOL_MAX", value: String(pool) },
    ];
    const containerDefinitions = pulumi.jsonStringify([{ name, image: `registry.example/${name}:1`, environment }]);
    const task = new aws.ecs.TaskDefinition(`${name}-task`, { family: name, containerDefinitions }, { parent: this });
    const service = new aws.ecs.Service(name, { taskDefinition: task.family, desiredCount: 1 }, { parent: this });
    new aws.appautoscaling.Target(`${name}-scaling`, {
      serviceNamespace: "ecs",
      scalableDimension: "ecs:service:DesiredCount",
      resourceId: service.name.apply((own) => `service/default/${own}`),
      minCapacity: 1,
      maxCapacity: pulumi.getStack() === "prod" ? max * 2 : 1,
    });
  }
}

Object.entries(config.requireObject("services")).forEach(([name, sizes]) => new App(name, sizes));

new aws.lambda.Function("report", {
  role: "arn:aws:iam::111111111111:role/report",
  reservedConcurrentExecutions: config.getNumber("reports") ?? 4,
  environment: { variables: pulumi.all([db.address]).apply(([host]) => ({ DB_HOST: host, DB_POOL_MAX: "2" })) },
});
