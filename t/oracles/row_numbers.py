"""row_numbers.py LENGTH SAMPLES: holds cdc-unwrap against a model of one MySQL transaction.

It tries every history of one row with up to LENGTH changes, cut into statements and sent again in
every way, and then SAMPLES longer ones of two rows. The expected rows are those of the model's table.
"""

import itertools
import json
import random
import subprocess
import sys

START = {1: "a", 2: None}
FORMS = ("full", "minimal", "flattened")


def changes_of(picks, starts):
    """Each pick is a key and one of the two other states. A start begins a statement."""
    table, row = dict(START), -1
    for (key, pick), start in zip(picks, starts, strict=True):
        old = table[key]
        table[key] = [v for v in ("a", "b", None) if v != old][pick]
        row = 0 if start else row + 1
        yield {"key": key, "old": old, "new": table[key], "row": row, "pos": 100}


def sendings(changes):
    """The connector stops after `stop` changes, and goes on from `start`."""
    yield changes
    for start, stop in itertools.combinations(range(len(changes) + 1), 2):
        yield changes[:stop] + changes[start:]


def event(change, form, time):
    key, old, new = change["key"], change["old"], change["new"]
    op = "d" if new is None else "c" if old is None else "u"
    source = {"file": "b.1", "pos": change["pos"], "row": change["row"]}
    before = {"id": key} if form == "minimal" else {"id": key, "v": old}
    after = new and {"id": key, "v": new}
    if form == "flattened":
        marks = {"__op": op, "__deleted": op == "d", "__ts_ms": time}
        return (after or before) | marks | {f"__source_{k}": v for k, v in source.items()}
    return {"op": op, "before": old and before, "after": after, "source": source, "ts_ms": time}


def unwrap(events, *options):
    text = "".join(json.dumps(e) + "\n" for e in events)
    done = subprocess.run(
        ["cdc-unwrap", "--strict", *options], input=text, text=True, capture_output=True
    )
    if done.returncode == 1 and "numbered anew" in done.stderr:
        return None
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def is_right(records, changes):
    """Whichever of two records with one _seq a mirror may take."""
    for key, value in {c["key"]: c["new"] for c in changes}.items():
        own = [r for r in records if r["id"] == key]
        top = max(r["_seq"] for r in own)
        if any(r.get("v") != value for r in own if r["_seq"] == top):
            return False
    return True


def cases(length, samples):
    for n in range(1, length + 1):
        for picks in itertools.product([(1, 0), (1, 1)], repeat=n):
            for starts in itertools.product([False, True], repeat=n - 1):
                changes = list(changes_of(picks, (True, *starts)))
                for sent, form in itertools.product(sendings(changes), FORMS):
                    yield changes, sent, form, "option"
    rng = random.Random(1)
    for _ in range(samples):
        n = rng.randint(2, 6)
        picks = [(rng.randint(1, 2), int(rng.random() < 0.2)) for _ in range(n)]
        changes = list(changes_of(picks, [rng.random() < 0.25 for _ in range(n)]))
        sent = rng.choice(list(sendings(changes)))
        # Another partition has its turn, with an older or a newer transaction.
        other = {"key": 3, "old": None, "new": "a", "row": 0, "pos": rng.choice([50, 150])}
        at = rng.randint(0, len(sent))
        sent = sent[:at] + [other] * (rng.random() < 0.3) + sent[at:]
        keys = ["option", "message"] + ["none"] * all(c["new"] for c in changes)
        yield changes, sent, rng.choice(FORMS), rng.choice(keys)


def main(length, samples):
    with_offsets, histories, stops = [], [], 0
    for changes, sent, form, key in cases(length, samples):
        events = [event(c, form, time) for time, c in enumerate(sent)]
        keyed = [
            e | {"_pipe": {"key": {"id": c["key"]}}} for e, c in zip(events, sent, strict=True)
        ]
        records = unwrap(keyed if key == "message" else events, *["--key=id"] * (key == "option"))
        is_plain = all(c["row"] == i for i, c in enumerate(changes))
        if records is None:
            stops += 1
            assert not is_plain or any(c["pos"] > 100 for c in sent), ("needless stop", key, events)
        else:
            assert is_right(records, changes), ("wrong row", key, events)
        for offset, e in enumerate(keyed):
            place = {"topic": str(len(histories)), "partition": 0, "offset": offset}
            with_offsets.append(e | {"_pipe": e["_pipe"] | place})
        histories.append((changes, []))
    for record in unwrap(with_offsets):
        histories[int(record["_pipe"]["topic"])][1].append(record)
    for changes, records in histories:
        assert is_right(records, changes), ("wrong row with offsets", records)
    print(len(histories), "histories,", stops, "stopped")


main(*map(int, sys.argv[1:]))
