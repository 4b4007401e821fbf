"""A change that edits connguard.yaml as well. At 31 replicas the shop is over."""

import pytest
from support.shop import CONFIG, change, compared, shop

ROOMY = CONFIG.replace("200", "900")
LEGACY = "workloads:\n  %s: {instances: %d, pool: 5}\n"


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (shop(), shop(31, config=ROOMY), 3),
        (shop(), shop(31, config=ROOMY + "    reason: resized\n"), 0),
        (shop(config=CONFIG + "    reason: measured\n"), shop(31, config=ROOMY + "    reason: measured\n"), 3),
        (shop(), shop(13, config=ROOMY), 0),
        (shop(31), shop(31, config=ROOMY), 0),
        (shop(), shop(17, config=CONFIG + "    headroom: 0\n"), 3),
        (shop(), shop(31, config=CONFIG + "exclude: [k8s/hpa.yaml]\n"), 3),
        (shop(), shop(31, config=CONFIG + "    accept: {peak: 400, reason: lazy}\n"), 0),
        (shop(), shop(31, config=CONFIG + "fail_on: never\n"), 1),
        (shop(config=CONFIG + "fail_on: never\n"), shop(31, config=CONFIG + "fail_on: never\n"), 0),
        (shop(config=CONFIG + "fail_on: over\n"), shop(31, config=ROOMY + "fail_on: over\n"), 3),
        (shop(config=CONFIG + LEGACY % ("vm", 1)), shop(config=ROOMY + LEGACY % ("vm", 90)), 3),
        (shop(config=CONFIG + LEGACY % ("vm", 4)), shop(config=CONFIG + LEGACY % ("renamed", 4)), 0),
    ],
)
def test_exit_code(tmp_path, before, after, code):
    assert compared(change(tmp_path, before, after))[0] == code
