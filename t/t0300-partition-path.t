#!/usr/bin/env bash
. "$(dirname "$0")/lib/test.sh"

# paths "OPTIONS" TEMPLATE VALUE...: the path, or "dead", for each JSON value of the field v.
paths() {
	local options
	read -r -a options <<<"$1"
	printf '{"v":%s}\n' "${@:3}" | partition-path "${options[@]}" "$2" | jq -r '._pipe.path // "dead"'
}

test_expect_success 'a template takes any number of fields and times' '
	echo "{\"type\":\"A\",\"n\":7,\"ok\":true,\"d\":{\"ms\":1735686000000}}" |
		partition-path "type={type}/{n}-{ok}/ymd={d.ms:%Y-%m-%d}/hour={d.ms:%H}/" | jq -r ._pipe.path |
		test_lines "type=A/7-true/ymd=2024-12-31/hour=23"
'

test_expect_success 'a time belongs to its own field and its own record' '
	printf "%s\n" "{\"a\":\"2020-02-03\",\"b\":\"2021-04-05\"}" "{\"b\":\"2022-06-07\"}" |
		partition-path --missing none "{a:%Y}/{a:%m}/{b:%Y}/{b:%m}" | jq -r ._pipe.path |
		test_lines 2020/02/2021/04 none/none/2022/06
'

test_expect_success 'an edit leaves out the white space inside the braces, and no other' '
	echo "{ \"_pipe\": { \"ts\": 1 }, \"a\": 1, \"b\": { } }" | partition-path p |
		test_lines "{\"_pipe\":{\"ts\": 1,\"path\":\"p\"},\"a\": 1, \"b\": { }}"
'

test_expect_success 'a value stays inside its level' '
	paths "" "p={v}" "\"a/b=c%\"" "\"소\"" "\"a b\\n\\u0000*\"" |
		test_lines "p=a%2Fb%3Dc%25" "p=%EC%86%8C" "p=a%20b%0A%00%2A"
'

test_expect_success 'a value cannot leave the prefix or enter a reserved folder' '
	paths "" "{v}/x" "\"..\"" "\"../..\"" "\"_ledger\"" | test_lines "%2E./x" "%2E.%2F../x" "%5Fledger/x"
	paths "" ".{v}" "\".\"" | test_lines dead
	paths "" "_{v}" "\"dead\"" | test_lines dead
'

test_expect_success 'a value too long for a name, or not single, is a dead letter' '
	paths "" "{v}" "\"$(printf %0255d 0)\"" | wc -c | test_lines 256
	paths "--missing none" "{v}" "\"$(printf %0256d 0)\"" "[1]" "{}" | test_lines dead dead dead
'

test_expect_success '--tz moves the day, and TZ does not' '
	paths "--tz Asia/Taipei" "ymd={v:%F}" "\"2026-03-31T16:30:00Z\"" | test_lines ymd=2026-04-01
	TZ=Asia/Taipei paths "" "ymd={v:%F}" "\"2026-03-31T16:30:00Z\"" | test_lines ymd=2026-03-31
	test_expect_code 2 partition-path --tz Asia/Tapei x
'

test_expect_success 'times agree with date(1) across a change of the clocks' '
	mapfile -t times < <(seq 1772945000 397 1772965000)
	for format in %F-%H-%M%z %H%M%S; do
		printf "@%s\n" "${times[@]}" | TZ=America/St_Johns date -f - "+$format" >expect
		paths "--tz America/St_Johns" "{v:$format}" "${times[@]}" | test_cmp expect -
	done
'

test_expect_success 'a missing, null, empty or zero time is a dead letter, or --missing' '
	set -- null "\"\"" 0 "\"0\"" "\"1970-01-01T00:00:00Z\"" "\"0001-01-01T00:00:00Z\""
	paths "" "{v:%F}" "$@" | uniq -c | test_lines "      6 dead"
	paths "" "{absent:%F}" 1 | test_lines dead
	paths "--missing _none" "d={v:%F}/{absent}" "$@" | uniq -c | test_lines "      6 d=_none/_none"
'

test_expect_success 'the unit of an epoch number follows from its size' '
	paths "" "ymd={v:%F}" 1700000000 1700000000000 1700000000000000 1700000000000000000 \
		"\"1700000000000\"" 1700000000.5 1.7e12 | uniq -c | test_lines "      7 ymd=2023-11-14"
'

test_expect_success 'a number that is an unlikely time needs --time-unit' '
	paths "" "{v:%F}" 86400000 20240131 20240131235959 -1 | uniq | test_lines dead
	paths "--time-unit ms" "{v:%F}" 86400000 "\"86400000\"" -1 | test_lines 1970-01-02 1970-01-02 1969-12-31
'

test_expect_success 'ISO 8601 is read in its usual spellings' '
	for time in 2024-02-29T23:30:00Z "2024-02-29 23:30:00" 2024-02-29t23:30z 20240229T233000Z \
		2024-03-01T08:30:00.123456789+09:00 2024-03-01T08:30:00,5+0900 "2024-02-29 18:30:00-05" \
		"2024-02-29 23:30:00 UTC" "2024-03-01 08:30:00 +0900" "2024-03-01T08:30+09:00[Asia/Seoul]"; do
		paths "" "{v:%F-%H%M}" "\"$time\"" | test_lines 2024-02-29-2330
	done
	paths "" "{v:%F}" "\"2024-02-29\"" "\"20240229\"" | test_lines 2024-02-29 2024-02-29
'

test_expect_success 'a time without a zone is in the zone of --tz' '
	paths "--tz Asia/Seoul" "{v:%F-%H}" "\"2024-02-29 23:30:00\"" | test_lines 2024-02-29-23
'

test_expect_success 'what is no time is never guessed at' '
	paths "--missing x" "{v:%F}" "\"2023-02-29\"" "\"01/02/2024\"" "\"2024-01-01T25:00\"" \
		"\"2024-01-01 10:00 EST\"" true 1e30 | uniq -c | test_lines "      6 dead"
'

test_expect_success '--drop removes fields once the path is made, and an old path is replaced' '
	echo "{\"_pipe\":{\"path\":\"old\",\"ts\":1},\"type\":\"A\",\"a\":{\"b\":1,\"c\":2},\"type\":\"B\"}" |
		partition-path --drop type,a.b,absent "{type}/{a.b}" |
		test_lines "{\"_pipe\":{\"ts\":1,\"path\":\"B/1\"},\"a\":{\"c\":2}}"
'

test_expect_success 'a faulty template is wrong usage' '
	for template in "" "{" "a}" "{}" "{a..b}" "{t:%f}" "{t:YYYY}" /a a//b "../{a}" "_staging/{a}" "{t:%n}"; do
		test_expect_code 2 partition-path "$template"
	done
'

test_expect_success 'the habits of other tools are refused, not copied into the path' '
	refused() { test_expect_code 2 partition-path "$1" 2>err && test_grep "$2" err; }
	refused "{type}/ymd=%Y-%m-%d" "a time format needs a field"
	refused "type=\${type}" "write a field as"
	refused "gs://log/{type}" "give it to gcs-put"
	echo "{\"a\":1}" | partition-path "x%20y={a}" | jq -r ._pipe.path | test_lines x%20y=1
'

test_done
