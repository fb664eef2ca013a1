"""Measures millrace beside its peers on the same seeded data. See millrace-bench(7)."""

import argparse
import importlib
import pkgutil
import sys
from types import ModuleType

from . import jobs
from .bench import Bench
from .measure import BenchError
from .report import describe_machine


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
        "--size", type=positive, default=100_000, help="base number of records (default: 100000)"
    )
    parser.add_argument(
        "--rounds", type=positive, default=3, help="timed runs of each contender (default: 3)"
    )
    options = parser.parse_args()
    for name in set(options.jobs) - known.keys():
        parser.error(f"no job '{name}'; there are: {', '.join(known)}")
    return options


def main() -> int:
    known = find_jobs()
    options = parse_options(known)
    status = 0
    print(describe_machine())
    with Bench(options.size, options.rounds) as bench:
        for name in options.jobs or [name for name in known if runs_by_default(known[name])]:
            try:
                known[name].run(bench)
            except BenchError as error:
                print(f"bench: {name}: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
