variable "context" { default = {} }
variable "attributes" { default = [] }
variable "enabled" { default = null }
variable "namespace" { default = null }
variable "tenant" { default = null }
variable "environment" { default = null }
variable "stage" { default = null }
variable "name" { default = null }
variable "delimiter" { default = null }
variable "label_order" { default = null }
variable "ecs_service_enabled" { default = true }
variable "desired_count" { default = 1 }
variable "ignore_changes_desired_count" { default = false }
variable "deployment_maximum_percent" { default = 200 }
variable "deployment_controller_type" { default = "ECS" }
variable "scheduling_strategy" { default = "REPLICA" }
variable "task_definition" { default = [] }
variable "ecs_cluster_arn" { default = null }
variable "container_definition_json" { default = null }

module "this" {
  source      = "cloudposse/label/null"
  context     = var.context
  enabled     = var.enabled
  namespace   = var.namespace
  tenant      = var.tenant
  environment = var.environment
  stage       = var.stage
  name        = var.name
  delimiter   = var.delimiter
  label_order = var.label_order
  attributes  = var.attributes
}

locals {
  given = flatten([var.task_definition == null ? [] : var.task_definition])
}

resource "aws_ecs_task_definition" "default" {
  count                 = module.this.enabled && length(local.given) == 0 ? 1 : 0
  family                = module.this.id
  container_definitions = var.container_definition_json
}

resource "aws_ecs_service" "default" {
  count                      = module.this.enabled && var.ecs_service_enabled ? 1 : 0
  name                       = module.this.id
  cluster                    = var.ecs_cluster_arn
  task_definition            = length(local.given) == 0 ? aws_ecs_task_definition.default[0].arn : local.given[0]
  desired_count              = var.desired_count
  deployment_maximum_percent = var.deployment_maximum_percent
  scheduling_strategy        = var.scheduling_strategy
  deployment_controller { type = var.deployment_controller_type }
  dynamic "lifecycle" { # the module has a resource for either case
    for_each = var.ignore_changes_desired_count ? [1] : []
    content { ignore_changes = ["desired_count"] }
  }
}

output "service_name" { value = try(aws_ecs_service.default[0].name, "") }
output "service_arn" { value = try(aws_ecs_service.default[0].id, "") }
output "task_definition_arn" { value = try(aws_ecs_task_definition.default[0].arn, "") }
output "task_definition_arn_without_revision" { value = try(aws_ecs_task_definition.default[0].arn_without_revision, "") }
output "task_definition_family" { value = try(aws_ecs_task_definition.default[0].family, "") }
