"""Each pipeline from Kafka at ten times the size: its CPU per record, and its memory."""

from ..bench import Bench
from ..pipelines import PIPELINES, Landing
from ..report import print_heading, print_lines, print_memory
from ..workload import Workload

LINEAR = 1.1


def run(bench: Bench) -> None:
    few, many = Workload(bench.size), Workload(bench.large)
    print_heading("From Kafka, at ten times the size")
    everything = []
    for name, stages in PIPELINES.items():
        Landing(bench, stages, few).run()  # makes the tables
        entries = [
            Landing(bench, stages, few).entry(name),
            Landing(bench, stages, many).entry("  under --into", at_most=LINEAR),
            Landing(bench, stages, many, is_piped=True).entry("  in a plain pipe", at_most=LINEAR),
        ]
        bench.take_turns(*entries)
        print_lines(*entries)
        everything += entries
    print_memory(*everything)
