#!/usr/bin/env bash
# What cdc-unwrap, avro-decode and the sinks make of a database's odd values.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=t/lib/codec.sh
. "$T/lib/codec.sh"
# shellcheck source=t/lib/write_standin.sh
. "$T/lib/write_standin.sh"
use_write_standin

# schema TYPE [NAME [SOURCE_TYPE[,LENGTH[,SCALE]]]]: of a column. "-" is no name, and Connect's start with a capital.
schema() {
	jq -nc --arg type "$1" --arg name "${2:--}" --arg source "${3:-}" '($source / ",") as [$kind, $length, $scale] |
		{type: $type, name: (if $name | test("^[A-Z]") then "org.apache.kafka.connect.data.\($name)"
			elif $name != "-" then "io.debezium.\($name)" else null end),
		parameters: ({type: $kind, $length, $scale} | with_entries(select(.value) | .key |= "__debezium.source.column.\(.)") +
			({$length, $scale, "connect.decimal.precision": $length} | with_entries(select(.value))))} |
		with_entries(select(.value))'
}

# event SCHEMA VALUE: an insert of the column v. jq would round the value.
event() {
	echo "{\"schema\":{\"type\":\"struct\",\"fields\":[{\"field\":\"after\",\"type\":\"struct\",\"fields\":[{\"field\":\"v\",${1#\{}]}]}," \
		"\"payload\":{\"op\":\"c\",\"after\":{\"v\":$2},\"source\":{\"lsn\":1,\"ts_ms\":1}}}"
}

value_of_v() {
	sed -E 's/.*"error":.*"message":"(.*)".*/\1/; t; s/.*\},"v":(.*),"_op".*/\1/'
}

# unwraps "TYPE NAME SOURCE" VALUE: prints v without --typed, then its type and v with it.
unwraps() {
	local words
	read -r -a words <<<"$1"
	event "$(schema "${words[@]:0:2}" "${words[*]:2}")" "$2" >event.json
	cdc-unwrap --typed event.json 2>/dev/null >typed.json
	echo "$(cdc-unwrap event.json 2>/dev/null | value_of_v) $(jq -r ._pipe.columns.v typed.json) $(value_of_v <typed.json)"
}

cat >times.txt <<'END'
int32 time.Date | 2146033979 | "9999-12-31" date "9999-12-31"
int32 Date | -2147472691 | "0001-01-01" date "0001-01-01"
int64 time.MicroTimestamp | -9223372036854775808 | "0001-01-01T00:00:00" datetime "0001-01-01T00:00:00"
int64 time.NanoTimestamp | 9223372036854775807 | "9999-12-31T23:59:59.999999" datetime "9999-12-31T23:59:59.999999"
int64 Timestamp TIMESTAMP,29,6 | 1000 | "1970-01-01T00:00:01Z" datetime "1970-01-01T00:00:01"
int64 time.MicroTime TIME,15,6 | 86400000000 | "23:59:59.999999" time "23:59:59.999999"
int64 time.MicroTime TIME | 90000000000 | "23:59:59.999999" interval "P0Y0M0DT25H0M0S"
int64 time.MicroTime TIME,6 | -3723500000 | "00:00:00" interval "P0Y0M0DT-1H-2M-3.500S"
int64 time.MicroDuration | 9223372036854775807 | "0-0 0 87840000:0:0" interval "P0Y0M0DT87840000H0M0S"
string time.ZonedTimestamp | "-0043-03-15T00:00:00.000000Z" | "0001-01-01T00:00:00Z" timestamp "0001-01-01T00:00:00Z"
string time.IsoDate | "2024-03-01Z" | "2024-03-01Z" date "2024-03-01"
string time.IsoTimestamp | "+292278994-08-16T23:00:00Z" | "+292278994-08-16T23:00:00Z" datetime "9999-12-31T23:59:59.999999"
string time.ZonedTime | "01:00:00+09:00" | "01:00:00+09:00" time "16:00:00"
string time.Interval | "P-1Y-14M3DT0H0M-0.5S" | "P-1Y-14M3DT0H0M-0.5S" interval "P-2Y-2M3DT0H0M-0.500S"
struct time.StructuredDate | {"year":2024,"month":2,"day":30} | {"year":2024,"month":2,"day":30} date null
struct time.StructuredZonedTimestamp | {"year":10000,"month":1,"day":1,"offsetSeconds":3600} | ~timestamp "9999-12-31T23:00:00Z"
struct time.StructuredTime | {"hour":1,"second":3,"picoseconds":123456000000} | ~time "01:00:03.123456"
struct time.StructuredDuration | {"seconds":-3,"picoseconds":-500000000000} | ~interval "P0Y0M0DT0H0M-3.500S"
struct time.StructuredTimePrecision9 | {"hour":1,"picoseconds":500000000000,"precision":9} | ~time "01:00:00.500"
struct time.StructuredTimestampPrecision12 | {"year":2024,"month":2,"day":3,"hour":4} | ~datetime "2024-02-03T04:00:00"
struct time.StructuredZonedTimestampPrecision0SourceColumn6174 | {"year":2024,"month":2,"day":3,"offsetSeconds":-60} | ~timestamp "2024-02-03T00:01:00Z"
struct time.StructuredZonedTimeSourceColumn6174 | {"hour":3,"offsetSeconds":3600} | ~time "02:00:00"
struct time.StructuredDateSourceColumn6174 | {"year":2024,"month":2,"day":3} | ~date "2024-02-03"
struct time.StructuredDurationDayTimePrecision6 TIME,6 | {"hours":-838,"minutes":-59} | ~interval "P0Y0M0DT-838H-59M0S"
struct time.StructuredDurationMonthDayTimePrecision6 | {"months":14,"days":-3} | ~interval "P1Y2M-3DT0H0M0S"
struct time.StructuredDurationYearMonth | {"years":2} | ~interval "P2Y0M0DT0H0M0S"
string time.IsoDate | "soon" | ~column v: \"soon\" is no DATE
END

test_expect_success 'a time is clamped, and without --typed one that was right as it came stays so' '
	table_test unwraps <times.txt
'

cat >others <<'END'
int64 - BIGINT UNSIGNED ZEROFILL | -1 | "18446744073709551615" decimal(20,0) "18446744073709551615"
int64 - BIGINT | -1 | -1 int64 -1
boolean - BOOLEAN | true | true int32 1
boolean - BOOL,1,0 | true | true bool true
float | 1.4E-45 | 1.4E-45 float32 1e-45
string - NUMERIC,10,2 | "NAN" | "NAN" decimal(10,2) null
string - NUMERIC,131089,0 | "1.50" | "1.50" decimal "1.50"
string - NUMERIC,5,2046 | "1200.000" | "1200.000" decimal(7,0) "1200"
string - TEXT | "NAN" | "NAN" string "NAN"
bytes data.Bits BIT,10 | "Aw==" | "Aw==" string "0000000011"
bytes data.Bits VARBIT,70 | "AQI=" | "AQI=" string "1000000001"
string data.Json | "{\"a\": 1,\n\"b\": {\"c\": 1, \"c\": 2}}" | ~ json {"a":1,"b":{"c":2}}
string data.Json | "\"text\"" | "\"text\"" json "text"
string data.Json | "\"\\ud800\"" | "\"\\ud800\"" json "\"\\ud800\""
END

test_expect_success 'numbers, bits and JSON go by the type that they have at the source' '
	table_test unwraps <others
'

test_expect_success 'a numeric may be as long as PostgreSQL allows' '
	digits=$("$PYTHON" -c "import base64; print(base64.b64encode((-10 ** 3000).to_bytes(1300, \"big\", signed=True)).decode())")
	event "$(schema struct data.VariableScaleDecimal)" "{\"scale\":2999,\"value\":\"$digits\"}" | cdc-unwrap --strict |
		jq -r .v | test_lines "-10.$(printf %02999d 0)"
	event "$(schema struct data.VariableScaleDecimal)" "{\"scale\":2000000000,\"value\":\"AQ==\"}" | cdc-unwrap | value_of_v |
		test_grep "a scale of 131072 at most" -
	event "$(schema bytes data.Bits BIT,80000000)" "\"\"" | cdc-unwrap --typed | value_of_v | test_grep "longer than 64 MiB" -
'

test_expect_success 'of a wide document the last of each name is kept, and a deep one stays text' '
	wide=$(jq -nr "\"{\(([range(20) | \"\\\"k\(.)\\\":1\"] | join(\",\"))),\\\"k3\\\":2}\" | tojson")
	event "$(schema string data.Json)" "$wide" | cdc-unwrap --typed | grep -o "\"k3\":." | test_lines "\"k3\":2"
	for depth in 90 91 500; do
		event "$(schema string data.Json)" "$(jq -n "\"[\" * $depth + \"]\" * $depth")" | cdc-unwrap --strict --typed | jq -r ".v | type"
	done | test_lines array string string
'

test_expect_success 'what is clamped is counted by its kind, on stderr and in the metrics' '
	{
		event "$(schema int32 time.Date)" 2146033979
		event "$(schema int32 time.Date)" 2932896
		event "$(schema int32 time.Date)" 2932897
		event "$(schema string data.Json)" "\"null\""
	} | cdc-unwrap --typed --metrics unwrap.prom 2>err >/dev/null
	test_grep "clamped 3 values: infinite or outside the years 1 to 9999 \(2\); JSON.s null made SQL.s \(1\)" err
	test_grep "^millrace_values_clamped_total.* 3$" unwrap.prom
'

test_expect_success 'a widening at the source is one in the shape' '
	while read -r narrow wide value wanted; do
		rm -rf widened
		for type in $narrow $wide; do event "$(schema ${type//\// })" "$value"; done | cdc-unwrap --typed |
			gcs-put --strict --no-ledger --format parquet widened
		gcs-cat --typed widened | jq -r "._pipe.columns.v // empty" | test_lines "$wanted"
	done <<-\END
		int32/-/INT4 int64/-/INT8 1 int64
		float/-/FLOAT4 double/-/FLOAT8 1.5 float64
		string/-/VARCHAR,5 string/-/TEXT "a" string
		string/-/NUMERIC,5,2 string/-/NUMERIC,12,4 "1.5" decimal(12,4)
	END
'

# avro_twice TYPE HEX: prints the field as avro-decode gives it without --typed and with, if the latter encodes back.
avro_twice() {
	local avsc
	avsc=$(jq -c 'walk(if type == "object" and has("n") then .["connect.name"] = "io.debezium.\(.n)" else . end |
		if type == "object" and has("s") then .["connect.parameters"] = {"__debezium.source.column.type": .s, length: "10"} else . end)' <<<"$1")
	avro_record f "$avsc" >r.avsc
	message "$2" | avro-decode --schema r.avsc --typed 2>/dev/null >typed.json
	echo "$(message "$2" | avro-decode --schema r.avsc 2>/dev/null | jq -c .f) $(jq -c "._pipe.columns.f, .f" typed.json | xargs -d '\n')" \
		"$(avro-encode --schema r.avsc typed.json 2>/dev/null | value_hex)"
}

cat >avro <<'END'
{"type":"string","n":"data.Json"} | 06 5b 31 5d | "[1]" "json" [1] 06 5b 31 5d
{"type":"bytes","n":"data.Bits","s":"BIT"} | 04 01 02 | "AQI=" "string" "1000000001" 04 01 02
{"type":"long","s":"BIGINT UNSIGNED"} | 01 | "18446744073709551615" "decimal(20,0)" "18446744073709551615" 01
{"type":"boolean","s":"BOOLEAN"} | 01 | true "int32" 1 01
{"type":"long","n":"time.MicroTime","s":"TIME"} | 01 | "00:00:00" "interval" "P0Y0M0DT0H0M-0.000001S" 01
{"type":"string","n":"time.IsoTime"} | 12 30 31 3a 30 32 3a 30 33 5a | "01:02:03Z" "time" "01:02:03" 12 30 31 3a 30 32 3a 30 33 5a
{"type":"array","items":["null","string"],"s":"_NUMERIC"} | 02 02 06 4e 41 4e 00 | ["NAN"] ["list-with-nulls","decimal"] [null] 02 00 00
{"type":"int","n":"time.Date"} | fe ff ff ff 0f | ~"9999-12-31" "date" "9999-12-31"
{"type":"record","name":"D","n":"time.StructuredDate","fields":[{"name":"year","type":"int"},{"name":"month","type":"int"},{"name":"day","type":"int"}]} | 02 04 06 | ~"date" "0001-02-03" field f: "0001-02-03" does not fit
{"type":"record","name":"T","n":"time.StructuredTimePrecision9SourceColumn66","fields":[{"name":"hour","type":"int"}]} | 04 | ~"time" "02:00:00"
END

test_expect_success 'an Avro converter says the same in its schema, and avro-encode undoes what avro-decode did' '
	table_test avro_twice <avro
'

test_expect_success 'the placeholder in a date[] is known after avro-decode has made dates of it' '
	jq -nc "{op: \"u\", source: {lsn: 1}, after: {days: (\"__debezium_unavailable_value\" | explode | map(. * 86400 | todate[:10]))}}" |
		cdc-unwrap | jq -c ._unchanged | test_lines "[\"days\"]"
'

test_expect_success 'a null that may stand for a large array is warned of, unless the old row came too' '
	for item in double string; do event "{\"type\":\"array\",\"items\":{\"type\":\"$item\"}}" null; done |
		jq -c ".payload |= (.op = \"u\" | .source += {connector: \"postgresql\", table: \"t\"})" >updates
	cat updates updates | cdc-unwrap 2>err >/dev/null
	grep -c "column v of \"t\" is null in an update" err | test_lines 1
	tail -n 1 updates | cdc-unwrap 2>&1 >/dev/null | test_lines
	jq -c ".payload.before = {v: null}" updates | cdc-unwrap 2>&1 >/dev/null | test_lines
'

cat >large <<'END'
{"type":"array","items":{"type":"int16"}} | 1
{"type":"array","items":{"type":"int32"}} | 0
{"type":"array","items":{"type":"string","name":"io.debezium.data.Enum"}} | 1
{"type":"array","items":{"type":"string"},"parameters":{"__debezium.source.column.type":"_INET"}} | 1
{"type":"array","items":{"type":"string"},"parameters":{"__debezium.source.column.type":"_TEXT"}} | 0
{"type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":"2147483647"}} | 1
{"type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":"8"}} | 0
END
count_warnings() {
	event "$1" null | jq -c '.payload |= (.op = "u" | .source.connector = "postgresql")' |
		cdc-unwrap 2>&1 | awk '/null in an update/ { n++ } END { print n + 0 }'
}

test_expect_success "Connect's schema tells which arrays and bit strings have no placeholder" '
	table_test count_warnings <large
'

test_expect_success 'a placeholder of your own is known in a uuid[] too, and may be given in hex' '
	uuid=$("$PYTHON" -c "import hashlib, uuid; print(uuid.UUID(bytes=hashlib.md5(b\"n/a\").digest(), version=3))")
	echo "{\"op\":\"u\",\"source\":{\"lsn\":1},\"after\":{\"t\":\"n/a\",\"u\":[\"$uuid\"]}}" >update
	for setting in n/a hex:6e2F61; do
		cdc-unwrap --unavailable $setting update | jq -r "._unchanged[]" | test_lines t u
	done
	for setting in hex: hex:6 hex:6g; do test_expect_code 2 cdc-unwrap --unavailable $setting update; done
'

# lands TYPE VALUE: prints what a column holds after an event without a schema, in NDJSON and in Parquet.
lands() {
	jq -n --arg type "$1" '[{name: "v", type: ($type | rtrimstr("[]")), mode: (if $type | endswith("[]") then "REPEATED" else "NULLABLE" end)},
		{name: ("_op", "_seq"), type: "STRING", mode: "NULLABLE"}]' >table.json
	echo "{\"op\":\"c\",\"after\":{\"v\":$2},\"source\":{\"lsn\":1,\"ts_ms\":1}}" | cdc-unwrap >change
	rm -rf lines columns
	gcs-put --no-ledger --schema table.json --compress none lines change >/dev/null 2>err
	gcs-put --no-ledger --schema table.json --format parquet columns change >/dev/null 2>&1
	[ ! -d lines/_dead ] || { cat err && return; }
	"$PYTHON" "$T/oracles/bq_load.py" table.json < <(cat lines/*.*json) >/dev/null || return
	echo "$(sed -E 's/.*"v":(.*),"_op".*/\1/' lines/*.*json) $(gcs-cat columns | jq -c .v)"
}

nines=99999999999999999999999999999999999999
zeros=0000000000000000000000000000000000000
cat >columns.txt <<END
DATE | "2024-03-01Z" | "2024-03-01" "2024-03-01"
TIME | "10:00:00.5Z" | "10:00:00.500" "10:00:00.500"
DATETIME | "2024-03-01T10:00:00Z" | "2024-03-01T10:00:00" "2024-03-01T10:00:00"
STRING | "2024-03-01Z" | "2024-03-01Z" "2024-03-01Z"
DATE | 2146033979 | "9999-12-31" "9999-12-31"
DATE | "0044-03-15 BC" | "0001-01-01" "0001-01-01"
DATETIME | "0000-00-00 00:00:00" | null null
DATETIME | 9223372036854775807 | "9999-12-31T23:59:59.999999" "9999-12-31T23:59:59.999999"
TIMESTAMP | "-infinity" | "0001-01-01T00:00:00Z" "0001-01-01T00:00:00Z"
TIME | "24:00:00Z" | "23:59:59.999999" "23:59:59.999999"
INTERVAL | "-1-2 3 -4:5:6" | "P-1Y-2M3DT-4H-5M-6S" "-1-2 3 -4:5:6"
NUMERIC | "NAN" | null null
BIGNUMERIC | "0.${zeros}15" | "0.${zeros}2" "0.${zeros}2"
BIGNUMERIC | "-0.${nines}5" | ~"-1.${zeros}0" "-1
BIGNUMERIC | "1e38" | "$nines.$nines" "$nines.$nines"
INTEGER[] | [null,1,null,2] | [1,2] [1,2]
DATE[] | ["0000-00-00","infinity"] | ["9999-12-31"] ["9999-12-31"]
JSON | "{\\"a\\": [1.5]}" | {"a":[1.5]} {"a":[1.5]}
JSON | "[18446744073709551616,1e999]" | ["18446744073709551616","1e999"] ["18446744073709551616","1e999"]
STRING | "{\\"a\\": 1}" | "{\\"a\\": 1}" "{\\"a\\": 1}"
DATE | "2024-02-30" | ~does not fit DATE
DATETIME | "2024-03-01T10:00:00+09:00" | ~does not fit DATETIME
NUMERIC | "0.0000000001" | ~does not fit NUMERIC
END

test_expect_success 'a change lands in the column that was made for it by hand, and what is no value still does not' '
	table_test lands <columns.txt
'

test_expect_success 'bq-write fits a change too; of other records it only respells the times' '
	jq -n "{d: \"DATE\", i: \"INTERVAL\", j: \"JSON\", _op: \"STRING\", _seq: \"STRING\"} | to_entries | map({name: .key, type: .value}) +
		[{name: \"l\", type: \"INT64\", mode: \"REPEATED\"}]" >table.json
	standin_table shop.t table.json
	jq -nc "{op: \"c\", source: {lsn: 1, ts_ms: 1}, after: {d: \"-infinity\", i: \"P1Y2M3DT-4H\", j: \"[1]\", l: [7, null]}}" |
		cdc-unwrap | bq-write --strict shop.t 2>err
	test_grep "clamped 2 values" err
	echo "{\"d\":\"1970-01-02Z\",\"i\":\"PT0.5S\",\"j\":\"[1]\"}" | bq-write --strict shop.t
	standin_rows shop.t | jq -c "[.d, .i, .j, .l // []]" |
		test_lines "[-719162,\"1-2 3 -4:0:0\",\"[1]\",[7]]" "[1,\"0-0 0 0:0:0.500\",\"\\\"[1]\\\"\",[]]"
	for row in "\"d\":\"infinity\"" "\"l\":[null]"; do
		echo "{$row}" | test_expect_code 1 bq-write --strict shop.t
	done
'

test_done
