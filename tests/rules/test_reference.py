from tests.rules.reference import UPDATE, rules
from tests.support.reference import assert_current


def test_the_rule_reference_follows_the_rules():
    assert_current("docs/rules.md", rules(), UPDATE)
