#!/usr/bin/env bash
# What only a real Kafka shows: transactions, compaction, times, retention, and lag.
. "$(dirname "$0")/../lib/services.sh"
. "$ROOT/t/lib/kafka.sh"
use_service kafka
use_python

test_expect_success 'messages of another client are read exactly, and copied exactly' '
	topic=$(new_topic odd) copy=$(new_topic copy)
	peer odd-bytes "$topic"
	kconsume -t "$topic" -e | jq -c "._pipe | del(.topic, .partition, .offset, .log)" | test_lines \
		"{\"ts\":1000,\"key\":\"\",\"headers\":[{\"name\":\"h\",\"value_b64\":\"wyg=\"},{\"name\":\"h\",\"value\":null},{\"name\":\"e\",\"value\":\"\"}],\"value_b64\":\"/wAK\"}" \
		"{\"ts\":2000,\"key\":\"k\",\"value\":null}"
	kconsume -t "$topic" -e --raw | kproduce -t "$copy"
	format="%o %T %K %k %S %R %s %h\n"
	kcat -F /dev/null -b "$KAFKA_BROKERS" -C -t "$topic" -c 2 -f "$format" >expect
	kcat -F /dev/null -b "$KAFKA_BROKERS" -C -t "$copy" -c 2 -f "$format" | cmp expect -
	kconsume -t "$topic" -e -f "$format" | cmp expect -
'

test_expect_success 'an archived topic is restored byte for byte, but for its offsets' '
	topic=$(new_topic archived 3 retention.ms=-1) copy=$(new_topic restored 3 retention.ms=-1)
	peer every-shape "$topic"
	for partition in 0 1 2; do peer dump "$topic" $partition 360; done >expect
	wc -l <expect | test_lines 1080
	kconsume -G "$topic" -t "$topic" -e --raw --max-records 100 --into "gcs-put --keep-pipe archive"
	gcs-cat archive | sort -t: -k5,5n >sorted
	kproduce -t "$copy" --keep-partition sorted
	for partition in 0 1 2; do peer dump "$copy" $partition 360; done | test_cmp expect -
	offsets() { kcat -F /dev/null -b "$KAFKA_BROKERS" -C -t "$1" -p 2 -e -f "%o\n"; }
	offsets "$topic" | test_lines {2..361}
	offsets "$copy" | test_lines {0..359}
	stamped=$(new_topic stamped 3 message.timestamp.type=LogAppendTime)
	kproduce -t "$stamped" --keep-partition sorted
	kconsume -t "$stamped" -e | jq -se "length == 1080 and all(._pipe.ts / 1000 > now - 3600)"
'

test_expect_success 'markers and aborted messages are passed: by -e, by the commit and by klag' '
	topic=$(new_topic transactions 2)
	peer transactions "$topic"
	ends_at_4() { klag -G "$topic" -t "$topic" | jq -se ".[0].end == 4"; }
	wait_until ends_at_4
	kconsume -t "$topic" -e -f "%s\n" | test_lines kept
	peer commit "$topic" "$topic" 1
	klag -G "$topic" | jq .lag | test_lines 0 0
	kconsume -G "$topic" -t "$topic" -e --into "echo ran" | test_lines
	has_committed "$topic" "$topic" "4 0"
'

test_expect_success '--since and --until cut at the first message of that time' '
	topic=$(new_topic times)
	jq -nc "(1000, 2000, 1500, 3000, (now * 1000 | floor)) | {_pipe: {ts: ., value: 1}}" | kproduce -t "$topic"
	kconsume -t "$topic" --since 1970-01-01T00:00:02Z --until 1970-01-01T09:00:03+09:00 | positions |
		test_lines "1:1 2:1"
	kconsume -t "$topic" -o s@1 -o e@1001 | positions | test_lines "0:null"
	kconsume -t "$topic" --since 1h -e | positions | test_lines "4:4"
	kconsume -t "$topic" --since 2999-01-01 -e | test_lines
	kconsume -t "$topic" --until 2999-01-01 | wc -l | test_lines 5
'

test_expect_success 'an expired commit is an error, is critical to klag, and takes --allow-gap to pass' '
	topic=$(new_topic expired)
	seq 0 9 | kproduce -t "$topic"
	kconsume -G "$topic" -t "$topic" -c 3 --into "cat >/dev/null"
	peer delete-before "$topic" 8
	kconsume -t "$topic" -e | positions | test_lines "8:null 9:null"
	test_expect_code 1 kconsume -G "$topic" -t "$topic" -e --into cat 2>err
	test_grep "offsets 3 to 7 were deleted before they were read; --allow-gap" err
	klag -G "$topic" | jq -c "[.lag, .expired]" | test_lines "[2,5]"
	test_expect_code 2 klag -G "$topic" --warn-lag 100
	kconsume -G "$topic" -t "$topic" -e --into cat --allow-gap | positions | test_lines "8:8 9:8"
'

test_expect_success 'retention that overtakes a running reader is an error too' '
	topic=$(new_topic overtaken)
	seq 300000 | kproduce -t "$topic"
	{ kconsume -t "$topic" -e -f "%s\n" 2>err -X max.partition.fetch.bytes=1000 || echo $? >status; } |
		{ read -r && peer delete-before "$topic" 299999 && cat; } >out
	test_lines 1 <status
	test_grep "offsets $(tail -n 1 out) to 299998 were deleted" err
'

test_expect_success 'a topic that is deleted under a reader ends it, and a missing one takes no messages' '
	topic=$(new_topic deleted)
	echo one | kproduce -t "$topic"
	test_spawn timeout 60 kconsume -t "$topic" >seen -X topic.metadata.propagation.max.ms=100
	wait_until has_lines 1 seen
	peer delete-topic "$topic"
	echo x | test_expect_code 1 kproduce -t "$topic" 2>err
	test_grep "there is no topic $topic" err
	test_expect_code 1 wait $!
'

test_expect_success 'a message that the broker refuses fails kproduce' '
	topic=$(new_topic small 1 max.message.bytes=1000)
	printf "%05000d\n" 0 | test_expect_code 1 kproduce -t "$topic" 2>err
	test_grep "did not take a message of 5000 bytes: .*too large" err
'

test_expect_success 'a slow fetch between the attempts at a batch does not pass for health' '
	topic=$(new_topic failing)
	echo one | kproduce -t "$topic"
	test_spawn kconsume -G "$topic" -t "$topic" -X fetch.min.bytes=100000 -X fetch.wait.max.ms=500 \
		--every 100ms --stuck-after 2s --retries 1000 --listen 127.0.0.1:0 --log json --into "exit 75" 2>log
	successes() {
		curl -fsS "http://$(jq -r ".listen // empty" log)/metrics" | grep ^millrace_last_success
	}
	wait_until grep -q "batch 1 put off" log
	successes >expect
	wait_until grep -q "batch 4 put off" log
	successes | test_cmp expect -
	wait_until grep -q "\"event\":\"stuck\"" log
	kill $!
'

test_expect_success 'a batch is not committed on the strength of acks=0' '
	topic=$(new_topic acks)
	echo one | kproduce -t "$topic" -X acks=1
	echo acks=0 >hasty.conf
	! kconsume -F hasty.conf -G "$topic" -t "$topic" -e --into "kproduce -t $topic" 2>err || false
	test_grep "acks=0 .* give -X acks=all" err
	kconsume -F hasty.conf -G "$topic" -t "$topic" -e --into "kproduce -t $topic -X acks=all"
	kconsume -t "$topic" -e -f "%s\n" | test_lines one one
'

test_expect_success 'a record over 64 MiB stops a group just before it' '
	topic=$(new_topic huge)
	head -c 48M /dev/zero >huge
	echo before | kproduce -t "$topic"
	kcat -F /dev/null -b "$KAFKA_BROKERS" -P -t "$topic" -z zstd -X message.max.bytes=99000000 huge
	echo after | kproduce -t "$topic"
	test_expect_code 1 kconsume -G "$topic" -t "$topic" -e --into "jq -r ._pipe.value" >out 2>err
	test_lines before <out
	has_committed "$topic" "$topic" 1
	test_grep "@1: .* 64 MiB; -p 0 -o 1 -c 1 -f %s .* kgroup reset -G GROUP -t $topic -p 0 --skip 1 " err
	kconsume -t "$topic" -p 0 -o 1 -c 1 -f %s | cmp huge -
	kgroup reset -G "$topic" -t "$topic" -p 0 --skip 1 --execute
	kconsume -G "$topic" -t "$topic" -e --into "jq -r ._pipe.value" | test_lines after
'

test_expect_success 'klag finds groups by itself, and --watch gives rates and the time to catch up' '
	topic=$(new_topic watched)
	seq 100 | kproduce -t "$topic"
	peer commit "$topic" "$topic" 10
	klag -t "$topic" --format prometheus >lag.prom
	test_grep "^millrace_lag_messages.group=\"$topic\".* 90$" lag.prom
	test_spawn klag -G "$topic" --watch 500ms >rounds
	wait_until has_lines 1 rounds
	peer commit "$topic" "$topic" 40
	wait_until grep -q "\"committed\":40" rounds
	kill $!
	wait $!
	# 30 were read in one round, so the other 60 take two.
	jq -se "map(select(.committed == 40))[0] | .write_rate == 0 and
		(.catch_up_seconds * .read_rate | round) == 60" rounds
'

test_expect_success 'a pattern leaves out the internal topics, in a group too, unless it asks for them' '
	topic=$(new_topic plain)
	echo one | kproduce -t "$topic"
	kconsume -G "$topic-first" -t "$topic" -e --into cat >/dev/null
	pattern="^(.*_offsets|$topic)\$"
	kconsume -t "$pattern" -e -f "%t\n" | test_lines "$topic"
	kconsume -G "$topic" -t "$pattern" -e --log json --into cat 2>log >/dev/null
	jq -r ".partitions[]?.topic" log | test_lines "$topic"
	kconsume -L -t "^.*" >listed
	test_no_grep __consumer_offsets listed
	for name in __consumer_offsets "^__cons"; do kconsume -t $name -c 1 -f "%t\n" | test_lines __consumer_offsets; done
'

test_done
