"""Debezium's events from real Kafka to Iceberg upserts, beside PyIceberg and Spark, both warm."""

from ..bench import Bench
from ..lake import Lake
from ..mirroring import Mirroring


def run(bench: Bench) -> None:
    lake = Lake(bench)
    engines = lake.start_engines()
    Mirroring(lake, is_random=False).race(engines)
