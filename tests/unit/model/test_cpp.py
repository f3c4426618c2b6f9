import pytest

from ckb.diagnostics import CkbError
from ckb.model.cpp import CppType


def test_reads_nested_arguments_and_prints_them_evenly():
    node = CppType.parse("a::Op< unsigned short,ck::Tuple< >,\n ck::Sequence<4,64>>")

    assert [each.unqualified for each in node.args] == ["unsigned short", "Tuple", "Sequence"]
    assert str(node) == "a::Op<unsigned short, ck::Tuple<>, ck::Sequence<4, 64>>"


@pytest.mark.parametrize("text", ["", "Op<1", "Op<1>>", "A, B", "<1>", "<", ">", "Op<<>"])
def test_refuses_what_is_not_one_type(text):
    with pytest.raises(CkbError, match="not one C"):
        CppType.parse(text)
