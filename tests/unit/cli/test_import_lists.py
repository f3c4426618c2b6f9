"""`ckb import`, given lists of instance strings."""

import random
from dataclasses import replace

import pytest

import ckb
from tests.support.catalogs import CATALOG, run_ckb
from tests.support.samples import SAMPLES

BIG = ckb.loads(CATALOG)[0]


def string(instance):
    return ckb.Description(instance).instance_string()


def imported(text):
    result = run_ckb("import", "-", input=text)
    assert result.exit_code == 0, result.stderr
    return ckb.loads(result.stdout), result.stderr


def types(instances):
    return {each.digest for each in instances}


@pytest.mark.parametrize("view", [[], ["--view=string"], ["--json"], ["--view=cpp"]])
def test_what_describe_prints_comes_back(folder, view):
    wanted = ckb.validated(
        x for x in SAMPLES.values() if view != ["--view=cpp"] or x.algorithm.kind != "reference"
    )
    (folder / "all.yaml").write_text(ckb.dump(wanted))
    assert imported(run_ckb("describe", "all.yaml", *view).stdout) == (wanted, "")


@pytest.mark.parametrize(
    "changes",
    [
        {"data_type": "tf32"},
        {"input": {"layout": "NGCHW"}, "output": {"layout": "NGKHW", "operation": "add_clamp"}},
        {"data_type": "fp8", "weight": {"data_type": "bf8"}, "output": {"data_type": "fp16"}},
        {"weight": {"layout": "GKCYX", "compute_type": "bf16"}},
    ],
)
def test_a_reference_instances_signature_is_read_from_its_name(changes):
    sample = SAMPLES["fwd_reference"]
    wanted = replace(sample, signature=ckb.vary(sample.signature, **changes))
    assert types(imported(string(wanted))[0]) == types([wanted])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: f"# Größe\n\n  {text}  # fast\n#{text[:50]}\n{text}\n".encode("latin-1"),
        lambda text: f"{text}\r\n".encode("utf-16"),
        lambda text: f'"{text.replace(",", ", ")}",\r'.encode("utf-8-sig"),
    ],
)
def test_an_op_with_no_name_is_named_as_in_cks_library(save):
    assert imported(save(string(BIG))) == (ckb.product(BIG.signature, BIG.algorithm), "")


def test_the_strings_of_later_cks():
    wanted = [SAMPLES[name] for name in ("fwd_xdl_v3", "bwd_weight_xdl_v3", "bwd_data_xdl")]
    forward, weight, data = map(string, wanted)
    data = data.replace("_v1<", "<").replace("fp32,fp16,EmptyTuple", "fp32,EmptyTuple")
    lines = [
        forward[:-1] + ",1>",
        weight[:-1] + ",0,1>",
        data.replace(",Default,fp16,fp16,", ",1,Default,fp16,fp16,"),
    ]
    instances, warnings = imported("\n".join(lines))
    assert (types(instances), warnings) == (types(wanted), "")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("GroupedConvolutionForwardKernel<2,Default>", "not an op that ckb has a kind for"),
        (string(SAMPLES["fwd_xdl_v3"])[:-1] + ",8>", "NumGroupsToMerge is 8"),
        ("DeviceGroupedConvBwdWeight_Explicit_Xdl<Gemm<Default> BlkSize: 64>", "too few"),
        (string(BIG).replace(",Default,1>", ">"), "takes 49 arguments, but this has 47"),
        (string(BIG).replace(",128,128,32,", ",128,128,1024,"), "bytes of LDS"),
        (string(BIG).replace("NHWGC", "NWHGC"), "ALayout is NWHGC"),
        (string(BIG).replace("PassThrough,Default", "UnaryCombinedOp,Default"), "C++ type"),
    ],
)
def test_an_op_that_cannot_be_built_is_skipped_with_its_place(line, reason):
    instances, warnings = imported(f"{string(BIG)}\n{line}\n")
    first, count = warnings.splitlines()
    assert first.startswith("<stdin>:2: skipped: ")
    assert reason in first
    assert (types(instances), count) == (types([BIG]), "<stdin>: skipped 1 of 2 ops.")
    assert run_ckb("import", "-", input=line).exit_code == 1


@pytest.mark.parametrize("line", [string(BIG)[:90], "Some notes", "A<" * 2000 + ">" * 2000])
def test_text_that_is_no_op_is_refused(line):
    result = run_ckb("import", "-", input=f"{string(BIG)}\n{line}\n")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("<stdin>:2\n  Expected a whole instance string")


def test_a_list_joins_a_catalog_and_is_never_replaced(folder):
    text = f"fwd_big {string(BIG)}\nsmall {string(SAMPLES['fwd_dl'])}\n"
    (folder / "ops.conf").write_text(text)
    merged = ckb.loads(run_ckb("import", "ops.conf", "conv.yaml").stdout)
    assert merged == (*ckb.loads(CATALOG), replace(SAMPLES["fwd_dl"], name="small"))
    assert "also an input" in run_ckb("import", "ops.conf", "-o", "ops.conf", "--force").stderr
    assert (folder / "ops.conf").read_text() == text


def test_no_damage_gives_a_traceback():
    rng, lines = random.Random(1), [string(each) for each in SAMPLES.values()]
    statuses = set()
    for _ in range(300):
        words = rng.choice(lines).split(",")
        words[rng.randrange(len(words))] = rng.choice(
            ["", "0", "-1", "9" * 30, "Seq()", "Tuple(fp16)", "A<B>", "true", "fp8", "2", ")("]
        )
        statuses.add(run_ckb("import", "-", input=",".join(words)).exit_code)
    assert statuses == {0, 1}
