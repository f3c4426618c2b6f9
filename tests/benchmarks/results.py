"""What the benchmarks have in common: their options, and how they report."""

import argparse
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from tests.benchmarks.meter import CORES
from tests.support import toolchain


def parser(description):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--json", type=Path, metavar="FILE", help="write the results here too")
    return options


def say(message):
    print(message, file=sys.stderr, flush=True)


def publish(results, path):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    machine = {"processor": processor, "cores": CORES, **toolchain.DESCRIPTION["versions"]}
    text = json.dumps(results | {"machine": machine}, indent=2, default=asdict)
    print(text)
    if path:
        path.write_text(f"{text}\n")
