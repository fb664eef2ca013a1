#!/usr/bin/env bash
# bq-write against a stand-in that decodes with Google's library, applies CDC and fails on request.
. "$(dirname "$0")/lib/test.sh"
export WRITE_TLS=$PWD/server.pem
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
	-addext subjectAltName=IP:127.0.0.1 -keyout server.pem -out authority.pem 2>/dev/null
cat authority.pem >>server.pem
# shellcheck source=t/lib/write_standin.sh
. "$T/lib/write_standin.sh"
use_write_standin

echo '[{"name":"id","type":"INTEGER"},{"name":"text","type":"STRING"}]' >simple.json

# fresh [KEY]: empties the table d.t.
fresh() {
	standin_table d.t simple.json "$@"
	standin_script
}

stored() {
	standin_rows d.t | jq -r '"\(.id) \(.text)"' | sort -n
}

row() {
	jq -nc --argjson id "$1" --arg text "$2" '{id: $id, text: $text}'
}

# change OP ID TEXT [SEQ]
change() {
	row "$2" "$3" | jq -c --arg op "$1" --arg seq "${4:-}" '._op = $op | if $seq > "" then ._seq = $seq else . end'
}

# Enough for three requests.
jq -nc 'range(500) | {id: ., text: ("x" * 10000)}' >many.ndjson

jq -n '[("STRING", "BYTES", "INTEGER", "FLOAT", "BOOLEAN", "NUMERIC", "BIGNUMERIC", "TIMESTAMP", "DATE", "TIME",
	"DATETIME", "INTERVAL", "GEOGRAPHY", "JSON") | {name: ascii_downcase, type: .}] + [
	{name: "stay", type: "RANGE", rangeElementType: {type: "DATE"}},
	{name: "차 이름", type: "STRING"},
	{name: "lines", type: "RECORD", mode: "REPEATED", fields: [{name: "counts", type: "INTEGER", mode: "REPEATED"},
		{name: "labels", type: "RECORD", mode: "REPEATED", fields: [{name: "key", type: "STRING"}, {name: "value", type: "FLOAT"}]}]}
	]' >typed.json
jq -c . >typed.ndjson <<'END'
{"_pipe": {"topic": "t"}, "string": "é\u0000", "bytes": "/wAK", "integer": "-9223372036854775808", "float": -0.5,
 "boolean": true, "numeric": "-1.5", "bignumeric": 1e-38, "timestamp": "1970-01-01T09:00:01.000002+09:00",
 "date": "1969-12-31", "time": "23:59:59.5", "datetime": "2024-02-29 01:02:03", "interval": "1-2 3 4:5:6",
 "geography": "POINT(1 2)", "json": {"a": [null]}, "stay": {"start": "1970-01-03", "end": null}, "차 이름": "소나타",
 "lines": [{"counts": [1, -1], "labels": {"k": 2}}, {}]}
{"string": "", "integer": 0, "float": 0, "boolean": false, "timestamp": 0, "date": null, "lines": []}
{}
END
cat >typed.expected <<'END'
{"string": "é\u0000", "bytes": "/wAK", "integer": -9223372036854775808, "float": -0.5, "boolean": true,
 "numeric": "-1.500000000", "bignumeric": "0.00000000000000000000000000000000000001", "timestamp": 1000002,
 "date": -1, "time": "23:59:59.500", "datetime": "2024-02-29T01:02:03", "interval": "1-2 3 4:5:6",
 "geography": "POINT(1 2)", "json": "{\"a\":[null]}", "stay": {"start": 2}, "차 이름": "소나타",
 "lines": [{"counts": [1, -1], "labels": [{"key": "k", "value": 2}]}, {}]}
{"string": "", "integer": 0, "float": 0, "boolean": false, "timestamp": 0}
{}
END

test_expect_success "Google's library decodes every type; a zero is sent and a null is not" '
	standin_table d.typed typed.json
	bq-write d.typed typed.ndjson
	standin_rows d.typed | jq -S . >actual
	jq -S . typed.expected | test_cmp - actual
'

test_expect_success 'members find their columns in any order, though names differ in one letter' '
	jq -n "[range(1; 19) as \$n | (\"a\" * \$n) | ., .[:range(\$n)] + \"b\" + . | .[:\$n]]" >names
	jq "map({name: ., type: \"STRING\"})" names >alike.json
	jq -c "., reverse, (.[] | [\"a\" * length], [.]) | map({key: ., value: .}) | from_entries" names >alike
	standin_table d.alike alike.json
	bq-write --strict d.alike alike
	standin_rows d.alike | jq -cS . | test_cmp <(jq -cS . alike) -
'

test_expect_success 'a column that a record lacks gets its default, unless the record is a change' '
	jq ".[1].defaultValueExpression = \"filled\"" simple.json >default.json
	standin_table d.t default.json id
	echo "{\"id\":2,\"_op\":\"upsert\"}" | bq-write --cdc d.t
	jq ".[1].mode = \"REQUIRED\"" default.json >required.json
	echo "{\"id\":1}" | bq-write --schema required.json d.t
	stored | test_lines "1 filled" "2 null"
'

cat >gaps.json <<'END'
[{"name": "id", "type": "INTEGER"}, {"name": "text", "type": "STRING", "defaultValueExpression": "filled"},
 {"name": "tags", "type": "STRING", "mode": "REPEATED", "defaultValueExpression": "listed"}]
END

test_expect_success 'a null or an empty list is stored as such, beside rows that take the default' '
	standin_table d.t gaps.json
	standin_script
	printf "{\"id\":%s}\n" 1 "2,\"TEXT\":null" "3,\"text\":\"c\"" "4,\"tags\":[]" "5,\"text\":null" \
		"6,\"text\":\"refuse me\",\"tags\":null" 7 | bq-write --max-age 1m --dead gaps d.t
	standin_rows d.t | jq -r "\"\(.id) \(.text) \(.tags)\"" | sort | test_lines "1 filled listed" \
		"2 null listed" "3 c listed" "4 filled null" "5 null listed" "7 filled listed"
	gcs-cat gaps/_dead | jq .id | test_lines 6
	standin_calls "length == 4"
'

test_expect_success 'requests stay small, and several are in flight' '
	fresh
	standin_script wait
	bq-write d.t many.ndjson
	standin_rows d.t | jq .id | sort -n | test_cmp <(seq 0 499) -
	standin_calls "length == 3 and all(.bytes < 3e6) and any(.open > 1)"
'

test_expect_success 'over TLS, as to Google, one call serves request after request' '
	fresh
	BIGQUERY_EMULATOR_GRPC=$(curl -fsS "$WRITE_STANDIN/_grpc_tls")
	export SSL_CERT_FILE=$PWD/authority.pem
	MILLRACE_RETRY=0 bq-write --jobs 1 d.t many.ndjson
	standin_calls "length == 3 and (map(.call) | unique | length == 1)"
	fresh
	standin_script last last
	MILLRACE_CA_DIR=$PWD/none MILLRACE_RETRY=0 bq-write --jobs 1 d.t many.ndjson
	standin_calls "(map(.call) | unique | length >= 3) and (map(.peer) | unique | length == 1)"
	standin_rows d.t | jq .id | sort -nu | test_cmp <(seq 0 499) -
	fresh
	standin_script early:UNAVAILABLE{,,}
	timeout 40 bq-write d.t many.ndjson
	standin_rows d.t | jq .id | sort -n | test_cmp <(seq 0 499) -
'

test_expect_success 'a row of 16 MiB is sent, and a larger one is a dead letter' '
	fresh
	for size in 16777000 16777300; do
		echo "{\"id\":$size,\"text\":\"$(head -c $size /dev/zero | tr "\0" x)\"}"
	done | bq-write --dead huge d.t 2>stderr
	standin_rows d.t | jq .id | test_lines 16777000
	test_grep "larger than the limit of 16 MiB" stderr
'

test_expect_success 'refused rows become dead letters, and the rest are stored once' '
	fresh
	{ row 1 a && row 2 "refuse me" && echo oops && row 4 d && row 5 "refuse me" && row 6.5 f; } >mixed
	bq-write --dead letters d.t mixed 2>stderr
	stored | test_lines "1 a" "4 d"
	gcs-cat letters/_dead | jq -r "\"\(.id // ._pipe.value) \(._pipe.error.stage)\"" | sort |
		test_lines "2 bq-write" "5 bq-write" "6.5 bq-write" "oops bq-write"
	test_grep "mixed:2: BigQuery refused the row: as it asked" stderr
	test_grep "4 dead letters" stderr
'

test_expect_success 'without --dead, or past --max-dead, a dead letter is a failure' '
	row 1 "refuse me" | test_expect_code 1 bq-write d.t 2>stderr
	test_grep "nowhere to go; use --dead" stderr
	row 1 "refuse me" | test_expect_code 1 bq-write --dead letters --strict d.t
	echo "{\"_pipe\":{\"error\":{\"message\":\"upstream\"}}}" | test_expect_code 1 bq-write d.t 2>stderr
	test_grep upstream stderr
	echo "{\"_pipe\":{\"value\":null}}" | test_expect_code 1 bq-write d.t 2>stderr
	test_grep tombstone stderr
'

test_expect_success 'a field that the table lacks is dropped only on request' '
	fresh
	echo "{\"id\":1,\"extra\":2}" | test_expect_code 1 bq-write d.t 2>stderr
	test_grep "field extra is not in the schema" stderr
	change delete 1 "" | test_expect_code 1 bq-write d.t 2>stderr
	test_grep "this is a change.*use --cdc" stderr
	echo "{\"id\":1,\"extra\":2}" | bq-write --drop-unknown d.t 2>stderr
	test_grep "left out 1 field that the schema lacks: extra \(1\)$" stderr
	stored | test_lines "1 null"
	change delete 2 deleted | bq-write --drop-unknown d.t
	stored | test_lines "1 null" "2 deleted"
'

test_expect_success 'a request that stored nothing is sent again' '
	for action in early:UNAVAILABLE error:UNKNOWN error:INTERNAL error:ABORTED early:RESOURCE_EXHAUSTED silent; do
		fresh
		standin_script "$action" "$action"
		row 1 a | bq-write d.t
		stored | test_lines "1 a"
	done
'

test_expect_success 'so is one whose fate is in doubt, which doubles rows and loses none' '
	for action in drop late:UNAVAILABLE; do
		fresh
		standin_script "$action"
		row 1 a | bq-write d.t
		stored | test_lines "1 a" "1 a"
	done
'

test_expect_success 'an early status does not hang a large request' '
	fresh
	standin_script early:UNAVAILABLE{,,,,,,,} drop
	timeout 40 bq-write d.t many.ndjson
	standin_rows d.t | jq .id | sort -nu | test_cmp <(seq 0 499) -
'

test_expect_success 'a final status, or an outage that lasts, fails with the cause and no dead letter' '
	# Now and then the reset of the stream hides an early status, and the request is sent again.
	standin_script early:PERMISSION_DENIED{,,,,,}
	row 1 a | test_expect_code 1 bq-write --dead none d.t 2>stderr
	test_grep "d.t: PERMISSION_DENIED: as scripted" stderr
	standin_script ok late:PERMISSION_DENIED{,}
	test_expect_code 1 bq-write --jobs 1 d.t many.ndjson 2>stderr
	test_grep "d.t: PERMISSION_DENIED: as scripted" stderr
	standin_script error:UNAVAILABLE{,,,,,,,,,}
	row 1 a | MILLRACE_RETRY=100ms test_expect_code 75 bq-write --dead none d.t 2>stderr
	test_grep UNAVAILABLE stderr
	standin_script
	row 1 a | test_expect_code 1 bq-write --dead none --schema simple.json d.absent 2>stderr
	test_grep "NOT_FOUND: no table «absent»" stderr
	test ! -e none/_dead
'

has_row() {
	[ -n "$(stored)" ]
}

test_expect_success 'a row on a quiet pipe is sent without waiting for more' '
	fresh
	{ row 1 a && wait_until has_row; } | bq-write --max-age 10ms d.t
'

test_expect_success 'changes apply in the order of _seq, whatever their arrival' '
	fresh id
	{
		change upsert 1 new 10/0 && change upsert 1 old F/FF
		change delete 2 "" A && change upsert 2 late 9
		change delete 3 "" 1 && change upsert 3 again 2
	} >changes
	bq-write --cdc d.t changes
	tac changes | bq-write --cdc d.t
	stored | test_lines "1 new" "3 again"
'

test_expect_success 'changes without _seq apply in the order of the input' '
	fresh id
	standin_script wait
	jq -c "{id: 1, text: \"\(.id) \(.text)\", _op: \"upsert\"}" many.ndjson | bq-write --cdc d.t
	stored | cut -d " " -f 2 | test_lines 499
'

test_expect_success 'a change that would do harm is a dead letter' '
	fresh id
	{
		change upsert 1 kept 1
		change upsert 1 partial 2 | jq -c "._unchanged = [\"doc\"]"
		change upsert 1 unordered
		change upsert 1 long 1/2/3/4/5
		change update 1 unknown 3
		change upsert 2 whole 1 | jq -c "._unchanged = []"
	} | bq-write --cdc --dead harmful d.t 2>stderr
	stored | test_lines "1 kept" "2 whole"
	test_grep ":2: .*would null the _unchanged columns .\"doc\"" stderr
	test_grep ":3: _seq must be on all changes or none" stderr
	test_grep ":4: _seq is \"1/2/3/4/5\"" stderr
	test_grep ":5: _op is neither" stderr
'

test_done
