# shellcheck shell=bash
# Checks of bq-run and bq-write that hold for an emulator and for Google's service alike. They work
# in $DATASET, which exists and is empty.

sql() {
	echo "$1" | bq-run "${@:2}"
}

cat >orders.ndjson <<'END'
{"id":"9007199254740993","name":"소나타 \"x\"","raw":"/wAK","km":-0.5,"paid":true,"sum":"12.25","at":"2024-02-29T01:02:03.000004Z","day":"1969-12-31","tags":["a",""]}
{"id":0,"name":"","raw":null,"km":0,"paid":false,"sum":null,"at":null,"day":null,"tags":[]}
END

test_expect_success 'rows of many types come back as they were written' '
	sql "CREATE TABLE $DATASET.orders (id INT64, name STRING, raw BYTES, km FLOAT64, paid BOOL, sum NUMERIC,
		\`at\` TIMESTAMP, day DATE, tags ARRAY<STRING>)"
	bq-write "$DATASET.orders" orders.ndjson
	sql "SELECT * FROM $DATASET.orders ORDER BY id DESC" | jq -c ".sum |= (values |= tonumber)" >actual
	jq -c ".sum |= (values |= tonumber)" orders.ndjson | test_cmp - actual
'

test_expect_success 'structs come back as objects' '
	sql "SELECT STRUCT(1 AS x, [STRUCT(TRUE AS y)] AS parts) AS whole" |
		test_lines "{\"whole\":{\"x\":1,\"parts\":[{\"y\":true}]}}"
'

test_expect_success '--schema prints a schema that the other tools read' '
	bq-run --schema "$DATASET.orders" >orders.json
	jq -r ".[8] | .name, .type, .mode" orders.json | test_lines tags STRING REPEATED
	bq-write --schema orders.json "$DATASET.orders" orders.ndjson
	sql "SELECT COUNT(*) AS n FROM $DATASET.orders" | test_lines "{\"n\":4}"
'

test_expect_success 'parameters are values, never SQL' '
	sql "SELECT @text AS text, @n + 1 AS n, 2 IN UNNEST(@ids) AS found" -p "text=\"; DROP TABLE x" \
		-p n:INT64=41 -p "ids:ARRAY<INT64>=[1,2]" | test_lines "{\"text\":\"\\\"; DROP TABLE x\",\"n\":42,\"found\":true}"
'

test_expect_success 'a long result is whole' '
	sql "SELECT n FROM UNNEST(GENERATE_ARRAY(1, 25000)) AS n ORDER BY n" | jq .n | test_cmp <(seq 25000) -
'

test_expect_success 'a dry run changes nothing, and bad SQL fails' '
	sql "DELETE FROM $DATASET.orders WHERE TRUE" --dry-run
	test_expect_code 1 sql "SELECT id FROM $DATASET.orders" --fail-on-rows
	test_expect_code 1 sql "SELECT id FROM $DATASET.no_such_table" 2>stderr
	test_grep no_such_table stderr
'

echo '[{"name":"id","type":"INTEGER"},{"name":"state","type":"STRING"}]' >mirror.json
cat >changes.ndjson <<'END'
{"id":1,"state":"new","_op":"upsert","_seq":"0000000000000002"}
{"id":1,"state":"old","_op":"upsert","_seq":"0000000000000001"}
{"id":2,"state":"gone","_op":"upsert","_seq":"0000000000000001"}
{"id":2,"_op":"delete","_seq":"0000000000000003"}
END

test_expect_success 'staged changes get their arrival time, and merge even if written twice' '
	mirror=(--staging "$DATASET.changes" --target "$DATASET.merged" --schema mirror.json --key id)
	bq-table-sql staging "${mirror[@]}" | bq-run
	bq-table-sql target "${mirror[@]}" | bq-run
	bq-write "$DATASET.changes" changes.ndjson changes.ndjson
	sql "SELECT COUNT(_arrived_at) AS n FROM $DATASET.changes" | test_lines "{\"n\":8}"
	bq-merge-sql "${mirror[@]}" | bq-run
	sql "SELECT id, state FROM $DATASET.merged" | test_lines "{\"id\":1,\"state\":\"new\"}"
'

# shellcheck source=t/lib/typed_changes.sh
. "$T/lib/typed_changes.sh"

test_expect_success '--create makes staging tables and adds a column; a conflict is replayed as the manual shows' '
	{ event p.a c 1 "{\"id\":1,\"size\":5}" && event p.b r 2 "{\"no\":\"x\"}" no; } | stage "$DATASET" --jobs 1
	{
		event p.a c 3 "{\"id\":2,\"size\":6,\"sum:12.2\":\"BNI=\"}"
		event p.a c 4 "{\"id\":3,\"size\":\"big\"}"
		event p.b t 5 "{\"no\":0}" ""
	} | stage "$DATASET" --jobs 1
	sql "SELECT letter FROM $DATASET._dead" | jq -r .letter | dlq-retry |
		field-edit --table p.a --rename size=size_string --cast size_string=string |
		bq-write --create "$DATASET.{_pipe.table}"
	sql "SELECT id, size, CAST(sum * 100 AS INT64) AS cents, size_string FROM $DATASET.p_a ORDER BY id" | jq -c "[.[]]" |
		test_lines "[1,5,null,null]" "[2,6,1234,null]" "[3,null,null,\"big\"]"
	sql "SELECT _op, _snapshot, UNIX_MILLIS(_source_ts) AS ms FROM $DATASET.p_b ORDER BY ms" | jq -c "[.[]]" |
		test_lines "[\"upsert\",\"last\",1700000000002]" "[\"truncate\",null,1700000000005]"
'
