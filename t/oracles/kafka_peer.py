"""usage: kafka_peer.py ACTION ARG...

Does to $KAFKA_BROKERS, with Confluent's client, what our tools cannot or must not do themselves.
"""

import itertools
import os
import re
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions

CONFIG = {"bootstrap.servers": os.environ["KAFKA_BROKERS"], "enable.metrics.push": False}


def transactions(topic):
    """Leaves data, a commit marker, aborted data and an abort marker in partition 0."""
    producer = Producer({**CONFIG, "transactional.id": topic})
    producer.init_transactions(60)
    for value, end in (
        ("kept", producer.commit_transaction),
        ("aborted", producer.abort_transaction),
    ):
        producer.begin_transaction()
        producer.produce(topic, value, partition=0)
        producer.flush(60)
        end(60)


def odd_bytes(topic):
    producer = Producer(CONFIG)
    headers = [("h", b"\xc3\x28"), ("h", None), ("e", b"")]
    producer.produce(topic, b"\xff\x00\x0a", b"", headers=headers, timestamp=1000)
    producer.produce(topic, None, b"k", timestamp=2000)
    producer.flush(60)


def every_shape(topic):
    """Leaves 1,080 messages in partitions 0 to 2, after an aborted one in each."""
    keys = (None, b"", b"k", b"\xff\x00", b'a:1,"offset":9')
    values = (None, b"", b"null", bytes(range(256)), b'{"_pipe":{"key":"x"}}', b"\xef\xbb\xbf{}")
    values += (b' {"a" :\t1.10,\r\n "a":"\\u00e9"}\n', b"\xed\xa0\x80", "소\u2028😀".encode())
    headers = ([], [("h", b"\xc3\x28"), ("h", None), ("h", b""), ("", b"v")])
    producer = Producer({**CONFIG, "transactional.id": topic, "compression.type": "zstd"})
    producer.init_transactions(60)
    producer.begin_transaction()
    for partition in range(3):
        producer.produce(topic, "aborted", partition=partition)
    producer.flush(60)
    producer.abort_transaction(60)
    producer.begin_transaction()
    for n, (_, key, value, some, partition) in enumerate(
        itertools.product(range(4), keys, values, headers, range(3))
    ):
        producer.produce(topic, value, key, partition, headers=some, timestamp=1 + n * 7919 % 1000)
    producer.commit_transaction(60)


def dump(topic, partition, count):
    """Prints all but the offset of a partition's first messages, as Python writes bytes."""
    consumer = Consumer({**CONFIG, "group.id": topic, "enable.auto.commit": False})
    consumer.assign([TopicPartition(topic, int(partition), 0)])
    for message in consumer.consume(int(count), 60):
        print((message.timestamp(), message.key(), message.headers(), message.value()))
    consumer.close()


def delete_before(topic, offset, partition=0):
    admin = AdminClient(CONFIG)
    before = TopicPartition(topic, int(partition), int(offset))
    for reply in admin.delete_records([before]).values():
        reply.result(60)


def delete_topic(topic):
    admin = AdminClient(CONFIG)
    admin.delete_topics([topic])[topic].result(60)


def add_partitions(topic, total):
    admin = AdminClient(CONFIG)
    admin.create_partitions([NewPartitions(topic, int(total))])[topic].result(60)


def hold_transaction(topic, timestamp=0):
    """Leaves a message of an open transaction in partition 0, and commits it when stdin ends."""
    producer = Producer({**CONFIG, "transactional.id": topic, "transaction.timeout.ms": 600000})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic, "held", partition=0, timestamp=int(timestamp))
    producer.flush(60)
    print("open", flush=True)
    sys.stdin.read()
    producer.commit_transaction(60)


def commit(group, topic, offset, metadata=""):
    consumer = Consumer({**CONFIG, "group.id": group})
    consumer.commit(offsets=[TopicPartition(topic, 0, int(offset), metadata)], asynchronous=False)
    consumer.close()


def member(group, topic, protocol):
    """Stays in the group as the client "peer" and commits nothing, until stdin ends."""
    settings = {"group.protocol": protocol, "client.id": "peer", "enable.auto.commit": False}
    consumer = Consumer({**CONFIG, "group.id": group, **settings})
    consumer.subscribe([topic])
    while not consumer.assignment():
        consumer.poll(0.1)
    print(consumer.memberid(), flush=True)
    sys.stdin.read()
    consumer.close()


def topics(file):
    """Lists them with the properties of a file, but for the registry's."""
    with open(file) as lines:
        pairs = [
            line.strip().split("=", 1) for line in lines if not line.startswith(("#", "bearer"))
        ]
    admin = AdminClient(CONFIG | dict(pairs))
    print(*admin.list_topics(timeout=60).topics, sep="\n")


def mark(group, topic):
    """Prints the mark in the group's commit. The client's own call reads past the end of it."""
    settings = {"enable.partition.eof": True, "enable.auto.commit": False}
    consumer = Consumer({**CONFIG, "group.id": group, **settings})
    consumer.assign([TopicPartition("__consumer_offsets", 0, OFFSET_BEGINNING)])
    key = b"".join(len(name).to_bytes(2) + name.encode() for name in (group, topic)) + bytes(4)
    while not (message := consumer.poll(60)).error():
        if message.key().endswith(key):
            latest = message.value()
    print(re.search(rb"millrace:1[ -~]*", latest)[0].decode())
    consumer.close()


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
