"""What scripts, pipelines and deploy tools pass to a unit, or do to a workload, when they deploy it."""

from collections.abc import Sequence

from connguard.units.deploy_time.deployers import files_of, has_a_deployer
from connguard.units.find.scope import Scope
from connguard.units.plan import Plan, Tool


def as_deployed(scope: Scope, inferred: Sequence[Plan]) -> list[Plan]:
    """The plans that the files suggest, as whatever deploys them has them."""
    plans = list(inferred)
    if not has_a_deployer(scope):
        return plans
    from connguard.units.deploy_time.filled_files import with_fillings
    from connguard.units.deploy_time.inline_manifests import inline_manifests
    from connguard.units.deploy_time.releases import releases_in

    if any(plan.tool is Tool.TERRAFORM for plan in plans):
        from connguard.units.deploy_time.terraform_plans import with_runs

        plans = with_runs(scope, plans)
    if releases := releases_in(scope):
        from connguard.units.deploy_time.helm_plans import with_releases

        plans = with_releases(scope, plans, releases)
    plans = with_fillings(scope, plans)
    if files_of(scope, "cloud deploy"):
        from connguard.units.deploy_time.cloud_deploy import with_stages

        plans = with_stages(scope, plans)
    return [*plans, *inline_manifests(scope)]
