"""What scripts, pipelines and deploy tools pass to a unit, or do to a workload, when they deploy it."""
