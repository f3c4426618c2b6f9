"""Writes manifest.json: what was built, what the inspector saw, and what was skipped and why."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from ckb_actions import command_line
from ckb_actions.schema import FORMAT_VERSION, Built, Compiled, Header, Library, Plan, Tools

_Part = TypeVar("_Part")


def make_manifest(
    plans: Sequence[Plan], reports: Iterable[dict[str, Any]], tools: Tools
) -> Library:
    """Merge the generator's plans with the inspector's reports."""
    kernels = {
        (report["arch"], name): found
        for report in reports
        for name, found in report["instances"].items()
    }

    def built(entry: Compiled) -> Built:
        found = kernels[entry["arch"], entry["name"]] if entry["usable"] else []
        return {**_only(Compiled, entry), "kernels": found}

    return {
        "format_version": FORMAT_VERSION,
        **_only(Header, plans[0]),
        **tools,
        "archs": [plan["arch"] for plan in plans],
        "instances": [built(entry) for plan in plans for entry in plan["instances"]],
        "skipped": [entry for plan in plans for entry in plan["skipped"]],
    }


def _only(part: type[_Part], whole: Mapping[str, object]) -> _Part:
    return cast(_Part, {key: value for key, value in whole.items() if key in part.__annotations__})


def main() -> None:
    """Write one library's manifest. Each key of `Tools` is an option."""
    parser = command_line.parser(__doc__)
    for name in ("--plan", "--report"):
        parser.add_argument(name, type=_read_json, action="append", default=[])
    parser.add_argument("--split", action="store_true", help="leave instances to each arch's own")
    parser.add_argument("--toolchain", type=json.loads, required=True)
    parser.add_argument("--ck", type=_read_json, required=True)
    parser.add_argument("--codegen", default="ck")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    tools = _only(Tools, vars(options))
    manifest: Mapping[str, object]
    if options.split:
        plans = [plan | {"instances": [], "skipped": []} for plan in options.plan]
        manifest = {**make_manifest(plans, [], tools), "split": True}
    else:
        manifest = make_manifest(options.plan, options.report, tools)
    options.out.write_text(json.dumps(manifest, indent=2) + "\n")


def _read_json(path: str) -> object:
    return json.loads(Path(path).read_bytes())


if __name__ == "__main__":
    main()
