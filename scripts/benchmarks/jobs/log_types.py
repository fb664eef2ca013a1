"""Each pipeline from Kafka with 300 log types, against 10."""

from dataclasses import replace

from ..bench import Bench
from ..pipelines import PIPELINES, Landing
from ..report import print_heading, print_lines, print_memory
from ..workload import Workload

GOAL = 1.5
# Enough for every type to come up.
SEED_RECORDS = 5000


def run(bench: Bench) -> None:
    few, many = Workload(bench.large, members=10), Workload(bench.large, members=300)
    for logs in (few, many):
        # A service makes its tables once, so that is not timed.
        Landing(bench, PIPELINES["Iceberg"], replace(logs, records=SEED_RECORDS)).run()
    print_heading("From Kafka, by the number of log types")
    everything = []
    for name, stages in PIPELINES.items():
        entries = [
            Landing(bench, stages, few).entry(f"{name}, 10 types"),
            Landing(bench, stages, many).entry("  300 types", at_most=GOAL),
        ]
        bench.take_turns(*entries)
        print_lines(*entries)
        everything += entries
    print_memory(*everything)
