import json

import pytest

import ckb
from tests.support.catalogs import CATALOG, edited, run_ckb


def test_validate():
    result = run_ckb("validate", "conv.yaml", "--arch", "gfx942, GFX90A:xnack+")
    assert result.exit_code == 0
    assert result.stdout == "Valid: 2 instances. Usable on gfx942 2, gfx90a:xnack+ 2.\n"


def test_validate_as_json():
    result = run_ckb("validate", "conv.yaml", "--arch=gfx950", "--json")
    expected = {"valid": True, "instances": 2, "usable": {"gfx950": 2}, "errors": []}
    assert (result.exit_code, json.loads(result.stdout)) == (0, expected)


def test_errors_as_json(folder):
    (folder / "bad.yaml").write_text(edited("[big]", "[bigg]"))
    result = run_ckb("validate", "bad.yaml", "--json")
    assert (result.exit_code, result.stderr) == (1, "")
    [error] = json.loads(result.stdout)["errors"]
    assert (error["file"], error["line"], error["remedy"]) == ("bad.yaml", 33, "Did you mean big?")
    assert error["path"] == ["instances", 0, "algorithms", 0]

    result = json.loads(run_ckb("validate", "conv.yaml", "--arch=gfx1100", "--json").stdout)
    assert not result["valid"]
    assert "usable on gfx1100" in result["errors"][0]["message"]


def test_list_as_a_table_and_as_json():
    arguments = ("list", "conv.yaml", "--name=fwd_big", "--arch=gfx942;gfx1100")
    reason = "The default policy builds xdl instances only for CDNA archs."
    assert run_ckb(*arguments).stdout.splitlines() == [
        "INSTANCE  ARCH     KIND  STATUS   REASON",
        "fwd_big   gfx942   xdl   built",
        f"fwd_big   gfx1100  xdl   skipped  {reason}",
    ]
    records = json.loads(run_ckb(*arguments, "--json").stdout)
    assert [
        [x[key] for key in ("instance", "arch", "kind", "built", "reason")] for x in records
    ] == [
        ["fwd_big", "gfx942", "xdl", True, ""],
        ["fwd_big", "gfx1100", "xdl", False, reason],
    ]


def test_describe():
    first = ckb.Description(ckb.loads(CATALOG)[0])
    arguments = ("describe", "conv.yaml", "--name", "fwd_big")
    views = {"brief": first.brief(), "string": first.instance_string(), "cpp": first.cpp_type()}
    everything = run_ckb(*arguments).stdout
    for view, text in views.items():
        assert run_ckb(*arguments, "--view", view).stdout == f"fwd_big  {text}\n"
        assert text in everything
    assert run_ckb(*arguments, "--view=id").stdout == f"fwd_big {first.type_string()}\n"
    assert run_ckb(*arguments, "--view=tree").stdout == first.detailed() + "\n"
    assert json.loads(run_ckb(*arguments, "--json").stdout) == [first.as_dict()]


def test_import_replaces_a_file_only_when_told_to(folder):
    arguments = ("import", "conv.yaml", "--name=*pad0", "--out", "conv.yaml")
    assert "--force" in run_ckb(*arguments).stderr
    assert (folder / "conv.yaml").read_text() == CATALOG
    (folder / "conv.yaml").chmod(0o640)
    assert run_ckb(*arguments, "--force").exit_code == 0
    assert ckb.load("conv.yaml") == ckb.loads(CATALOG)[1:]
    assert (folder / "conv.yaml").stat().st_mode & 0o777 == 0o640
    assert [each.name for each in folder.iterdir()] == ["conv.yaml"]


def test_import_to_standard_output():
    assert ckb.loads(run_ckb("import", "conv.yaml").stdout) == ckb.loads(CATALOG)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("valdate", 2, "No such command 'valdate'. Did you mean validate?"),
        ("zzz", 2, "Choose from "),
        ("list", 2, "Name a catalog file, or give --from-ck."),
        ("list conv.yaml --policy fast", 2, "'fast' is not one of"),
        ("describe conv.yaml --json --view cpp", 2, "Leave out --view"),
        ("validate absent.yaml .", 1, "No such file or directory"),
        ("validate .", 1, "Is a directory"),
        ("validate conv.yaml --arch gfx1100", 1, "ckb: no instance is usable on gfx1100."),
        ("list conv.yaml --arch gfx924", 1, "ckb: unknown arch 'gfx924'"),
        ("list conv.yaml --arch=", 1, "the list of archs is empty"),
        ("list conv.yaml --type=,", 1, "--type is empty"),
        ("list conv.yaml --type bf16", 1, "the filter matches nothing"),
        ("list --from-ck --ck .", 1, "ckb: "),
        ("import conv.yaml -o absent/x.yaml", 1, "can't write absent/x.yaml"),
        ("import conv.yaml -o .", 1, "not a regular file"),
    ],
)
def test_bad_input_gets_a_message(arguments, status, words):
    result = run_ckb(*arguments.split())
    assert (result.exit_code, result.stdout) == (status, "")
    assert words in result.stderr
