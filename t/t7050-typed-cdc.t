#!/usr/bin/env bash
# The shapes of change records.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/codec.sh"
. "$T/lib/shapes.sh"

export OURS='"_op":"string","_seq":"string","_unchanged":["list","string"]'
export ROW='"id":["key",2,"int32"],"day":["key",1,"date"],"doc":"string"'

# connect OP ID [OLD_ID]: an event of Debezium's, with its schema.
connect() {
	jq -nc --arg op "$1" --argjson id "$2" --argjson old "${3:-$2}" '
		[{field: "id", type: "int32"}, {field: "day", type: "int32", name: "io.debezium.time.Date"}] as $key |
		{type: "struct", fields: ($key + [{field: "doc", type: "string"}])} as $row |
		{_pipe: {topic: "t", partition: 0, offset: $id, key: ({schema: {type: "struct", fields: $key}, payload: {day: 31, $id}} | tojson)}} *
		if $op == "tombstone" then {_pipe: {value: null}} else
			{schema: {type: "struct", fields: [$row + {field: "before"}, $row + {field: "after"},
				{field: "op", type: "string"}]},
			payload: {before: {id: $old, day: 31, doc: ""}, after: (if $op == "d" then null else {$id, day: 31, doc: "d"} end), $op}}
		end'
}

test_expect_success "Connect's schema gives the columns and the Kafka key the key, with json-decode or without" '
	{ connect tombstone 1 && connect c 2 && connect d 3; } >events
	for first in cat "json-decode --typed"; do
		$first events | cdc-unwrap --typed >changes
		columns <changes | uniq | test_lines "{\"day\":[\"key\",1,\"date\"],\"id\":[\"key\",2,\"int32\"],$OURS}" "{$ROW,$OURS}"
		jq -r .day changes | uniq | test_lines 1970-02-01
	done
	land changes.out --strict <changes
	objects changes.out | test_lines 1
'

test_expect_success '--key and --meta are in the shape, and so in that of the delete for a changed key' '
	connect u 5 4 | cdc-unwrap --typed --key id --meta >moved
	jq -c "[.id, ._op]" moved | test_lines "[4,\"delete\"]" "[5,\"upsert\"]"
	columns <moved | uniq | test_lines "{\"id\":[\"key\",1,\"int32\"],\"day\":\"date\",\"doc\":\"string\",$OURS,\"_kafka_topic\":\"string\",\"_kafka_partition\":\"int32\",\"_kafka_offset\":\"int64\",\"_kafka_ts\":\"timestamp\"}"
'

test_expect_success 'a key that loses a column is none' '
	connect c 2 | cdc-unwrap --typed | partition-path --drop day "{day}" | columns | test_lines "{\"id\":\"int32\",\"doc\":\"string\",$OURS}"
'

test_expect_success "Avro's key types the columns that only it has, for rows and tombstones alike" '
	avro_record day "{\"type\":\"int\",\"logicalType\":\"date\"}" >key.avsc
	avro_record n \"float\" >value.avsc
	pipe="\"topic\":\"t\",\"partition\":0,\"key_b64\":\"$(b64 3e)\""
	printf "{\"_pipe\":{$pipe,%s}}\n" "\"offset\":0,\"value\":null" "\"offset\":1,\"value_b64\":\"$(b64 00 00 00 3f)\"" |
		avro-decode --typed --schema value.avsc --key-schema key.avsc | cdc-unwrap --strict | columns |
		test_lines "{\"day\":[\"key\",1,\"date\"],$OURS}" "{\"n\":\"float32\",\"day\":[\"key\",1,\"date\"],$OURS}"
'

test_expect_success "a tombstone's delete has a shape also if the key is plain JSON" '
	echo "{\"_pipe\":{\"topic\":\"t\",\"partition\":0,\"offset\":0,\"key\":{\"id\":7},\"value\":null}}" >tombstone
	for decoder in "avro-decode --schema value.avsc" json-decode; do
		$decoder --typed tombstone | cdc-unwrap | columns | test_lines "{\"id\":[\"key\",1,\"int53\"],$OURS}"
	done
'

cat >bare <<'END'
{"_pipe":{"topic":"t","partition":0,"offset":0},"id":1,"doc":[1.5],"__deleted":"false"}
{"_pipe":{"topic":"t","partition":0,"offset":1},"id":1,"doc":"__debezium_unavailable_value","n":2,"__deleted":"false"}
END
test_expect_success 'without a schema the values give the types, and a carried column has its own' '
	cdc-unwrap --typed --key id bare >changes
	columns <changes | sed -n 1p | test_lines "{\"id\":[\"key\",1,\"int53\"],\"doc\":[\"list\",\"float64\"],$OURS}"
	dedup-latest --key id changes >latest
	columns <latest | test_lines "{\"id\":[\"key\",1,\"int53\"],\"doc\":[\"list\",\"float64\"],\"n\":\"int53\",$OURS}"
	land latest.out --strict <latest
	gcs-cat latest.out | jq -c "[.doc, .n]" | test_lines "[[1.5],2]"
'

# shop OP MEMBERS [KEY]: an event of the table public.orders.
shop() {
	jq -nc "{_pipe: {topic: \"routed\", partition: 0, offset: 0, key: ${3:-null}} | del(.key | nulls), op: \"$1\",
		source: {connector: \"postgresql\", db: \"shop\", schema: \"public\", table: \"orders\", lsn: 16}, $2}"
}

test_expect_success 'with a shape, a truncate is a record that has no columns' '
	shop t "after: null" | cdc-unwrap --typed --strict >truncate
	jq -c "[._pipe.table, del(._pipe)]" truncate |
		test_lines "[\"public.orders\",{\"_op\":\"truncate\",\"_seq\":\"8000000000000000/0000000000000010/0000000000000002\"}]"
	columns <truncate | test_lines "{$OURS}"
	shop t "after: null" | jq -c ".source |= {connector: \"oracle\", scn: \"7\"}" >elsewhere
	test_expect_code 1 cdc-unwrap --typed --strict elsewhere 2>err
	test_grep "an offset cannot rank that.*--seq" err
	cdc-unwrap --typed --strict --seq source.scn elsewhere | jq -r ._op | test_lines truncate
'

test_expect_success 'a table without a key has a shape without one, and its delete has the old row' '
	{ shop c "after: {who: \"a\"}" && shop d "before: {who: \"a\"}" &&
		echo "{\"_pipe\":{\"topic\":\"routed\",\"partition\":0,\"offset\":2,\"value\":null}}"; } | cdc-unwrap --typed --strict >keyless
	jq -r "\"\(._op) \(.who)\"" keyless | test_lines "upsert a" "delete a"
	columns <keyless | uniq | jq -c "with_entries(select(.key | startswith(\"_kafka_\") | not))" | test_lines "{\"who\":\"string\",$OURS}"
	jq "._kafka_offset == ._pipe.offset" keyless | test_lines true true
'

test_expect_success "a null in the JSON converter's wrapper is no key either" '
	{ shop c "after: {who: \"a\"}" && shop d "before: {who: \"a\"}" &&
		echo "{\"_pipe\":{\"topic\":\"routed\",\"partition\":0,\"offset\":2,\"value\":null}}"; } >events
	for form in . tojson; do
		jq -c "._pipe.key = ({schema: null, payload: null} | $form)" events | cdc-unwrap --typed --strict >wrapped
		jq -r "\"\(._op) \(.who)\"" wrapped | test_lines "upsert a" "delete a"
		columns <wrapped | test_cmp <(columns <keyless) -
	done
'

test_expect_success 'a key that is bare or not decoded does not pass for none' '
	for value in a b; do shop u "after: {id: 42, v: \"$value\"}" "\"42\""; done >bare-key
	test_expect_code 1 cdc-unwrap --typed --strict bare-key 2>err
	test_grep "no column names; give --key COLUMN" err
	cdc-unwrap --typed --strict --key id bare-key | dedup-latest | jq -r .v | test_lines b
	avro_record id \"int\" >id.avsc
	for n in 0 1; do
		echo "{\"_pipe\":{\"topic\":\"t\",\"partition\":0,\"offset\":$n,\"key_b64\":\"$(b64 80 01)\",\"value_b64\":\"$(b64 80 01)\"}}"
	done >avro-key
	avro-decode --typed --schema id.avsc avro-key | test_expect_code 1 cdc-unwrap --strict 2>err
	test_grep "not decoded; give the decoder --key" err
	avro-decode --typed --schema id.avsc --key --key-schema id.avsc avro-key | cdc-unwrap --strict | dedup-latest | jq .id | test_lines 64
'

test_expect_success 'a dropped definition stops cdc-unwrap' '
	{ connect c 1 && connect c 2; } | json-decode --typed | tail -n 1 | test_expect_code 1 cdc-unwrap 2>err
	test_grep "no record has defined the shape" err
'

test_with_outside_data "all that real Debezium sent lands typed, and is read back with its values" '
	for file in "$OUTSIDE_DATA"/debezium/*.ndjson; do
		case $file in */keyless.ndjson) continue ;; esac
		rm -rf real
		grep -v "\"op\":\"t\"" "$file" | cdc-unwrap --typed 2>err | dlq-put real-dead >changes
		jq -c "del(._pipe) | del(.. | objects[] | nulls)" changes | row_set >expect
		land real --strict <changes
		gcs-cat real | row_set | test_cmp expect -
	done
'

test_done
