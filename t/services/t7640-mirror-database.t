#!/usr/bin/env bash
# Whole databases, mirrored by the two commands of bq-mirror(1) while they change: real PostgreSQL,
# MySQL, Debezium and Kafka, and the stand-in for BigQuery. iceberg-put mirrors them too, for Java,
# PyIceberg and ClickHouse to read. $SEED picks another history.
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=../lib/bigquery.sh
. "$T/lib/bigquery.sh"
# shellcheck source=../lib/debezium.sh
. "$T/lib/debezium.sh"
use_private_service postgres
use_private_service mysql
use_avro_converter
use_service iceberg
readers_python=$(use_python iceberg && echo "$PYTHON")
export WAIT_SECONDS=${WAIT_SECONDS:-240}
prefix=$(unique_name db)

# Each connector, with its database and the schema in its tables' names.
declare -A database=([json]=postgres [avro]=postgres [binlog]=mysql) schema=([json]=public [avro]=public [binlog]=shop)
mapfile -t for_postgres < <(recommended_settings postgres)
mapfile -t for_mysql < <(recommended_settings mysql)
postgres_connector json "$prefix-json" snapshot.mode=when_needed "${for_postgres[@]}"
postgres_connector avro "$prefix-avro" snapshot.mode=when_needed "${for_postgres[@]}" "${AVRO_CONVERTER[@]}"
mysql_connector binlog "$prefix-binlog" snapshot.mode=when_needed "${for_mysql[@]}"

life() {
	"$PYTHON" "$T/oracles/database.py" "$@"
}

# on_both COMMAND...: of database.py.
on_both() {
	life postgres "$@" | postgres_run
	life mysql "$@" | mysql_run
}

connect() {
	start_connect json.properties avro.properties binlog.properties
}

# has_mark CONNECTOR N
has_mark() {
	sleep 0.3
	! grep -A 3 "unrecoverable exception" connect.log >&2 || exit 1
	kconsume -t "$prefix-$1.${schema[$1]}.marks" -e -q 2>/dev/null | decoder_of "$1" | cdc-unwrap >"marks.$1" &&
		grep -q "\"n\":$2," "marks.$1"
}

decoder_of() {
	if [ "$1" = avro ]; then avro-decode --key --typed; else cat; fi
}

# catch_up N: waits until each connector has come to this point in its database.
catch_up() {
	postgres_run "CREATE TABLE IF NOT EXISTS marks (n int PRIMARY KEY); INSERT INTO marks VALUES ($1)" 2>/dev/null
	mysql_run "USE shop; CREATE TABLE IF NOT EXISTS marks (n int PRIMARY KEY); INSERT INTO marks VALUES ($1)"
	for connector in "${!database[@]}"; do wait_until has_mark "$connector" "$1"; done
}

# shellcheck disable=SC2120
mirror() {
	for connector in "${!database[@]}"; do
		bq-mirror --staging "${connector}_staging" --target "$connector" "$@" >"$connector.lines"
	done
}

# has_no_lag CONNECTOR SERVICE
has_no_lag() {
	sleep 0.3
	kill -0 "$(cat "$2.pid")" || { tail "$2.log" >&2 && exit 1; }
	klag -G "$prefix-$2" -t "^$prefix-$1\\." | jq -se 'length > 0 and all(.lag == 0)' >/dev/null
}

# mend_lake CONNECTOR: Iceberg cannot widen a column past 38 digits. Does what the dead letters say.
mend_lake() {
	local tables=(--table "$1.lake/{_pipe.table}") edits
	[ -d "$1.dead" ] || return 0
	dlq-retry --show "$1.dead" >letters
	jq -se 'all(._op == "upsert" and (._pipe.error.message | test("is (decimal.*|int64) in the table and string in")))' letters
	edits=$(jq -r ._pipe.error.message letters | sed -E 's/.*; put field-edit (.*) before the sink/\1/' | sort -u | tr '\n' ' ')
	[ -z "$edits" ] || dlq-retry letters | sh -c "field-edit $edits" | iceberg-put "$1.lake/{_pipe.table}" >/dev/null
	dlq-retry --purge "${tables[@]}" "$1.dead" >/dev/null
	dlq-retry "$1.dead" | test_lines
}

# come_to_rest N
come_to_rest() {
	catch_up "$1"
	stop_connect
	for connector in "${!database[@]}"; do
		wait_until has_no_lag "$connector" "$connector"
		wait_until has_no_lag "$connector" "$connector-lake"
		mend_lake "$connector"
	done
	mirror
}

# differences CONNECTOR: between each table and its mirror.
differences() {
	local from=${database[$1]} table copy status=0
	for table in $(life "$from" tables); do
		copy=$1.${schema[$1]}_$table
		life "$from" source "$table" | "${from}_run" >source.rows
		bq_query "SELECT $(life "$from" mirror "$table") FROM $copy" >mirror.rows
		row-diff --key id --schema <(bq-run --schema "$copy") source.rows mirror.rows || status=1
	done
	return $status
}

# lake_differences CONNECTOR READER...: ClickHouse cannot tell an empty list from null.
lake_differences() {
	local from=${database[$1]} table copy reader status=0
	for table in $(life "$from" tables); do
		copy=${schema[$1]}_$table
		life "$from" source "$table" | "${from}_run" | sed 's/": \[\]/": null/g' >source.rows
		bq-run --schema "$1.$copy" >schema.json
		iceberg-cat "$1.lake/$copy" >"$1.lake/$copy.iceberg-cat"
		for reader in "${@:2}"; do
			life "$from" lake "$table" schema.json <"$1.lake/$copy.$reader" >mirror.rows
			row-diff --key id --schema schema.json source.rows mirror.rows || status=1
		done
	done
	return $status
}

all_read_lakes_as_sources() {
	local tables=(*.lake/*/)
	"$readers_python" "$T/oracles/iceberg_readers.py" "${tables[@]%/}"
	for connector in "${!database[@]}"; do lake_differences "$connector" Java PyIceberg ClickHouse; done
}

# serve CONNECTOR SERVICE SINK
serve() {
	local first
	first=$([ "$1" != avro ] || echo "avro-decode --key --typed |")
	test_spawn kconsume -G "$prefix-$2" -t "^$prefix-$1\\." --every 1s \
		-X topic.metadata.refresh.interval.ms=1000 --into "$first cdc-unwrap --typed | $3" 2>"$2.log"
	echo $! >"$2.pid"
}

start_services() {
	for connector in "${!database[@]}"; do
		serve "$connector" "$connector" "bq-write --create '${connector}_staging.{_pipe.table}'"
		serve "$connector" "$connector-lake" "iceberg-put --dead $connector.dead '$connector.lake/{_pipe.table}' >/dev/null"
	done
}

test_expect_success 'the databases change while Debezium is stopped, killed and started, and merges run' '
	on_both create
	connect
	catch_up 1
	start_services
	on_both live 1
	stop_connect
	connect
	on_both live 2
	catch_up 2
	stop_connect KILL
	on_both live 3
	connect
	mirror || test $? -eq 75
	catch_up 3
	come_to_rest 4
'

test_expect_success 'each mirror equals its source, and no change is a dead letter' '
	for connector in "${!database[@]}"; do
		differences $connector
		test_expect_code 22 bq_table ${connector}_staging._dead
	done
'

test_expect_success 'so does each Iceberg table' '
	all_read_lakes_as_sources
'

test_expect_success 'that history had resent changes, truncates, large values left out, and widened columns' '
	for connector in json binlog; do
		kconsume -t "^$prefix-$connector\\." -e >events
		jq -se "map(.payload // empty | del(.ts_ms, .ts_us, .ts_ns)) | length > (unique | length) and any(.op == \"t\")" events
	done
	kconsume -t "^$prefix-json\\." -e | cdc-unwrap --typed >changes
	test_grep "\"_unchanged\":\[\"" changes
	test_grep "SET DATA TYPE BIGNUMERIC" <(cat {json,avro,binlog}.log)
'

test_expect_success 'after a lost slot and a lost binlog, a new snapshot leaves the deleted rows behind' '
	postgres_run "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots" >/dev/null
	on_both live 4
	mysql_run "FLUSH BINARY LOGS"
	mysql_run "PURGE BINARY LOGS TO \"$(mysql_run "SHOW BINARY LOG STATUS" | cut -f 1)\""
	on_both snapshot
	connect
	catch_up 5
	on_both live 5
	come_to_rest 6
	for connector in "${!database[@]}"; do
		test_expect_code 1 differences $connector >found
		jq -r .diff found | sort -u | test_lines extra
		test_expect_code 1 lake_differences $connector iceberg-cat >found
		jq -r .diff found | sort -u | test_lines extra
	done
'

test_expect_success 'after the sweep each mirror equals its source again' '
	mirror --sweep
	for connector in "${!database[@]}"; do
		differences $connector
		test_expect_code 22 bq_table ${connector}_staging._dead
	done
'

test_expect_success 'and so does each Iceberg table' '
	iceberg-compact --sweep *.lake/*/
	all_read_lakes_as_sources
'

test_done
