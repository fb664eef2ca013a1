#!/usr/bin/env bash
# field-edit among the other tools: shapes, change records, parts and batches.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/shapes.sh"

printf secret >secret
schema='{"type":"record","name":"R","fields":[
	{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"user","type":["null",{"type":"record","name":"U","fields":[{"name":"id","type":"int"}]}]},
	{"name":"days","type":{"type":"array","items":{"type":"int","logicalType":"date"}}},
	{"name":"counts","type":{"type":"map","values":"long"}}]}'
echo '{"at":"2026-01-01T00:00:00Z","user":null,"days":["2026-01-02"],"counts":{"a-b":1}}' | as_avro "$schema" >typed

shape_after() {
	field-edit --secret-file secret "$@" typed | columns .
}

# event OP BEFORE AFTER: Debezium's, at the next offset.
event() {
	echo >>offsets
	jq -cn --arg op "$1" --argjson before "$2" --argjson after "$3" --argjson n "$(wc -l <offsets)" \
		'{_pipe: {topic: "t", partition: 0, offset: $n, key: ($after // $before | {id} | tojson)},
		$op, $before, $after, source: {lsn: $n}}'
}

{
	event c null '{"id":1,"land":"KR","doc":"long"}'
	event u null '{"id":1,"land":"KR","doc":"__debezium_unavailable_value"}'
	event d '{"id":2}' null
} | cdc-unwrap --typed >changes

changed() {
	field-edit --secret-file secret "$@" changes | jq -cr '._pipe.error.message // del(._pipe, ._seq)'
}

export odd="it's a.b*=\$(false),"

# The rows of one object, after the edit that the sink advises for standard input.
mended() {
	rm -rf apart together
	tee both | land apart 2>stderr
	eval "$(sed -n 's/.*put \(field-edit .*\) before the sink$/\1/p' stderr) --strict both" | land together
	[ "$(objects together)" = 1 ] && gcs-cat together
}

# message OFFSET FIELDS
message() {
	jq -cn "{_pipe: {topic: \"t\", partition: 0, offset: $1}} + $2"
}

test_expect_success 'after random edits a shape needs no mending, and has not changed the values' '
	"$PYTHON" "$T/oracles/edits.py" typed 0 "${EDIT_ROUNDS:-50}"
'

test_expect_success 'declared types follow their columns, even those that the record lacks' '
	shape_after --rename at=when.utc --flatten user,counts --explode days --copy _pipe.offset=o --fit-names |
		test_lines "{\"user_id\":\"int32\",\"days\":\"date\",\"counts\":[\"map\",\"string\",\"int64\"],\"when\":{\"utc\":\"timestamp\"},\"o\":\"int64\"}"
	shape_after --keep "user,days" --hash "**.id" --cast "days.*=string" --set n=1.5 |
		test_lines "{\"user\":{\"id\":\"string\"},\"days\":[\"list\",\"string\"],\"n\":\"float64\"}"
	field-edit --fit-names --flatten "*" typed | jq -c .counts | test_lines "{\"a-b\":1}"
'

test_expect_success 'a column of the shape counts as a match, and a map does not' '
	field-edit --strict --drop user.id typed >/dev/null
	test_expect_code 1 field-edit --strict --drop counts.id typed
	test_expect_code 1 field-edit --strict --keep counts.id typed
'

test_expect_success 'after jq, untouched columns keep their types, and the others go by value' '
	shape_after --jq "del(.counts) | .days = 1 | .new = .at" --cast new=timestamp --copy at=again |
		test_lines "{\"at\":\"timestamp\",\"user\":{\"id\":\"int32\"},\"days\":\"int53\",\"new\":\"timestamp\",\"again\":\"timestamp\"}"
'

test_expect_success 'a wide shape takes no quadratic time' '
	jq -cn "[range(8000) | {key: \"c\\(.)\", value: null}] | from_entries as \$r | range(150) | \$r" | json-decode --typed >wide
	for edit in "--flatten=*" --jq=.; do
		(ulimit -t $((10 * ${SLOWDOWN:-1})) && field-edit "$edit" wide | wc -l | test_lines 150)
	done
'

test_expect_success 'a shape is defined again if the record that did so is dropped, and needed' '
	typed "{\"n\":1}" "{\"n\":2}" | field-edit --where "n = 2" | columns | test_lines "{\"n\":\"int53\"}"
	typed "{\"n\":1}" "{\"n\":2}" | sed 1d | test_expect_code 1 field-edit --drop n 2>stderr
	test_grep "repeat-columns" stderr
'

test_expect_success 'the edit that a conflict names mends it' '
	typed "{\"l\":[{\"$odd\":1}]}" "{\"l\":[{\"$odd\":\"x\"}]}" | mended | jq -c ".l[0][]" | test_lines "\"1\"" "\"x\""
	typed "{\"a\":1}" "{\"a\":{\"b\":1}}" | mended | test_lines "{\"a\":1}" "{\"a\":{\"b\":1}}"
	typed "{\"Id\":1}" "{\"id\":2}" | mended | test_lines "{\"Id\":1}" "{\"Id\":2}"
	for map in "int32, int32" "string, int32"; do echo "{\"m\":{\"1\":2}}" | as_protobuf "message M { map<$map> m = 1; }"; done |
		mended | uniq | test_lines "{\"m\":{\"1\":2}}"
'

test_expect_success 'a renamed column is renamed in both keys and in _unchanged' '
	changed --rename id=key --rename doc=body | test_lines \
		"{\"key\":1,\"land\":\"KR\",\"body\":\"long\",\"_op\":\"upsert\"}" \
		"{\"key\":1,\"land\":\"KR\",\"_op\":\"upsert\",\"_unchanged\":[\"body\"]}" "{\"key\":2,\"_op\":\"delete\"}"
	field-edit --rename id=key changes >renamed
	columns .key <renamed | uniq | test_lines "[\"key\",1,\"int53\"]"
	jq -r ._pipe.key renamed | uniq | test_lines "{\"key\":1}" "{\"key\":2}"
	dedup-latest --key key --order _seq renamed | jq -c "[.key, .doc]" | test_lines "[1,\"long\"]" "[2,null]"
'

test_expect_success "a hashed column is hashed in the message's key, whatever its form" '
	for key in "{id: 1}" "{id: 1} | tojson" "{schema: {}, payload: {id: 1}} | tojson"; do
		jq -cn "{_pipe: {key: ($key)}, id: 1, _op: \"delete\", _seq: \"1\"}" | field-edit --hash id --secret-file secret |
			jq -e ".id != 1 and {id} == (._pipe.key | fromjson? // .)"
	done
'

test_expect_success '_op, _seq and _unchanged outlast --keep, wildcards and jq' '
	second() { changed "$@" | sed -n 2p; }
	second --keep id,doc --copy doc=d | test_lines "{\"id\":1,\"_op\":\"upsert\",\"_unchanged\":[\"doc\",\"d\"]}"
	second --keep "id,**.inner" | test_lines "{\"id\":1,\"_op\":\"upsert\",\"_unchanged\":[\"doc\"]}"
	second --drop "*" | test_lines "{\"_op\":\"upsert\"}"
	second --keep id --set doc=0 | test_lines "{\"id\":1,\"_op\":\"upsert\",\"doc\":0}"
	second --jq "{id, body: .doc}" | test_lines "{\"id\":1,\"_op\":\"upsert\",\"_unchanged\":[\"body\"]}"
	second --jq "map_values(tostring)" | jq -c ._unchanged | test_lines "[\"doc\"]"
	second --copy land=doc | test_grep "doc has a value already" -
	second --jq "del(.land)" | test_lines "{\"id\":1,\"_op\":\"upsert\",\"_unchanged\":[\"doc\"]}"
'

test_expect_success 'an edit that needs a value which the source left out makes a dead letter' '
	for edit in "--where=doc = long" "--where=**.doc = long" --copy=doc.a=b --rename=doc=a.b --explode=doc "--jq=.n = (.doc | length)"; do
		changed "$edit" | sed -n 2p | test_grep "^--.*_unchanged" -
	done
'

test_expect_success 'a delete passes a condition on a column that it lacks' '
	changed --where "land = JP" | test_lines "{\"id\":2,\"_op\":\"delete\"}"
	changed --jq "{id, land}" --where "land = JP" | jq -r ._op | test_lines delete
	changed --where "id = 3" | test_lines
	changed --where "_op = upsert" | wc -l | test_lines 2
'

test_expect_success 'jq drops a delete only if it looks at _op' '
	changed --jq "select(.land == \"JP\")" | test_grep "write select.._op == .delete. or" -
	changed --jq "select(._op == \"delete\" or .land == \"JP\")" | test_lines "{\"id\":2,\"_op\":\"delete\"}"
	changed --jq "select(._op != \"delete\")" | jq -r ._op | test_lines upsert upsert
'

test_expect_success 'a key that is lost is lost aloud' '
	for edit in --drop=id --mask=id --set=id=1 "--jq={k: .id}"; do
		field-edit "$edit" changes 2>stderr | columns | test_no_grep "\"key\"" -
		grep -c "without their key" stderr | test_lines 1
	done
	for path in j j.a; do
		head -n 1 changes | field-edit --set j=1 --cast j=json --explode $path 2>stderr >/dev/null
		test_grep "without their key" stderr
	done
'

test_expect_success 'parts are stored once, through any number of stages and beside dead letters' '
	{ message 0 "{a: [[1, 2], [3, \"x\"], [], [4, 5]]}" && message 1 "{a: 6}"; } >nested
	field-edit --explode a nested | field-edit --explode a --cast a=int64 | field-edit --jq "., .a *= 10" >parts 2>/dev/null
	jq -c "[._pipe.offset, ._pipe.part]" parts | test_cmp <(sort -u <(jq -c "[._pipe.offset, ._pipe.part]" parts)) -
	head -n 3 parts | gcs-put once
	gcs-put once <parts
	gcs-put once <parts
	gcs-cat once | jq .a | sort -n | xargs | test_lines "1 2 4 5 6 10 20 40 50 60"
'

test_expect_success 'parts that are replayed in different runs are all stored, once' '
	message 0 "{a: [[\"x\", \"y\"], [\"z\", \"w\"]]}" | field-edit --explode a |
		field-edit --explode a --cast a=int64 | gcs-put replayed
	for part in 0 1 0 1; do
		dlq-retry replayed | field-edit --where "_pipe.part = $part" --explode a | gcs-put replayed
	done
	gcs-cat replayed | jq -r .a | sort | xargs | test_lines "w x y z"
'

test_expect_success 'a part is not stored again because a later replay goes through jq' '
	message 0 "{a: [\"x\", \"y\"]}" | field-edit --explode a | field-edit --cast a=int64 | gcs-put mended
	dlq-retry mended | field-edit --where "a = x" | gcs-put mended
	dlq-retry mended | field-edit --jq . | gcs-put mended
	gcs-cat mended | jq -r .a | sort | test_lines x y
	message 0 "{a: [[1, 2], [3], [4, 5], [6]]}" | field-edit --cast a=int64 | gcs-put mixed
	for _ in 1 2; do dlq-retry mixed | field-edit --explode a | field-edit --explode a | gcs-put mixed; done
	gcs-cat mixed | jq .a | sort | test_lines 1 2 3 4 5 6
'

test_expect_success 'two letters with one number are both stored by their replays, and only then purged' '
	message 0 "{n: [[0, 1], [2]]}" | field-edit --explode n | field-edit --jq "if .n == [2] then error else . end" |
		dlq-put aside | field-edit --explode n | field-edit --jq "if .n == 1 then error else . end" | gcs-put clash
	for place in aside clash; do dlq-retry $place; done | jq ._pipe.part | test_lines 1 1
	dlq-retry clash | gcs-put clash
	dlq-retry --purge --stored-in clash aside | test_lines
	dlq-retry aside | field-edit --explode n | gcs-put clash
	gcs-cat clash | jq .n | sort | test_lines 0 1 2
	dlq-retry --purge --stored-in clash aside | jq .dropped | test_lines 1
'

test_expect_success 'an undo neither doubles a replayed part nor loses a purged one' '
	{ message 0 "{n: [0, 1]}" && message 1 "{n: [2]}"; } | field-edit --explode n >both
	head -n 2 both | field-edit --jq "if .n == 1 then error else . end" | gcs-put undone
	dlq-retry undone | gcs-put undone
	gcs-put undone both
	mapfile -t ids < <(gcs-ledger log undone | jq -r .id)
	test_expect_code 1 gcs-ledger undo undone ${ids[0]} 2>err
	test_grep "would then be stored twice" err
	dlq-retry --purge undone
	for other in 0 2; do
		test_expect_code 1 gcs-ledger undo undone ${ids[1]} ${ids[other]} 2>err
		test_grep "and the next where a message was in parts" err
	done
	gcs-ledger undo undone "${ids[@]}"
	gcs-put undone both
	gcs-cat undone | jq .n | sort | test_lines 0 1 2
'

test_expect_success 'a replay that is split otherwise than the last is refused' '
	message 0 "{n: [0, 1, 2]}" | field-edit --cast n=int64 | gcs-put recut
	dlq-retry recut | field-edit --explode n | field-edit --where "n = 0" | gcs-put recut
	dlq-retry recut | field-edit --explode n --where "n > 0" | test_expect_code 1 gcs-put recut 2>err
	test_grep "split it as they did then" err
	dlq-retry recut | test_expect_code 1 gcs-put recut
	dlq-retry recut | field-edit --explode n | gcs-put recut
	gcs-cat recut | jq .n | sort | test_lines 0 1 2
	for split in x 2/2 0/1.5 0/100000.0/100000; do
		dlq-retry recut | jq -c "._pipe += {part: 0, split: \"$split\"}" | test_expect_code 1 gcs-put recut 2>err
		test_grep "_pipe.split is not steps like" err
	done
'

twice() {
	jq -c "range(2) as \$i | ._pipe.part = ._pipe.part * 2 + \$i | $1"
}

test_expect_success 'a foreign filter that splits a part must add a step' '
	message 0 "{n: [0, 1]}" | field-edit --explode n >halves
	twice . <halves | test_expect_code 1 gcs-put stepped 2>err
	test_grep "must add \".INDEX/COUNT\"" err
	twice "._pipe.split += \".\\(\$i)/2\"" <halves | field-edit --jq error | gcs-put stepped
	dlq-retry stepped | gcs-put stepped
	gcs-cat stepped | jq .n | test_lines 0 0 1 1
'

test_expect_success 'in a replay too, where only a second letter of the same part may repeat a split' '
	message 0 "{n: [[0, 1], [2, 3]]}" | field-edit --explode n | field-edit --jq error | gcs-put again
	dlq-retry again | twice ".n = .n[\$i]" | test_expect_code 1 gcs-put again 2>err
	test_grep "must add \".INDEX/COUNT\"" err
	dlq-retry again | twice . | gcs-put again
	gcs-cat again | jq -c .n | test_lines "[0,1]" "[2,3]"
'

test_expect_success '--table aims the edits after it at one table, though another has the same shape' '
	printf "{\"_pipe\":{\"table\":\"%s\"},\"v\":1,\"w\":2}\n" a b c a | json-decode --typed >tables
	field-edit --drop w --table a --rename v=x --table b --where "v = 0" tables | json-decode --repeat-columns |
		jq -c "[del(._pipe), (._pipe.columns | keys[])]" | test_lines "[{\"x\":1},\"x\"]" "[{\"v\":1},\"v\"]" "[{\"x\":1},\"x\"]"
	test_expect_code 1 field-edit --strict --table A --drop v tables >held 2>err
	test_grep "--table A never matched" err
	test_lines <held
	test_expect_code 2 field-edit --drop v --table a tables
	test_expect_code 2 field-edit --table a --table b --drop v tables 2>err
	test_grep "--table a has no edit" err
'

test_done
