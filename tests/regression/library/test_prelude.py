"""The sort that shards use in place of CK's gives CK's own types."""

import random

from tests.support import toolchain

_SORTED = "typename ck::sequence_unique_sort<{}, ck::math::less<int>, ck::math::equal<int>>::type"


def test_the_prelude_sorts_as_ck_does(tmp_path):
    rng = random.Random(0)
    lists = [rng.choices(range(-1, size), k=size) for size in range(1, 40)]
    lines = []
    for numbers in lists:
        sequence = f"ck::Sequence<{', '.join(map(str, numbers))}>"
        # The prelude takes only const sequences.
        ours, cks = _SORTED.format(f"const {sequence}"), _SORTED.format(sequence)
        lines.append(f"static_assert(std::is_same_v<{ours}, {cks}>);")
    lines.append(f"static_assert({ours.removeprefix('typename ').removesuffix('type')}set.size);")
    source = tmp_path / "sorts.cpp"
    source.write_text("\n".join(lines))

    prelude = ("-include", toolchain.CK_ROOT / "prelude.hpp")
    result = toolchain.hipcc(*prelude, "--cuda-host-only", "-fsyntax-only", source, check=False)

    assert (result.returncode, result.stderr) == (0, "")
