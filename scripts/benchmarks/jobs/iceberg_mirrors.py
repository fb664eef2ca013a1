"""iceberg-upserts with random keys, at ten times the size, and with 300 tables against 10."""

from ..bench import Bench
from ..lake import Lake
from ..mirroring import Mirroring
from ..report import print_memory

ONLY_WHEN_NAMED = True
LINEAR = 1.1
MANY_TABLES = 1.5


def run(bench: Bench) -> None:
    lake = Lake(bench)
    one = Mirroring(lake, is_random=True)
    one.race(lake.start_engines())
    sizes = [one.entry("few", bench.size), one.entry("many", bench.large, at_most=LINEAR)]
    bench.race("Debezium to Iceberg at its defaults, at ten times the size", *sizes)
    tables = [
        Mirroring(lake, False, count).entry(f"{count} tables", bench.large, at_most=MANY_TABLES)
        for count in (10, 300)
    ]
    bench.race("Debezium to Iceberg at its defaults, by the number of tables", *tables)
    print_memory(*sizes, *tables)
