"""Runs a service for remote builds until Ctrl-C or SIGTERM. See docs/remote.md."""

import argparse
import json
import os
import re
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from ckb_remote import buildbox, buildgrid, namespace
from ckb_remote.components import BASE_SYSTEM, BUILDBOX, BUILDGRID, POSTGRESQL, WORKER
from ckb_remote.endpoint import LOOPBACK, Endpoint, Tls
from ckb_remote.supervisor import Supervisor
from ckb_setup.cache import Component, cache_dir
from ckb_setup.process import SetupError, say
from ckb_setup.python import PYTHON

_PORT = 50051
_BYTES_FOR_A_JOB = 4 * 2**30
_ARCH_TABLE = Path(__file__).parents[1] / "ckb/model/archs.json"


def main(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    try:
        options = _parser().parse_args(arguments)
        options.run(options)
    except (SetupError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("stopped")
    return 0


def _serve(options: argparse.Namespace) -> None:
    endpoint = Endpoint(LOOPBACK, options.port).claimed()
    with _service(options, BUILDBOX, BASE_SYSTEM) as supervisor:
        buildbox.start_executor(supervisor, endpoint, options.jobs, options.size)
        _print_bazelrc(endpoint)


def _grid(options: argparse.Namespace) -> None:
    endpoint = _endpoint(options).claimed()
    for_workers = (BASE_SYSTEM, WORKER) if options.workers else ()
    with _service(options, BUILDBOX, BUILDGRID, POSTGRESQL, PYTHON, *for_workers) as supervisor:
        buildgrid.start_server(supervisor, endpoint, options.size)
        for number in range(1, options.workers + 1):
            jobs = max(1, options.jobs // options.workers)
            buildbox.start_worker(
                supervisor, f"worker-{number}", buildgrid.PRIVATE_URL, jobs=jobs, size=options.size
            )
        _print_bazelrc(endpoint, buildgrid.BAZEL_OPTION)


def _worker(options: argparse.Namespace) -> None:
    server = _endpoint(options)
    if not server.answers():
        raise SetupError(f"nothing answers at {server.address}. Start `tools/remote grid` there.")
    with _service(options, BUILDBOX, BASE_SYSTEM, WORKER) as supervisor:
        buildbox.start_worker(
            supervisor,
            "worker",
            server.url,
            jobs=options.jobs,
            size=options.size,
            tls=server.tls,
            gpu=options.gpu,
        )


@contextmanager
def _service(options: argparse.Namespace, *components: Component) -> Iterator[Supervisor]:
    """Install the components, let the block start its servers, and keep those running."""
    for number in namespace.STOP_SIGNALS:
        signal.signal(number, _interrupt_once)
    for component in components:
        component.install()
    namespace.enter()
    with Supervisor(options.state.absolute()) as supervisor:
        yield supervisor
        say(f"ready, with logs in {supervisor.state / 'logs'}. Ctrl-C stops it.")
        supervisor.watch()


def _interrupt_once(*_: object) -> NoReturn:
    for number in namespace.STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _endpoint(options: argparse.Namespace) -> Endpoint:
    tls = Tls(*(path.absolute() for path in options.tls)) if options.tls else None
    return Endpoint(options.host, options.port, tls)


def _print_bazelrc(endpoint: Endpoint, *options: str) -> None:
    print("# For user.bazelrc:")
    print("common:remote-cache", *options, f"--remote_cache={endpoint.url}")
    print("common:remote", *options, f"--remote_executor={endpoint.url}", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tools/remote", description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")

    def command(
        name: str, run: Callable[[argparse.Namespace], None], summary: str
    ) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        _add_common_options(subparser, name)
        return subparser

    command("serve", _serve, "a BuildBox cache and executor on the loopback address")
    grid = command("grid", _grid, "a BuildGrid server with PostgreSQL and workers")
    grid.add_argument(
        "--workers", type=_number(0, 64), default=2, help="workers on this machine (%(default)s)"
    )
    worker = command("worker", _worker, "a further worker for a BuildGrid server")
    worker.add_argument(
        "--gpu", choices=_processors(), metavar="PROCESSOR", help="take tests for this GPU too"
    )
    for subparser in (grid, worker):
        subparser.add_argument("--host", default=LOOPBACK, help="the server's host (%(default)s)")
        subparser.add_argument(
            "--tls",
            nargs=3,
            type=Path,
            metavar=("AUTHORITY", "CERTIFICATE", "KEY"),
            help="PEM files for mutual TLS, which any other host needs",
        )
    return parser


def _add_common_options(parser: argparse.ArgumentParser, command: str) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    jobs = max(1, min(len(os.sched_getaffinity(0)), memory // _BYTES_FOR_A_JOB))
    state = cache_dir() / "remote" / command
    for name, kind, default, meaning in (
        ("--port", _number(0, 65535), _PORT, "the server's port"),
        ("--jobs", _number(1, 4096), jobs, "actions that run at once on this machine"),
        ("--size", _size, "20G", "the limit of each cache"),
        ("--state", Path, state, "the folder for caches and logs"),
    ):
        parser.add_argument(name, type=kind, default=default, help=f"{meaning} (%(default)s)")


def _number(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return int(text)

    return number


def _size(text: str) -> str:
    if not (match := re.fullmatch(r"([1-9]\d*) ?([GT])I?B?", text.upper())):
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 50G or 2T")
    return match[1] + match[2]


def _processors() -> list[str]:
    families = json.loads(_ARCH_TABLE.read_text())["families"].values()
    return [processor for family in families for processor in family["processors"]]
