"""Measures millrace beside its peers on the same seeded data. See millrace-bench(7)."""

import argparse
import importlib
import os
import pkgutil
import re
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

from . import jobs
from .bench import Bench
from .errors import BenchError
from .report import describe_machine
from .servers import Servers

# The user's own credentials and endpoints must not reach a contender.
FOREIGN_SETTINGS = re.compile(
    r"(AWS|GOOGLE|GCE|CLOUDSDK|KAFKA|KCAT|SCHEMA_REGISTRY|ICEBERG)_.*|.*_EMULATOR_.*"
)


def find_jobs() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
    return {
        name.replace("_", "-"): importlib.import_module(f"{jobs.__name__}.{name}") for name in names
    }


def runs_by_default(job: ModuleType) -> bool:
    return not getattr(job, "ONLY_WHEN_NAMED", False)


def describe_jobs(known: dict[str, ModuleType]) -> str:
    lines = ["jobs, of which those with a * run only when named:"]
    for name, job in known.items():
        mark = " " if runs_by_default(job) else "*"
        lines.append(f"{mark} {name:18}{(job.__doc__ or '').splitlines()[0]}")
    return "\n".join(lines)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options(known: dict[str, ModuleType]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=describe_jobs(known),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="the jobs to run")
    parser.add_argument(
        "--size",
        type=positive,
        default=100_000,
        help="sets all sizes; our pipelines get ten times this (default: 100000)",
    )
    parser.add_argument(
        "--rounds", type=positive, default=3, help="timed runs of each contender (default: 3)"
    )
    options = parser.parse_args()
    for name in set(options.jobs) - known.keys():
        parser.error(f"no job '{name}'; there are: {', '.join(known)}")
    return options


def run_job(name: str, job: ModuleType, bench: Bench) -> bool:
    began = time.monotonic()
    try:
        with bench:
            job.run(bench)
    except BenchError as error:
        print(f"bench: {name}: {error}", file=sys.stderr)
        return False
    print(f"\n[{name} took {time.monotonic() - began:.0f} s]")
    return True


def main() -> int:
    known = find_jobs()
    options = parse_options(known)
    names = options.jobs or [name for name, job in known.items() if runs_by_default(job)]
    for name in filter(FOREIGN_SETTINGS.fullmatch, list(os.environ)):
        del os.environ[name]
    began = time.monotonic()
    print(describe_machine())
    with (
        tempfile.TemporaryDirectory(prefix="bench-servers.") as directory,
        Servers(Path(directory)) as servers,
    ):
        results = [
            run_job(name, known[name], Bench(options.size, options.rounds, servers))
            for name in names
        ]
    print(f"[all took {time.monotonic() - began:.0f} s]")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
