"""What a library is made from. Nothing is built."""

from tests.rules.test_actions import ACTIONS, actions, after


def test_hip_comes_only_from_the_resolved_toolchain():
    (action,) = actions("CkbHeaders", "kernels", "gfx90a")
    assert "tests/rules/hip/include/hip.h" in action.argv
    assert "tests/rules/hip/include" in after(action, "--include")
    assert not [word for action in ACTIONS for word in action.argv if "ckb_rocm" in word]
