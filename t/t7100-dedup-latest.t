#!/usr/bin/env bash
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=t/lib/typed_changes.sh
. "$T/lib/typed_changes.sh"

# survivors "OPTIONS" VALUE...: the numbers of the records {"v":VALUE} that are left.
survivors() {
	local options
	read -r -a options <<<"$1"
	printf '%s\n' "${@:2}" | awk '{ printf "{\"k\":0,\"v\":%s,\"n\":%d}\n", $0, NR }' |
		dedup-latest --strict "${options[@]}" | jq -sr 'map(.n) | join(" ")'
}

test_expect_success 'null is a key value, and the parts of a key stay apart' '
	dedup-latest --key a,b >actual <<-END
	{"a":1,"b":null,"v":1}
	{"a":"1","b":"23","v":3}
	{"a":"12","b":"3","v":4}
	{"a":1,"b":null,"v":2}
	{"a":"x\u0000","b":"y","v":5}
	{"a":"x","b":"\u0000y","v":6}
	END
	jq .v actual | test_lines 3 4 2 5 6
'

test_expect_success 'keys compare as values, 64-bit integers exactly' '
	survivors "--key v" 100 1e2 100.0 "\"100\"" | test_lines "3 4"
	survivors "--key v" 9007199254740993 9007199254740992 0 -0.0 | test_lines "1 2 4"
	survivors "--key v" "\"\\u0041\"" "\"A\"" "{\"x\":1,\"y\":[2]}" "{\"y\":[2.0],\"x\":1}" | test_lines "2 4"
'

test_expect_success 'order goes by value: numbers, quoted integers, times and text' '
	newer() {
		survivors "--key k --order v" "$1" "$2" | test_lines 1
		survivors "--key k --order v" "$2" "$1" | test_lines 2
	}
	newer 10 9.5
	newer -1.5 -1.55
	newer 1e200 1e-200
	newer -5 null
	newer 9223372036854775807 9223372036854775806
	newer "\"10000000000000000\"" 9007199254740991
	newer "\"2024-01-01T00:00:00.5Z\"" "\"2024-01-01T00:00:00Z\""
	newer "\"2024-01-01T01:00:00Z\"" "\"2024-01-01T09:00:00+09:00\""
	newer "\"ab\"" "\"a\""
	for pair in 10.00:9.50 10:9.5 -1.50:-2.00 100:099 10:0A 1A:19 A0:9F 1F0:1E9 20240132:20240131; do
		newer "\"${pair%:*}\"" "\"${pair#*:}\""
	done
'

test_expect_success '_seq is text, even where it looks like a number' '
	printf "{\"k\":1,\"_seq\":\"%s\"}\n" 1000000000000000 0FFFFFFFFFFFFFFF | dedup-latest --key k |
		jq -r ._seq | test_lines 1000000000000000
'

test_expect_success 'a tie goes by Kafka offset, else by arrival' '
	printf "{\"_pipe\":{\"topic\":\"t\",\"partition\":0,\"offset\":%s},\"k\":1}\n" 10 9 |
		dedup-latest --key k | jq ._pipe.offset | test_lines 10
	survivors "--key k --order v" 1 1 | test_lines 2
'

test_expect_success '_pipe.key gives the compacted topic, binary keys and tombstones included' '
	cat >topic <<-END
	{"_pipe":{"key":"AA==","value":"1"}}
	{"_pipe":{"key_b64":"AA==","value":"2"}}
	{"_pipe":{"key":"gone","value":"3"}}
	{"_pipe":{"key_b64":"AA==","value":"4"}}
	{"_pipe":{"key":"gone","value":null}}
	END
	dedup-latest --key _pipe.key topic | jq -r ._pipe.value | test_lines 1 4 null
	dedup-latest --key _pipe.key --drop-deletes topic | jq -r ._pipe.value | test_lines 1 4
'

test_expect_success 'a record without the key or the order is a dead letter, in its place' '
	printf "%s\n" "{\"k\":1,\"o\":1}" "{\"o\":2}" "{\"k\":2}" "{\"k\":3,\"o\":1}" | dedup-latest --key k --order o |
		jq -r "._pipe.error.message // .k" |
		test_lines 1 "the key field k is missing" "the order field o is missing" 3
'

# change TABLE KEY OP SEQ [ID]: a record of cdc-unwrap's, for a table whose key is KEY or, with "null", none.
change() {
	jq -nc --arg table "$1" --argjson key "$2" --arg op "$3" --argjson lsn "$4" --argjson id "${5:-1}" '
		{_pipe: {topic: $table, partition: 0, offset: $lsn, key: $key}, $op, source: {connector: "postgresql", $lsn}} +
		if $op == "t" then {} else {(if $op == "d" then "before" else "after" end): {$id, n: $lsn}} end'
}

test_expect_success 'tables stay apart, each with the key of its shape' '
	{ change a {\"id\":1} c 1 && change b {\"id\":1} c 2 && change c {\"n\":3} c 3 && change c {\"n\":4} c 4 &&
		change a {\"id\":1} u 5; } | cdc-unwrap --typed >changes
	dedup-latest changes | jq .n | test_lines 2 3 4 5
	dedup-latest --key id changes | jq .n | test_lines 2 4 5
	echo "{\"id\":1}" | test_expect_code 2 dedup-latest
	echo "{\"id\":1}" | json-decode --typed | test_expect_code 2 dedup-latest
'

test_expect_success 'a dump is of the one table that is named, and is refused beside several' '
	echo "{\"id\":1,\"n\":0}" | cdc-unwrap --dump >dump
	sed -n 1p changes | cat dump - | dedup-latest --key id | jq .n | test_lines 1
	test_expect_code 1 dedup-latest --key id dump changes 2>err
	test_grep "could be of a or of b" err
'

test_expect_success 'a truncate removes older rows, but nothing of a table without a key' '
	{ change a {\"id\":3} c 3 3 && change a null t 2 && change a {\"id\":1} c 1 &&
		change log null c 4 && change log null c 4 && change log null d 5 && change log null t 6; } | cdc-unwrap --typed >changes
	log=("log upsert 4" "log upsert 4" "log delete 5" "log truncate null")
	left() { dedup-latest --strict "$@" changes | jq -r "\"\(._pipe.table) \(._op) \(.n)\""; }
	left | test_lines "a upsert 3" "a truncate null" "${log[@]}"
	left --drop-deletes | test_lines "a upsert 3" "${log[@]}"
'

test_expect_success 'random histories end as a replay of them does, in memory and on disk alike' '
	"$PYTHON" "$T/oracles/latest.py" "${SEED:-1}" "${RECORDS:-20000}" changes expect
	dedup-latest --key a,b changes >actual
	sorted() { "$PYTHON" -m json.tool --json-lines --sort-keys --compact "$1"; }
	test_cmp <(sorted expect) <(sorted actual)
	for memory in 200K 8K; do
		dedup-latest --key a,b --memory $memory changes | test_cmp actual -
	done
	TMPDIR=absent test_expect_code 1 dedup-latest --key a,b --memory 200K changes 2>err
	test_grep "temporary file in absent" err
'

test_expect_success 'input far beyond --memory fits under a memory cap' '
	seq 1000000 | sed "s/.*/{\"k\":&,\"padding\":\"$(printf %046d 0)\"}/" >distinct
	(cap_memory 56 && dedup-latest --key k --memory 16M distinct) | cmp distinct -
'

test_expect_success '--window prints while the input is idle, and SIGTERM prints the rest' '
	mkfifo idle
	printf "{\"k\":1,\"v\":%s}\n" 1 2 >two
	dedup-latest --key k --window 50ms <idle >out &
	exec 9>idle
	cat two >&9
	wait_until test -s out
	exec 9>&-
	wait
	jq .v out | test_lines 2

	rm -f err
	dedup-latest --key k --window 1h <idle >out 2>err &
	exec 9>idle
	{ cat two && echo {}; } >&9
	wait_until test -s err
	kill $!
	test_expect_code 75 wait $!
	jq .v out | test_lines 2 null
'

test_expect_success 'a large value that is left out after its column was renamed stays under the old name' '
	gone="\"$(printf __debezium_unavailable_value | base64)\""
	{
		event p.t c 1 "{\"id\":1,\"doc:bytes\":\"AQ==\",\"n\":1}"
		event p.t u 2 "{\"id\":1,\"doc:bytes\":$gone,\"n\":2}"
		event p.t u 3 "{\"id\":1,\"body:bytes\":$gone}"
		event p.t u 4 "{\"id\":2,\"doc:bytes\":$gone}"
		event p.t u 5 "{\"id\":2,\"body:bytes\":$gone}"
		event p.t c 6 "{\"id\":3,\"doc:bytes\":\"AQ==\"}"
		event p.t u 7 "{\"id\":3,\"body:bytes\":\"Ag==\"}"
		event p.t u 8 "{\"id\":3,\"body:bytes\":$gone}"
	} | cdc-unwrap --typed --repeat-columns >renamed
	for order in cat tac; do
		$order renamed | dedup-latest --strict | json-decode --repeat-columns >merged
		jq -c "[.id, .doc, .body, .n, ._unchanged, ._pipe.columns.doc]" merged | sort | test_lines \
			"[1,\"AQ==\",null,null,null,\"bytes\"]" "[2,null,null,null,[\"body\"],null]" "[3,null,\"Ag==\",null,null,null]"
	done
'

test_expect_success 'that revives neither a value that a later change has replaced nor a small one, and another case is no rename' '
	gone="\"__debezium_unavailable_value\""
	{
		event p.t c 1 "{\"id\":1,\"doc\":\"large\",\"note\":\"erased\"}"
		event p.t u 2 "{\"id\":1,\"body\":$gone,\"note\":null}"
		event p.t u 3 "{\"id\":1,\"body\":$gone}"
		event p.t c 4 "{\"id\":2,\"Body\":\"large\"}"
		event p.t u 5 "{\"id\":2,\"body\":$gone}"
	} | cdc-unwrap --typed --repeat-columns >renamed
	for order in cat tac; do
		$order renamed | dedup-latest --strict | jq -c "[.id, .doc, .body, .note]" | sort |
			test_lines "[1,\"large\",null,null]" "[2,null,\"large\",null]"
	done
	jq -nc "{id: 1, doc: \"large\", n: 5, _seq: \"1\"}, {id: 1, _seq: \"2\", _unchanged: [\"body\"]}" |
		json-decode --typed | dedup-latest --key id | jq -c "[.doc, .n]" | test_lines "[\"large\",null]"
'

test_expect_success 'the value stays there when that result meets later changes' '
	gone="\"__debezium_unavailable_value\""
	{
		event p.t c 1 "{\"id\":1,\"doc\":\"large\"}"
		event p.t u 2 "{\"id\":2,\"doc\":\"large\",\"note\":$gone}"
		for id in 1 2; do event p.t u $((2 + id)) "{\"id\":$id,\"body\":$gone,\"note\":\"n\"}"; done
	} | cdc-unwrap --typed | dedup-latest >yesterday
	for id in 1 2; do event p.t u $((4 + id)) "{\"id\":$id,\"body\":$gone,\"note\":\"m\"}"; done | cdc-unwrap --typed >today
	dedup-latest --strict yesterday today | jq -c "[.doc, .body, .note]" |
		test_lines "[\"large\",null,\"m\"]" "[\"large\",null,\"m\"]"
'

test_done
