import pytest

FOLDER = "library/src/tensor_operation_instance/gpu/grouped_conv2d_fwd"
HEADERS = "library/include/ck/library/tensor_operation_instance/gpu"
CK_HPP = "#define CK_BUILD_DEPRECATED 1\n"


@pytest.fixture
def make_tree(tmp_path):
    """Makes a CK tree with one folder of sources, whose main file is ops.cpp."""

    def make(source, *, cmake="add_instance_library(ops ops.cpp)", headers=None, ck_hpp=CK_HPP):
        files = {
            "include/ck/ck.hpp": ck_hpp,
            f"{FOLDER}/CMakeLists.txt": cmake,
            f"{FOLDER}/ops.cpp": source,
            **{f"{HEADERS}/{name}": text for name, text in (headers or {}).items()},
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return make
