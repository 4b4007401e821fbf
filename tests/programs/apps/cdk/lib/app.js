const path = require("path");
const cdk = require("aws-cdk-lib");
const { Schedule } = require("aws-cdk-lib/aws-applicationautoscaling");
const autoscaling = require("aws-cdk-lib/aws-autoscaling");
const ec2 = require("aws-cdk-lib/aws-ec2");
const ecs = require("aws-cdk-lib/aws-ecs");
const patterns = require("aws-cdk-lib/aws-ecs-patterns");
const events = require("aws-cdk-lib/aws-events");
const targets = require("aws-cdk-lib/aws-events-targets");
const lambda = require("aws-cdk-lib/aws-lambda");
const { SqsEventSource } = require("aws-cdk-lib/aws-lambda-event-sources");
const { Queue } = require("aws-cdk-lib/aws-sqs");

class AppStack extends cdk.Stack {
  constructor(scope, id, { data, web, ...props }) {
    super(scope, id, props);
    const cluster = new ecs.Cluster(this, "Cluster", { vpc: data.vpc });
    const image = ecs.ContainerImage.fromRegistry("registry.example/worker:1");
    const direct = (pool) => ({ DB_HOST: data.plain.dbInstanceEndpointAddress, DB_POOL_MAX: `${pool}` });

    const site = new patterns.ApplicationLoadBalancedFargateService(this, "Site", {
      cluster,
      maxHealthyPercent: 150,
      taskImageOptions: {
        image: ecs.ContainerImage.fromAsset(path.join(__dirname, "..", "api")),
        environment: { DB_HOST: data.orders.dbInstanceEndpointAddress },
      },
    });
    site.service
      .autoScaleTaskCount({ minCapacity: web.min, maxCapacity: web.max })
      .scaleOnSchedule("Sale", { schedule: Schedule.cron({ hour: "8", minute: "0" }), maxCapacity: 14 });

    for (const [name, sizes] of Object.entries(this.node.tryGetContext("workers"))) {
      new patterns.QueueProcessingFargateService(this, name, { cluster, image, environment: direct(3), ...sizes });
    }

    const taskDefinition = new ecs.FargateTaskDefinition(this, "AdminTask");
    taskDefinition.addContainer("app", { image, environment: direct(2) }).addEnvironment("DB_POOL_MAX", "6");
    new ecs.FargateService(this, "Admin", { cluster, taskDefinition });

    const fn = (name, more) =>
      new lambda.Function(this, name, {
        runtime: lambda.Runtime.NODEJS_22_X,
        handler: "index.handler",
        code: lambda.Code.fromAsset("jobs"),
        environment: { DB_HOST: data.proxy.endpoint },
        ...more,
      });
    fn("Hook", { reservedConcurrentExecutions: 20 }).addFunctionUrl();
    fn("Open").addFunctionUrl();
    fn("Drain").addEventSource(new SqsEventSource(new Queue(this, "Inbox"), { maxConcurrency: 8 }));
    new events.Rule(this, "Often", {
      schedule: events.Schedule.rate(cdk.Duration.minutes(2)),
      targets: [new targets.LambdaFunction(fn("Sweep", { timeout: cdk.Duration.minutes(5) }))],
    });
    const patched = fn("Patched");
    patched.addFunctionUrl();
    patched.node.defaultChild.addPropertyOverride("ReservedConcurrentExecutions", 11);

    new autoscaling.AutoScalingGroup(this, "Machines", {
      vpc: data.vpc,
      instanceType: new ec2.InstanceType("t3.small"),
      machineImage: ec2.MachineImage.latestAmazonLinux2023(),
      minCapacity: 3,
    });
  }
}

module.exports = { AppStack };
