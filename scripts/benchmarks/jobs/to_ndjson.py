"""Kafka to partitioned gzip NDJSON, beside a Python consumer, Kafka Connect and Benthos."""

from ..bench import PEERS, Bench, python_peer
from ..measure import Contender
from ..pipelines import Landing, to_ndjson
from ..report import print_memory
from ..resident import Resident, connect_worker
from ..rows import check_same, digest, stored_rows
from ..workload import Workload


def run(bench: Bench) -> None:
    logs = Workload(2 * bench.size)
    each_round = (logs.undecoded, logs.records)
    env = {"DESCRIPTORS": str(logs.descriptors), "COUNT": str(logs.records)}
    connect = Resident(bench, "Kafka Connect", connect_worker(bench, "directory"), *each_round, env)
    python = Resident(bench, "Python consumer", python_peer("gzip_consumer"), *each_round, env)
    benthos = Contender(
        "Benthos",
        [[bench.service("benthos")["BENTHOS"], "run", PEERS / "benthos/pipeline.yaml"]],
        rows=stored_rows,
        goal=4,
        env={**env, "BROKER": bench.kafka.brokers, "TOPIC": bench.kafka.topic_of(logs.undecoded)},
    )

    sample = Contender("millrace", [Landing(bench, to_ndjson, logs).command()], rows=stored_rows)
    found = {each.name: bench.rows_of(each) for each in (sample, benthos)}
    for peer in (python, connect):
        peer.take()
        found[peer.name] = digest(stored_rows(peer.directory))
    check_same(found)
    connect.warm_up(bench.large)

    ours = Landing(bench, to_ndjson, Workload(bench.large)).entry()
    peers = python.entry(goal=11), connect.entry(goal=4.5), bench.entry(benthos, logs.records)
    bench.race("Kafka to partitioned gzip NDJSON", ours, *peers)
    print_memory(ours)
