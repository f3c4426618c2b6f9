"""Writes manifest.json: what was built, what the inspector saw, and what was skipped and why."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ckb_actions import command_line

FORMAT_VERSION = 1


def make_manifest(
    plans: Sequence[dict[str, Any]], reports: Iterable[dict[str, Any]], versions: dict[str, Any]
) -> dict[str, Any]:
    """Merge the generator's plans with the inspector's reports."""
    kernels = {
        (report["arch"], name): found
        for report in reports
        for name, found in report["instances"].items()
    }
    return {
        "format_version": FORMAT_VERSION,
        "ckb_version": plans[0]["ckb_version"],
        **versions,
        "archs": [plan["arch"] for plan in plans],
        "policy": plans[0]["policy"],
        "drop_in": plans[0]["drop_in"],
        "instances": [
            {key: value for key, value in entry.items() if key != "linkage"}
            | {"kernels": kernels[plan["arch"], entry["name"]] if entry["usable"] else []}
            for plan in plans
            for entry in plan["instances"]
        ],
        "skipped": [entry for plan in plans for entry in plan["skipped"]],
    }


def main() -> None:
    """Write one library's manifest."""
    parser = command_line.parser(__doc__)
    for name in ("--plan", "--report"):
        parser.add_argument(name, type=_read_json, action="append", required=True)
    parser.add_argument("--toolchain", type=json.loads, required=True)
    parser.add_argument("--ck", type=_read_json, required=True)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    versions = {"toolchain": options.toolchain, "ck": options.ck}
    manifest = make_manifest(options.plan, options.report, versions)
    options.out.write_text(json.dumps(manifest, indent=2) + "\n")


def _read_json(path: str) -> object:
    return json.loads(Path(path).read_bytes())


if __name__ == "__main__":
    main()
