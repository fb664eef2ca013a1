"""What the Python consumers share."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from confluent_kafka import Consumer

BATCH_RECORDS = 50_000


def batches() -> Iterator[list[bytes]]:
    """The values of $TOPIC, for ever. A batch is committed when the next is asked for."""
    consumer = Consumer(
        {
            "bootstrap.servers": os.environ["KAFKA_BROKERS"],
            "group.id": os.environ["TOPIC"],
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "enable.metrics.push": False,
            "fetch.queue.backoff.ms": 10,
        }
    )
    consumer.subscribe([os.environ["TOPIC"]])
    while True:
        if messages := consumer.consume(BATCH_RECORDS, timeout=1):
            yield cast(list[bytes], [message.value() for message in messages])
            consumer.commit(asynchronous=False)


def new_object(kind: str, hour: int, suffix: str) -> Path:
    """The hour counts from the epoch."""
    when = time.strftime("ymd=%Y-%m-%d/hour=%H", time.gmtime(hour * 3600))
    directory = Path("bucket", f"type={kind}", when)
    directory.mkdir(parents=True, exist_ok=True)
    return directory / f"{time.time_ns()}{suffix}"
