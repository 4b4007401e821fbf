from connguard.model.values import MOST_OPTIONS, Scalar, Unknown, one_of

DOUBT = Unknown("size", "depends on the region")


def test_nested_choices_become_one():
    inner = one_of(DOUBT, [Scalar(2), Scalar(9)])
    assert one_of(DOUBT, [inner, Scalar(4)]).count("size").ends == (2, 9)


def test_too_many_choices_leave_the_value_open_and_say_so():
    size = one_of(DOUBT, map(Scalar, range(1, MOST_OPTIONS + 2))).count("size")
    assert size.is_open
    assert size.note == "size depends on the region, and has more than 256 possible values"
