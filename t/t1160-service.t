#!/usr/bin/env bash
# kconsume --into as a service, on kmock: its log, --listen, stalls, and commands that are wrong.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/kafka.sh"

start_kmock -t spoilt,long,wide,copy,quiet,keyed
numbered 0 99 | sed 's/"n":41,"type":"B"/"n":41/' | kproduce -t spoilt
numbered 0 29999 | kproduce -t long
numbered 1 510 | kproduce -t wide

# run GROUP TOPIC COMMAND [OPTION...]: in the background, since each waits three seconds to join.
run() {
	(
		kconsume -G "$1" -t "$2" -e --into "$3" "${@:4}" >"$1.out" 2>"$1.err"
		echo $? >"$1.status"
	) &
	runs+=($!)
}

# serve GROUP TOPIC COMMAND [OPTION...]
serve() {
	test_spawn kconsume -G "$1" -t "$2" --log json --listen 127.0.0.1:0 --into "$3" "${@:4}" >"$1.out" 2>"$1.err"
	echo $! >"$1.pid"
}

# events GROUP EVENT FILTER
events() {
	jq -cr "select(.event == \"$2\") | $3" "$1.err"
}

logged() {
	grep -q "\"event\":\"$2\"" "$1.err"
}

# get GROUP PATH [CURL-OPTION...]
get() {
	curl -sS --max-time 30 "${@:3}" "http://$(events "$1" start .listen)$2"
}

# answers STATUS GROUP PATH [CURL-OPTION...]
answers() {
	[ "$(get "${@:2}" -o /dev/null -w '%{http_code}')" = "$1" ]
}

shows() {
	grep -qxF "millrace_$2" <<<"$(get "$1" /metrics)"
}

export route='type={type}/ymd={_pipe.ts:%F}' TMPDIR=$TRASH
sorted='partition-path "$route" | log-classify --keep A'
serve watched spoilt "$sorted | gcs-put 'a\"b'" --max-records 50
serve stuck spoilt 'partition-path x | { cat >/dev/null; until [ -e go ]; do sleep 0.1; done; }' --every 200ms --stuck-after 2s
serve many wide 'partition-path "id=n{n}" | gcs-put many' --max-records 510
serve lake spoilt 'json-decode --typed | iceberg-put "$PWD/data/cars" --partition-by type' --max-records 40
serve idle quiet cat --every 100ms
run text spoilt "$sorted | gcs-put text"
run typed spoilt "json-decode --typed | tee >(iceberg-put $TRASH/lake >/dev/null) | jq -c 'select(.n > 9)' | kproduce -t copy" --log json
run again spoilt "$sorted | gcs-put again && { ! mkdir asked 2>/dev/null || exit 75; }" --log json
run hushed spoilt 'wc -l' -q
run stalls spoilt 'cat >seen; if mkdir stalled 2>/dev/null; then sleep 600; fi' --batch-timeout 2s --log json
run deaf long 'trap "" TERM; timeout 600 sh -c "trap \"\" TERM; echo \$\$ >deaf.pid; exec sleep 600"; cat' --batch-timeout 1s --retries 0
run misused spoilt 'log-classify --kep A | { cat; exit 75; }' --log json
run missing spoilt 'no-such-stage'
run vanishes spoilt 'cat >/dev/null; mkdir upgrading || no-such-stage' --max-records 50
run hasty spoilt 'kproduce -t copy -X acks=0 -X enable.idempotence=false'
run apart spoilt 'MILLRACE_KAFKA=${MILLRACE_KAFKA/proc/hidden} kproduce -t copy' -X sasl.password=hunter2
run foreign spoilt 'cat >/dev/null; exit 2'
run secret spoilt 'cat >/dev/null; env; grep -r hunter2 "$MILLRACE_RUN" || true' -X sasl.password=hunter2 -X ssl.key.password=hunter2
wait "${runs[@]}"

test_expect_success 'the log has the start, the partitions, the tally and the stop, each with its time' '
	sed -nE "s/^[0-9-]{10}T[0-9:]{8}\.[0-9]{3}Z kconsume: //p" text.err | sed -E "s/after [0-9.ms]+/after T/; s/^started [0-9.]+/started/" | test_lines \
		"started: group text reads spoilt from $KAFKA_BROKERS" \
		"assigned spoilt[0]@0" \
		"batch 1 committed after T: 100 read; gcs-put: 50 stored, 1 dead, 49 dropped" \
		"stopped with status 0 after T; committed 100 messages in 1 batch"
'

test_expect_success '-q says nothing' '
	test_lines 100 <hushed.out
	test_lines <hushed.err
'

test_expect_success 'with --log json, the lines of the stages are JSON too, and name their batch' '
	jq -c "select(.tool == \"partition-path\" and (.message | test(\"@41\"))) | [.level, .batch]" again.err |
		test_lines "[\"notice\",1]" "[\"notice\",2]"
	jq -r "(.time | sub(\"[.].*\"; \"Z\") | fromdate) - now | fabs < 3600" again.err | sort -u | test_lines true
	MILLRACE_LOG=json test_expect_code 2 log-classify "--\"\\$(printf "\n\377")é" 2>err
	head -n 1 err | jq -r ".level, .message" | test_lines error "unknown option --\"\\\\x0a\\xffé"
'

test_expect_success 'a batch that is read again shows as skipped, its dead letter too' '
	events again batch "[.result, (.sinks[] | .stored, .skipped, .dead, .dropped)]" |
		test_lines "[\"retried\",50,0,1,49]" "[\"committed\",0,51,0,49]"
'

test_expect_success 'each sink has its own tally' '
	events typed batch ".sinks[] | [.tool, .read, .stored, .unaccounted]" |
		test_lines "[\"iceberg-put\",100,100,0]" "[\"kproduce\",100,90,10]"
'

test_expect_success '/metrics adds up all stages and batches, by topic and table' '
	wait_until shows watched "batches_total{group=\"watched\",result=\"committed\"} 2"
	get watched /metrics | sed "s/^millrace_//; s/group=.watched.,\?//" >metrics
	printf "%s\n" "records_in_total{tool=\"kconsume\"} 100" "records_dead_total{tool=\"partition-path\"} 1" \
		"records_dropped_total{tool=\"log-classify\"} 49" "topic_messages_total{topic=\"spoilt\"} 100" \
		"table_rows_total{tool=\"gcs-put\",table=\"$PWD/a\\\"b/type=A\"} 50" \
		"tally_records_total{tool=\"gcs-put\",count=\"stored\"} 50" "batch_seconds_count{} 2" \
		"member_lag_messages{topic=\"spoilt\"} 0" "member_partitions{topic=\"spoilt\"} 1" | { grep -vxFf metrics || true; } | test_lines
	test_grep "^last_success_timestamp_seconds.* [0-9]{10}$" metrics
'

test_expect_success 'an Iceberg table is one series, whatever its partitions' '
	wait_until shows lake "table_rows_total{group=\"lake\",tool=\"iceberg-put\",table=\"$PWD/data/cars\"} 80"
'

test_expect_success 'past 500 tables, the rest share a series' '
	wait_until logged many batch
	get many /metrics | grep ^millrace_table_rows >tables
	wc -l <tables | test_lines 501
	test_grep "table=\"\(other\)\"} 10$" tables
'

test_expect_success '/healthz fails while a stage stalls, which is logged, and recovers with it' '
	wait_until shows stuck "member_lag_messages{group=\"stuck\",topic=\"spoilt\"} 100"
	wait_until answers 503 stuck /healthz
	wait_until grep -q "waiting for the command.*\"event\":\"stuck\"" stuck.err
	touch go
	wait_until answers 200 stuck /healthz
'

test_expect_success 'an idle topic counts as success, and logs no batches' '
	succeeded() { grep -qE "^millrace_last_success.* [0-9]{10}$" <<<"$(get idle /metrics)"; }
	wait_until succeeded
	answers 200 idle /healthz
	events idle batch . | test_lines
'

test_expect_success 'the listener only reads, and answers beside clients that never finish' '
	answers 404 idle /../etc/passwd --path-as-is
	answers 405 idle /metrics -d x
	answers 431 idle /metrics -H "X: $(printf %020000d 0)"
	address=$(events idle start .listen)
	for _ in {1..200}; do
		exec {client}<>"/dev/tcp/${address/://}"
		printf "GET /met" >&$client
	done
	answers 200 idle /healthz --max-time 9
'

test_expect_success 'a port that is taken or malformed is refused at the start' '
	test_expect_code 1 kconsume -G g -t quiet --into cat --listen "$(events idle start .listen)" 2>err
	test_grep "cannot listen on 127.0.0.1:.*in use" err
	for address in 9464 :9464 127.0.0.1:70000; do test_expect_code 2 kconsume -G g -t quiet --into cat --listen $address; done
	test_expect_code 2 kconsume -t quiet -e --listen 127.0.0.1:0
'

test_expect_success 'a signal is logged with the stop' '
	kill "$(<watched.pid)"
	wait_until logged watched stop
	events watched stop "[.status, .signal, .messages, .batches]" | test_lines "[0,15,100,2]"
'

test_expect_success '--batch-timeout ends a stalled batch, and reads it again' '
	events stalls batch .result | uniq | test_lines timed_out committed
	wc -l <seen | test_lines 100
	has_committed stalls spoilt 100
'

test_expect_success 'it kills what neither reads nor heeds SIGTERM, and commits nothing' '
	test_lines 75 <deaf.status
	test_grep "batch-timeout has passed while waiting for the command" deaf.err
	test ! -e "/proc/$(<deaf.pid)"
	has_committed deaf long null
'

test_expect_success 'a misused or missing stage is wrong usage, but not the status 2 of another program' '
	cat misused.status missing.status foreign.status | test_lines 2 2 1
	jq -r .message misused.err >messages
	test_grep "uses log-classify wrongly" messages
	has_committed misused spoilt null
'

test_expect_success 'a program that goes missing after a good batch is worth a restart' '
	test_lines 1 <vanishes.status
	has_committed vanishes spoilt 50
'

test_expect_success 'acks=0 is taken in a batch, with a warning, from one who has turned idempotence off' '
	test_lines 0 <hasty.status
	test_grep "acks=0 .* committed" hasty.err
'

test_expect_success 'a command that bash cannot parse is refused before any message comes' '
	test_expect_code 2 kconsume -G g -t quiet -e --into "cat |" 2>err
	test_grep "bash cannot parse" err
'

test_expect_success 'passwords are not in the environment or the directory of a stage' '
	test_grep "^KAFKA_BROKERS=" secret.out
	test_no_grep hunter2 secret.out
'

test_expect_success 'a stage that may not look into kconsume, as under another user, still gets them' '
	test_lines 0 <apart.status
'

test_expect_success 'a stage that cannot get at them says so, and does without under -F' '
	export "$(grep ^MILLRACE_KAFKA= secret.out)"
	echo one | test_expect_code 1 kproduce -t copy 2>err
	test_grep "cannot get Kafka.s passwords from kconsume; .* give -F FILE" err
	echo client.id=own >own.conf
	echo one | kproduce -t copy -F own.conf
'

test_expect_success '--key prints the messages with one of those keys, and -c counts them' '
	printf "{\"_pipe\":{\"key\":%s,\"value\":\"%s\"}}\n" null 0 \"a\" 1 \"ab\" 2 \"\" 3 \"b\" 4 \"a\" 5 | kproduce -t keyed
	kconsume -t keyed -e -f %s --key a | cat - <(echo) | test_lines 15
	kconsume -t keyed -c 3 -f "%s\n" --key a --key "" --key b | test_lines 1 3 4
	test_expect_code 2 kconsume -t keyed -e -G g --key a --commit
'

test_done
