#!/usr/bin/env bash
# What every streaming tool does with its input, shown on the simplest filters.
. "$(dirname "$0")/lib/test.sh"

printf '%s\n' '{"type":"A","n":1}' '{"type":"B","n":2}' >clean

test_expect_success 'bytes that need no change stay as they came' '
	line="{\"type\":\"A\", \"big\":9007199254740993,\"x\":1.10,\"s\":\"\\u00e9\\/\"}"
	echo "$line" | log-classify | test_lines "$line"
	echo "$line" | partition-path p | test_lines "{\"_pipe\":{\"path\":\"p\"},${line#?}"
'

test_expect_success '_pipe is accepted anywhere and written first, with members we do not know' '
	echo "{\"type\":\"A\",\"_pipe\":{\"later\":[1]},\"n\":1}" | log-classify |
		test_lines "{\"_pipe\":{\"later\":[1]},\"type\":\"A\",\"n\":1}"
'

test_expect_success 'a BOM, CRLF, blank lines and no final newline change nothing' '
	printf "\xef\xbb\xbf{\"type\":\"A\",\"n\":1}\r\n\r\n  \n{\"type\":\"B\",\"n\":2}" >saved
	log-classify saved - saved <clean >actual 2>err
	cat clean clean clean | test_cmp - actual
	test_lines <err
'

test_expect_success 'a line that is no object is a dead letter with all its bytes' '
	printf "{\"type\":\"A\"}\nplain text\n[1]\n\xff\x00\n{\"_pipe\":3}\n" | log-classify >out 2>err
	jq -c "._pipe | [.value, .value_b64, .error.stage]" out | test_lines "[null,null,null]" \
		"[\"plain text\",null,\"log-classify\"]" "[\"[1]\",null,\"log-classify\"]" \
		"[null,\"/wA=\",\"log-classify\"]" "[\"{\\\"_pipe\\\":3}\",null,\"log-classify\"]"
	test_grep "^log-classify: stdin:2: invalid JSON at byte 1" err
	test_grep "^log-classify: 4 dead letters$" err
'

test_expect_success 'later filters pass dead letters untouched and do not count them' '
	tail -n 4 out >dead
	partition-path --strict "{type}" dead >actual
	test_cmp dead actual
'

test_expect_success 'a dead letter is named by its position, and holds the input of its stage' '
	line="{\"_pipe\":{\"topic\":\"logs\",\"partition\":3,\"offset\":17},\"a\":1}"
	echo "$line" | partition-path --drop a "{a}/{b}" 2>err | jq -c "del(._pipe.error)" | test_lines "$line"
	test_grep "^partition-path: logs\[3\]@17: b is missing" err
'

test_expect_success 'only the first few dead letters are named' '
	seq 1000 | log-classify 2>err | wc -l | test_lines 1000
	wc -l <err | test_lines 6
'

test_expect_success '--max-dead N fails at the one after N, and passes nothing further' '
	printf "%s\n" 1 "{\"type\":\"A\"}" 2 "{\"type\":\"B\"}" >two
	log-classify --max-dead 2 two | wc -l | test_lines 4
	test_expect_code 1 log-classify --max-dead 1 two >out
	jq -r ".type // ._pipe.value" out | test_lines 1 A
	test_expect_code 1 log-classify --strict two | test_lines
'

test_expect_success '--max-dead N% is a share of the records so far, and of at least 100' '
	good() { seq "$1" | sed "s/.*/{\"type\":\"A\"}/"; }
	seq 10 | log-classify --max-dead 10% | wc -l | test_lines 10
	seq 11 | test_expect_code 1 log-classify --max-dead 10% | wc -l | test_lines 10
	{ good 995 && seq 5; } | log-classify --max-dead 0.5% | wc -l | test_lines 1000
	{ good 995 && seq 6; } | test_expect_code 1 log-classify --max-dead 0.5% >/dev/null 2>err
	test_grep "6 of 1001 records are dead letters, more than the 0.5% allowed" err
	echo 1 | test_expect_code 1 log-classify --max-dead 0%
	for share in % 101% -1% 1e1% 5%%; do test_expect_code 2 log-classify --max-dead $share; done
'

test_expect_success 'a last record cut short, at any byte, fails after the whole ones' '
	line="{\"_pipe\":{\"offset\":1},\"type\":\"소\"}"
	for size in $(seq 34); do
		{ cat clean && printf %s "$line" | head -c "$size"; } >short
		test_expect_code 1 log-classify short >actual 2>err
		test_cmp clean actual
		test_grep "short:3: the last record is cut short" err
	done
'

refused() {
	test_expect_code 1 log-classify >out 2>err
	test_lines <out
	wc -l <err | test_lines 1
	test_grep "$1" err
}

test_expect_success 'a file that is not NDJSON gets one message with the cure' '
	jq . clean | refused "indented JSON.*jq -c"
	printf "{ \"type\": \"A\",\n  \"n\": 1 }\n" | refused "indented JSON"
	jq -s . clean | refused "JSON array.*jq -c"
	jq -sc . clean | refused "JSON array"
	tr "\n" "\r" <clean | refused "CR alone.*tr "
	iconv -t UTF-16 clean | refused "UTF-16.*iconv"
	iconv -t UTF-16BE clean | refused "UTF-16"
	gzip <clean | refused "gzip.*zcat"
	zstd <clean | refused "zstd"
'

test_expect_success 'nesting of 100 passes and 101 is a dead letter' '
	nest() { echo "{\"type\":\"A\",\"a\":$(printf "[%.0s" $(seq "$1"))$(printf "]%.0s" $(seq "$1"))}"; }
	nest 99 | log-classify --strict >out
	nest 100 | test_expect_code 1 log-classify --strict 2>err
	test_grep "limit of 100 levels" err
'

test_expect_success 'a line of 64 MiB passes, and an endless one is refused under a memory cap' '
	{ printf "{\"type\":\"" && head -c $((64 * 1024 * 1024 - 11)) /dev/zero | tr "\0" a && echo "\"}"; } |
		log-classify --strict | wc -c | test_lines $((64 * 1024 * 1024 + 1))
	(cap_memory 200 && refused "limit of 64 MiB") < <(tr "\0" a </dev/zero)
'

test_expect_success 'memory stays flat however long the input' '
	(cap_memory 16 && log-classify | partition-path "{type}" | wc -l) < <(yes "{\"type\":\"A\"}" | head -n 3000000) |
		test_lines 3000000
'

test_expect_success 'a filter does not sit on output while it waits for input' '
	mkfifo idle
	log-classify <idle | partition-path p >arrived &
	exec 9>idle
	head -n 1 clean >&9
	wait_until test -s arrived
	exec 9>&-
	wait
'

test_expect_success 'a reader that leaves ends the filter quietly, and a full disk loudly' '
	status=0
	log-classify < <(yes "{\"type\":\"A\"}") 2>err | head -n 1 >out || status=$?
	test $status = 141
	test_lines <err
	test_expect_code 1 log-classify clean >/dev/full 2>err
	test_grep "No space left" err
'

test_expect_success 'a missing file fails before any work' '
	test_expect_code 1 log-classify clean absent >out 2>err
	test_lines <out
	test_grep "^log-classify: absent: No such file" err
'

test_expect_success 'wrong usage exits 2 and says what is wrong' '
	wrong() { test_expect_code 2 log-classify "${@:2}" 2>err && test_grep "$1" err; }
	wrong "unknown option --nope" --nope
	wrong "unknown option -x" -x
	wrong "did you mean --strict" --stri
	wrong "--by needs a value" --by
	wrong "--count takes no value" --count=1
	wrong "--max-dead: \"-1\" is not a whole number" --max-dead -1
	wrong "empty item" --keep ""
'

test_expect_success '--stats counts records and bytes' '
	echo 1 | log-classify --keep A --stats clean - 2>err >out
	test_grep "^log-classify: 3 in \(40 B\), 2 out \($(wc -c <out) B\), 1 dropped, 1 dead, 0 retries" err
'

test_expect_success '--metrics adds up over runs, and only a clean end is a success' '
	value() { sed -n "s/^millrace_$1{tool=\"log-classify\",file=\"m\"} //p" m.prom; }
	echo 1 | test_expect_code 1 log-classify --strict --metrics m.prom
	value last_success_timestamp_seconds | test_lines 0
	before=$(date +%s)
	log-classify --keep A --metrics m.prom clean
	log-classify --keep A --metrics m.prom clean
	for name in in out dropped dead; do value records_${name}_total; done | test_lines 5 2 2 1
	test "$(value last_success_timestamp_seconds)" -ge "$before"
'

test_expect_success '--metrics never replaces a file that something else wrote' '
	cp m.prom before
	test_expect_code 1 partition-path p --metrics m.prom clean 2>err
	test_grep "a file of its own" err
	test_cmp before m.prom
'

test_expect_success 'slow work shows a bar on a terminal, and nothing in a log' '
	head -n 400000 < <(yes "{\"type\":\"A\"}") >long
	slow="log-classify long | { sleep 1.3; wc -l; }"
	bash -c "$slow" 2>log &
	script -qec "$slow" screen
	wait
	test_grep "log-classify: \[[#-]{20}\] [0-9]+%, .* ETA" screen
	test_lines <log
'

test_with_outside_data 'the scanner accepts and rejects what JSONTestSuite says, with SIMD and without' '
	"$PYTHON" "$T/oracles/json_conformance.py" "$OUTSIDE_DATA/json-conformance.ndjson" lines expect
	for simd in on off; do
		MILLRACE_SIMD=$simd log-classify lines 2>err | sed "s/^{\"type\".*/valid/; s/^{\"_pipe\".*/invalid/" >actual
		test_cmp expect actual
	done
	test "$(wc -l <expect)" -gt 250
'

test_done
