import os

import ckb
from tests.support.catalog_fuzz import fuzz
from tests.support.catalogs import CATALOG
from tests.support.manual import ROOT

RUNS = int(os.environ.get("CKB_FUZZ_RUNS", "3000"))
SEED = os.environ.get("CKB_FUZZ_SEED", "2")


def test_damaged_catalogs_of_every_kind(specimens):
    written = [CATALOG.encode(), (ROOT / "kernels/starter.yaml").read_bytes()]
    imported = [ckb.dump([each]).encode() for each in specimens]
    outcomes = fuzz(written * 5 + imported, RUNS, SEED)
    print(outcomes)
    assert all(outcomes[each] > RUNS / 20 for each in ("accepted", "malformed", "rule"))
