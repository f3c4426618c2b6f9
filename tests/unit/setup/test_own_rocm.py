"""What is refused before any compiler runs. tests/wide/rocm builds with real installations."""

from pathlib import Path

import pytest

from ckb_setup import own_rocm
from ckb_setup.process import SetupError


def refusal(root, tmp_path):
    with pytest.raises(SetupError) as caught:
        own_rocm.link(root, tmp_path / "links")
    assert str(root) in caught.value.cause
    assert "unset ROCM_PATH" in caught.value.remedy
    return caught.value.cause


def test_a_folder_that_is_no_rocm(tmp_path):
    assert "no such folder" in refusal(tmp_path / "missing", tmp_path)
    assert f"Looked for {tmp_path}/include/hip/hip_version.h" in refusal(tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("files", "links", "expected"),
    [
        pytest.param([".7"], {}, ".7", id="from pip"),
        pytest.param([".7", ""], {}, ".7", id="a copy in place of a link"),
        pytest.param([".7", ".10", ".10.0.1"], {}, ".10", id="the newest"),
        pytest.param([".6.4.1", ".7"], {".6": ".6.4.1", "": ".6"}, ".6", id="the linked one"),
    ],
)
def test_the_runtime_is_found_by_the_name_that_programs_load(tmp_path, files, links, expected):
    library = tmp_path / "lib/libamdhip64.so"
    library.parent.mkdir()
    for suffix in files:
        Path(f"{library}{suffix}").touch()
    for suffix, target in links.items():
        Path(f"{library}{suffix}").symlink_to(library.name + target)
    assert own_rocm.find_runtime(tmp_path) == Path(f"{library}{expected}")


@pytest.mark.parametrize(
    ("major", "minor", "expected"),
    [
        (5, 7, "it has HIP 5.7, and ckb needs 6.2 or newer"),
        (6, 1, "it has HIP 6.1"),
        (6, 2, "found no compiler"),
        (10, 0, "found no compiler"),
    ],
)
def test_the_age_of_hip_is_checked_first(tmp_path, major, minor, expected):
    (tmp_path / "include/hip").mkdir(parents=True)
    (tmp_path / "include/hip/hip_version.h").write_text(
        f"#define HIP_VERSION_MAJOR {major}\n#define HIP_VERSION_MINOR {minor}\n"
    )
    assert expected in refusal(tmp_path, tmp_path)
