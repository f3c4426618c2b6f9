"""The report of a real build in Chromium. It has backward kernels, and one that spills."""

import json
from pathlib import Path

import pytest

import ckb

NAMES = "#matrix > tbody > tr > th"
SPILLER, WMMA = "fwd2d_f16_xdl_few_loaders", "fwd2d_f16_wmma_64x64x32"
MANIFESTS = (
    *("kernels/gfx942", "kernels/gfx1100"),
    *("tests/regression/drop_in/gfx942", "tests/wide/report/spills_gfx942"),
)


@pytest.fixture(scope="module")
def url():
    return Path("tests/wide/report/real.html").absolute().as_uri()


@pytest.fixture(scope="module")
def built():
    """The manifests' own entries, by name and arch."""
    manifests = (json.loads(Path(each, "manifest.json").read_text()) for each in MANIFESTS)
    return {(x["name"], x["arch"]): x for manifest in manifests for x in manifest["instances"]}


def publish(manifest, page):
    page.write_text(ckb.render_report([ckb.read_manifest(manifest)]), "utf-8")
    return page.as_uri()


def skipped_on_the_card(browser):
    return dict(zip(browser.texts("#archs dt"), browser.texts("#archs dd"), strict=True))["Skipped"]


def test_details_give_the_cpp_type_and_the_code_objects_figures(browser, url, built, folder):
    assert {"backward_data", "backward_weight"} < {x["direction"] for x in built.values()}
    for (name, arch), entry in built.items():
        browser.open(f"{url}#search={name}&arch={arch}")
        browser.click(f"{NAMES} button")
        assert browser.texts(".details code") == [entry["ck_type"]]
        labels = browser.texts(".figures [scope=col] + th")
        figures = dict(zip(labels, browser.texts(".figures td"), strict=True))
        assert figures["VGPRs"] == str(max(kernel["vgprs"] for kernel in entry["kernels"]))
    browser.open(f"{url}#open={SPILLER}", height=1400)
    browser.screenshot(folder / "real.png")


def test_skipped_instances_pass_the_filters_that_they_match(browser, folder):
    url = publish("kernels/ckb-gfx942.tar.gz", folder / "one_arch.html")
    browser.open(url)
    browser.choose(type="fp16", dimensions="2D")
    assert WMMA in browser.texts(NAMES)
    assert (skipped_on_the_card(browser), browser.texts("#notices li")) == ("1", [])


def test_they_stay_too_if_the_manifest_does_not_record_their_type(browser, folder, tmp_path):
    data = json.loads(Path("kernels/gfx942/manifest.json").read_text())
    first_keys = ("name", "arch", "kind", "direction", "usable", "reason")
    data["skipped"] = [{key: entry[key] for key in first_keys} for entry in data["skipped"]]
    (tmp_path / "manifest.json").write_text(json.dumps(data))
    browser.open(f"{publish(tmp_path, folder / 'first_keys.html')}#type=fp16&open={WMMA}")
    assert skipped_on_the_card(browser) == "1"
    assert "1 skipped instance whose type" in browser.texts("#notices")[0]
    assert "No manifest records its C++ type." in browser.texts(".details p")


@pytest.mark.parametrize("name", ["kind", "direction", "dimensions", "type", "arch", "status"])
def test_a_filter_value_that_the_report_lacks_matches_nothing(browser, url, name):
    browser.open(f"{url}#{name}=constructor")
    assert browser.texts("#matrix .empty") == ["No instance matches."]
    assert f"has no {name} “constructor”" in browser.texts("#notices")[0]
    browser.choose(**{name: ""})
    assert browser.texts("#notices li, #matrix .empty") == []


@pytest.mark.parametrize("part", ["metric=speed", "sort=gfx908", "page=0", "colour=red", "open=x"])
def test_other_parts_of_a_link_that_mean_nothing_get_a_notice(browser, url, built, part):
    browser.open(f"{url}#{part}")
    assert part in browser.texts("#notices")[0]
    assert set(browser.texts(NAMES)) == {name for name, _ in built}


def test_a_spill_is_marked_beside_its_own_figure_and_the_key_is_near(browser, url, built, folder):
    spilling = {
        key
        for key, entry in built.items()
        if any(kernel["vgpr_spills"] + kernel["sgpr_spills"] for kernel in entry["kernels"])
    }
    assert (SPILLER, "gfx942") in spilling
    browser.open(url, height=700)
    marked = browser.evaluate("""[...document.querySelectorAll('td .mark')].map((mark) => [
        mark.closest('tr').cells[0].textContent,
        mark.closest('table').rows[0].cells[mark.parentElement.cellIndex].textContent])""")
    assert set(map(tuple, marked)) == spilling

    browser.evaluate("scrollTo(0, document.body.scrollHeight)")
    mark, cell = browser.box("td .mark"), browser.box("td.spills")
    assert cell["left"] + 12 < mark["left"] < mark["right"] < cell["right"]
    assert browser.is_in_view("#key")
    assert 0 < browser.box("#matrix")["top"] - browser.box("#key")["bottom"] < 40
    browser.screenshot(folder / "spills.png")


def test_archs_are_plotted_on_one_labelled_axis_that_no_filter_moves(browser, url):
    def bars(arch):
        found = f"[...document.querySelectorAll('.bars[aria-label*=\" on {arch}:\"] > div')]"
        heights = "[...bar.children].map((part) => part.style.height)"
        return browser.evaluate(f"{found}.map((bar) => [bar.title, {heights}])")

    browser.open(url)
    assert browser.texts("figure .arch") == ["gfx942", "gfx1100"] * 3
    assert browser.texts(".axis")[1] == "VGPRs of a thread"
    first, second = browser.box(".bars"), browser.box(".bars ~ .bars")
    assert (first["left"], first["right"]) == (second["left"], second["right"])
    ticks = browser.texts(".ticks span")
    side_by_side = {arch: bars(arch) for arch in ("gfx942", "gfx1100")}
    assert side_by_side["gfx942"] != side_by_side["gfx1100"]
    for arch, expected in side_by_side.items():
        browser.choose(arch=arch)
        assert (bars(arch), browser.texts(".ticks span")) == (expected, ticks)
    browser.choose(kind="wmma")
    assert browser.texts(".ticks span") == ticks
