#!/bin/bash
# What each stage costs on the benchmark's data, in instructions, which no load on the machine moves.
# The budgets are ceilings, 5% above what gcc 12 makes for AVX2, or 10% where threads add noise.
. "$(dirname "$0")/../lib/services.sh"

if ! grep -qw avx2 /proc/cpuinfo || [ "$(cc -dumpversion)" != 12 ] || ! runs_natively; then
	test_skip 'the stages keep to their budgets' 'they are for gcc 12 and AVX2'
	test_done
fi

# shellcheck source=t/lib/write_standin.sh
. "$T/lib/write_standin.sh"
use_write_standin
use_service kafka
use_python

RECORDS=20000
FEW=10

# workload FORM: the file's name.
workload() {
	PYTHONPATH=$ROOT/scripts "$PYTHON" -c "from benchmarks.workload import Workload
print(Workload($RECORDS).$1)"
}

# instructions COUNT INPUT COMMAND...: of a run on so many lines, in an empty directory.
instructions() {
	local command=("${@:3}")
	rm -rf run
	mkdir run
	head -n "$1" "$2" >input
	(cd run && valgrind --tool=cachegrind --cache-sim=no --log-file=log --cachegrind-out-file=counts \
		"${command[@]/@COUNT@/$1}" <../input >output) || return
	sed -n 's/^summary: //p' run/counts
}

# costs BUDGET INPUT COMMAND...: for each record, without the start. Leaves the output in run/.
# A budget that is far too wide guards nothing, so that fails too.
costs() {
	local few all each
	few=$(instructions $FEW "${@:2}")
	all=$(instructions $RECORDS "${@:2}")
	each=$(((all - few) / (RECORDS - FEW)))
	echo "$3 takes $each instructions for each record, and has a budget of $1"
	test "$each" -le "$1"
	test "$each" -ge $(($1 * 3 / 4))
}

# stores_all: by what the last sink printed.
stores_all() {
	jq -s 'map(.rows) | add' run/output | test_lines $RECORDS
}

export TEMPLATE='type={type}/ymd={timestamp:%Y-%m-%d}/hour={timestamp:%H}'
head -c 32 /dev/zero >secret

test_expect_success 'from Kafka to gzip objects' '
	topic=$(new_topic instructions)
	kproduce -t "$topic" "$(workload undecoded)"
	costs 4600 /dev/null kconsume -t "$topic" -c @COUNT@
	mv run/output messages
	costs 6700 messages pb-decode --descriptor-set "$(workload descriptors)" --message bench.Log
	mv run/output decoded
	costs 5400 decoded partition-path "$TEMPLATE"
	mv run/output routed
	costs 13700 routed gcs-put bucket
	stores_all
'

test_expect_success 'the stages lend their buffers to the next, and to no other reader' '
	lendings() {
		valgrind --tool=none --trace-syscalls=yes --log-file=calls partition-path all decoded | "$@" >/dev/null
		grep -c vmsplice calls || true
	}
	test "$(lendings log-classify)" -gt 20
	lendings cat | test_lines 0
'

test_expect_success 'typed, with a hashed field, to Parquet and Iceberg' '
	costs 6900 messages pb-decode --typed --descriptor-set "$(workload descriptors)" --message bench.Log
	mv run/output typed
	costs 13100 typed field-edit --hash "**.member_id" --secret-file ../secret
	mv run/output hashed
	costs 6500 hashed partition-path --drop type "$TEMPLATE"
	mv run/output routed
	costs 26000 routed gcs-put --format parquet bucket
	stores_all
	costs 22000 hashed iceberg-put "lake/{type}"
	stores_all
'

test_expect_success 'rows to the Storage Write API' '
	head -n 1000 typed | bq-write --create d.logs
	costs 10300 typed bq-write --create d.logs
'

test_expect_success "Debezium's events to upserts" '
	PYTHONPATH=$ROOT/scripts "$PYTHON" -c "
from pathlib import Path
from benchmarks.changes import Orders
orders = Orders(100_000, False, Path())
orders.snapshot()
for _, value in [*orders.events(), *orders.events()]:
    print(value.decode())" >events
	iceberg-put --no-ledger mirror$FEW changes
	iceberg-put --no-ledger mirror$RECORDS changes
	costs 37000 events cdc-unwrap --typed --key id
	mv run/output unwrapped
	costs 40500 unwrapped iceberg-put --no-ledger ../mirror@COUNT@
	iceberg-cat mirror$RECORDS | wc -l | test_lines 102000
'

test_done
