"""What the rules ask the linker for. Nothing is linked."""

from tests.rules.test_actions import actions


def test_a_hip_function_that_the_loader_lacks_fails_a_packages_link():
    for action in actions("CkbLink", "kernels", "package_"):
        assert any(",-z,defs" in word for word in action.argv)
        assert not any("libamdhip64.so" in word for word in action.argv)
