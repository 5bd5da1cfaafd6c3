import pytest
from hypothesis import given
from hypothesis import strategies as st

from inventory.slurm.constraint import is_plain_feature, satisfies
from tests.support.properties import seeded


@pytest.mark.parametrize(
    ("expression", "features", "expected"),
    [
        ("", "", True),
        ("a&b", "a", False),
        ("a,b", "a b", True),
        ("a|b&c", "a", False),  # left to right, with no precedence
        ("a|(b&c)", "a", True),
        ("[a|b]&c", "b c", True),
        ("[a*1&b*2]", "b", True),
        ("[(a&b)*2&c*1]", "d", False),
        ("GPU_CC:8.0|GPU_CC:8.6", "GPU_CC:8.6", True),
        ("a100", "a100-80", False),
    ],
)
def test_expressions(expression, features, expected):
    assert satisfies(expression, features.split()) is expected


def test_a_feature_with_an_operator_or_a_shell_character_is_not_plain():
    names = ["GPU_MEM:80GB", "a|b", "a*2", "$(x)", "a b", "-x", ""]
    assert list(filter(is_plain_feature, names)) == ["GPU_MEM:80GB"]


TREES = st.recursive(st.sampled_from("abc"), lambda tree: st.tuples(tree, st.sampled_from("&|"), tree))


def written(tree):
    return tree if isinstance(tree, str) else f"({written(tree[0])}{tree[1]}{written(tree[2])})"


def value(tree, features):
    if isinstance(tree, str):
        return tree in features
    return (all if tree[1] == "&" else any)(value(side, features) for side in tree[::2])


@seeded
@given(TREES, st.sets(st.sampled_from("abc")))
def test_parentheses_group(tree, features):
    assert satisfies(written(tree), features) == value(tree, features)


@seeded
@given(st.text("ab&|,()[]*2"))
def test_a_malformed_expression_still_has_an_answer(expression):
    assert satisfies(expression, {"a"}) in (True, False)
