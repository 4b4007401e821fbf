"""Terraform resources that run code, or that pass a value on."""

# The Kubernetes provider's own resources, each with the kind that it makes.
KUBERNETES_KINDS = {
    f"kubernetes_{type}{version}": kind
    for type, kind in {
        "config_map": "ConfigMap",
        "cron_job": "CronJob",
        "daemon_set": "DaemonSet",
        "daemonset": "DaemonSet",
        "deployment": "Deployment",
        "horizontal_pod_autoscaler": "HorizontalPodAutoscaler",
        "job": "Job",
        "pod": "Pod",
        "replication_controller": "ReplicationController",
        "secret": "Secret",
        "service": "Service",
        "stateful_set": "StatefulSet",
    }.items()
    for version in ("", "_v1", *(("_v2", "_v2beta2") if kind == "HorizontalPodAutoscaler" else ()))
}

TYPES: dict[str, str] = {
    "aws_lambda_function": "lambda_function:function",
    "aws_lambda_event_source_mapping": "lambda_triggers:mapping",
    "aws_lambda_provisioned_concurrency_config": "lambda_triggers:provisioned",
    "aws_lambda_permission": "lambda_triggers:invoker",
    "aws_lambda_function_url": "lambda_triggers:invoker",
    "aws_lambda_invocation": "lambda_triggers:invoker",
    "data.aws_lambda_invocation": "lambda_triggers:invoker",
    "aws_sfn_state_machine": "ecs:workflow",
    "aws_pipes_pipe": "ecs:other_starter",
    "aws_ecs_service": "ecs:service",
    "aws_ecs_express_gateway_service": "ecs:express_service",
    "aws_ecs_task_definition": "ecs:task_definition",
    "aws_cloudwatch_event_target": "ecs:event_target",
    "aws_scheduler_schedule": "ecs:schedule",
    "aws_appautoscaling_target": "ecs_scaling:target",
    "aws_appautoscaling_scheduled_action": "ecs_scaling:scheduled_action",
    "aws_appautoscaling_policy": "ecs_scaling:policy",
    "aws_apprunner_service": "app_runner:service",
    "aws_autoscaling_group": "auto_scaling:group",
    "aws_autoscaling_schedule": "auto_scaling:schedule",
    "aws_autoscaling_policy": "auto_scaling:policy",
    "aws_elastic_beanstalk_environment": "beanstalk:environment",
    "heroku_formation": "heroku:formation",
    "heroku_addon": "heroku:addon",
    "cloudflare_hyperdrive_config": "cloudflare:configuration",
    "cloudflare_workers_script": "cloudflare:worker",
    "cloudflare_worker_script": "cloudflare:worker",
    "google_cloud_run_service": "cloud_run:service_v1",
    "google_cloud_run_v2_service": "cloud_run:service_v2",
    "google_cloud_run_v2_job": "cloud_run:job",
    "google_cloud_run_v2_worker_pool": "cloud_run:worker_pool",
    "google_cloudfunctions_function": "cloud_functions:first_generation",
    "google_cloudfunctions2_function": "cloud_functions:second_generation",
    "azurerm_container_app": "container_apps:app",
    "aws_ssm_parameter": "secrets:written",
    "aws_secretsmanager_secret_version": "secrets:written",
    "google_secret_manager_secret_version": "secrets:written",
    "google_secret_manager_regional_secret_version": "secrets:written",
    "azurerm_key_vault_secret": "secrets:written",
    "data.aws_ssm_parameter": "secrets:read",
    "data.aws_secretsmanager_secret": "secrets:read",
    "data.aws_secretsmanager_secret_version": "secrets:read",
    "data.google_secret_manager_secret": "secrets:read",
    "data.google_secret_manager_secret_version": "secrets:read",
    "data.google_secret_manager_secret_version_access": "secrets:read",
    "data.azurerm_key_vault_secret": "secrets:read",
    "aws_route53_record": "dns:record",
    "google_dns_record_set": "dns:record",
    "cloudflare_record": "dns:record",
    "cloudflare_dns_record": "dns:record",
    "azurerm_dns_cname_record": "dns:record",
    "azurerm_private_dns_cname_record": "dns:record",
    **dict.fromkeys(KUBERNETES_KINDS, "kubernetes:typed_object"),
    "kubernetes_manifest": "kubernetes:manifest",
    "kubectl_manifest": "kubernetes:manifest",
    "helm_release": "kubernetes:helm_release",
    "data.terraform_remote_state": "state:remote_state",
    "data.tfe_outputs": "state:tfe_outputs",
}

# Parsing is the dearest step of a scan, so a block of these adapters is parsed only if its text has the pattern.
MENTIONING = {
    # No record for mail, or for proving that a domain is one's own, leads to a server.
    "dns:record": r'(?s)\A(?!.*(?:\n\s*type *= *"(?:TXT|MX|NS|CAA|SRV)"|\.resource_record_|\._domainkey))',
}
