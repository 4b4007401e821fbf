import random

from connguard.budget.overlaps import LARGEST_OVERLAPS, Overlaps


def test_changing_one_share_gives_what_the_whole_sum_does():
    rng = random.Random(7)
    for _ in range(3000):
        steadies = [rng.randint(0, 5) for _ in range(rng.randint(1, 5))]
        values = [rng.randint(0, 6), *(figure for each in steadies for figure in (each, each + rng.randint(0, 3)))]
        at, steady = 1 + 2 * rng.randrange(len(steadies)), rng.randint(0, 9)
        changes = rng.choice([{at: steady, at + 1: steady + rng.randint(0, 5)}, {at + 1: values[at] + steady}])
        changed = [changes.get(position, value) for position, value in enumerate(values)]
        assert Overlaps(values).after(changes) == LARGEST_OVERLAPS.apply(changed), (values, changes)
