const { Stack, aws_ec2: ec2, aws_rds: rds } = require("aws-cdk-lib");

class DataStack extends Stack {
  constructor(scope, id) {
    super(scope, id);
    const vpc = (this.vpc = new ec2.Vpc(this, "Vpc"));
    const engine = rds.DatabaseInstanceEngine.postgres({ version: rds.PostgresEngineVersion.VER_16 });
    const aurora = rds.DatabaseClusterEngine.auroraPostgres({ version: rds.AuroraPostgresEngineVersion.VER_16_4 });

    this.plain = new rds.DatabaseInstance(this, "Plain", { vpc, engine });
    const parameterGroup = new rds.ParameterGroup(this, "Settings", { engine });
    this.orders = new rds.DatabaseInstance(this, "Orders", {
      vpc,
      engine,
      parameterGroup,
      instanceType: ec2.InstanceType.of(ec2.InstanceClass.MEMORY6_GRAVITON, ec2.InstanceSize.XLARGE2),
    });
    parameterGroup.addParameter("max_connections", "700");
    this.proxy = this.orders.addProxy("Front", { vpc, secrets: [this.orders.secret], maxConnectionsPercent: 40 });

    new rds.DatabaseInstance(this, "Small", {
      vpc,
      engine,
      instanceType: ec2.InstanceType.of(ec2.InstanceClass.BURSTABLE4_GRAVITON, ec2.InstanceSize.SMALL),
    });
    new rds.DatabaseCluster(this, "Provisioned", { vpc, engine: aurora, writer: rds.ClusterInstance.provisioned("a") });
    new rds.DatabaseCluster(this, "Elastic", { vpc, engine: aurora, writer: rds.ClusterInstance.serverlessV2("a") });
    new rds.DatabaseCluster(this, "Older", { engine: aurora, instanceProps: { vpc } });
  }
}

module.exports = { DataStack };
