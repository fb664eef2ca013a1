#!/usr/bin/env bash
# kconsume --into on a Kafka of its own, which is killed on the way.
. "$(dirname "$0")/../lib/services.sh"
. "$ROOT/t/lib/kafka.sh"
mkdir -p services/kafka
echo log.cleaner.backoff.ms=200 >services/kafka/extra.properties
use_private_service kafka
use_python

printf '%s\n' session.timeout.ms=4000 heartbeat.interval.ms=200 >quick.conf
export KCAT_CONFIG=$PWD/quick.conf

ten=$(new_topic ten)
seq 0 9 | kproduce -t "$ten"

# A command that takes its batch, and ends only when the file GROUP.go exists.
export held='cat >>$MILLRACE_GROUP.got; until [ -e $MILLRACE_GROUP.go ]; do sleep 0.05; done'

test_expect_success 'a compacted partition with offsets 0, 5 and 9 gives three records' '
	topic=$(new_topic compacted 1 cleanup.policy=compact min.cleanable.dirty.ratio=0 segment.ms=1000)
	printf "{\"_pipe\":{\"ts\":1,\"key\":\"%s\",\"value\":1}}\n" a b b b b b c c c | kproduce -t "$topic"
	echo "{\"_pipe\":{\"ts\":1,\"key\":\"c\",\"value\":1}}" | kproduce -t "$topic"
	# A much later message closes the segment, which can then be compacted.
	echo "{\"_pipe\":{\"ts\":9000,\"key\":\"z\",\"value\":1}}" | kproduce -t "$topic"
	is_compacted() { [ "$(kconsume -t "$topic" -o e@9000 | positions)" = "0:null 5:null 9:null" ]; }
	wait_until is_compacted
'

test_expect_success 'from is kept in the commit, and dropped when anyone else moves it' '
	kconsume -G marks -t "$ten" -o 2 -c 2 --into cat | positions | test_lines "2:2 3:2"
	kcat -F /dev/null -b "$KAFKA_BROKERS" -C -t __consumer_offsets -e >commits
	grep -aq "millrace:1 from=2 next=4" commits
	kconsume -G marks -t "$ten" -c 1 --into cat | positions | test_lines "4:2"
	for metadata in "" "millrace:1 from=2 next=5" "millrace:2 from=2 next=8"; do
		peer commit marks "$ten" 8 "$metadata"
		kconsume -G marks -t "$ten" -c 1 --into cat | positions | test_lines "8:8"
	done
'

test_expect_success '--commit commits what was printed, and not as a batch that succeeded' '
	kconsume -G printed -t "$ten" -c 3 --commit | positions | test_lines "0:null 1:null 2:null"
	kconsume -G printed -t "$ten" -c 1 --into cat | positions | test_lines "3:3"
'

test_expect_success 'a sink that dies before its upload commits nothing, and the next run gets it all' '
	test_expect_code 1 kconsume -G dies -t "$ten" -e --into "cat | { cat >/dev/null; kill -KILL \$BASHPID; } | cat"
	has_committed dies "$ten" null
	kconsume -G dies -t "$ten" -e --into "wc -l" | test_lines 10
	kconsume -G dies -t "$ten" -e --into "echo ran for nothing" | test_lines
'

test_expect_success 'status 75 reads the same batch again, a bounded number of times' '
	test_expect_code 75 kconsume -G again -t "$ten" -o 7 -e --retries 2 --into "cat; exit 75" >out
	positions <out | test_lines "7:7 8:7 9:7 7:7 8:7 9:7 7:7 8:7 9:7"
	has_committed again "$ten" 7
'

test_expect_success 'a command that stops reading a long batch commits nothing' '
	topic=$(new_topic long)
	seq 100000 | kproduce -t "$topic"
	for command in true "head -n 50000" "head -n 99999"; do
		test_expect_code 1 kconsume -G long -t "$topic" -e --into "$command" >/dev/null
	done
	has_committed long "$topic" null
	kconsume -G long -t "$topic" -e -f "%s\n" --max-bytes 100K --into "tee -a all | wc -c; mkdir first 2>/dev/null &&
		seq 5 | kproduce -t $topic || :" >sizes
	seq 100000 | cmp - all
	head -n 1 sizes | test_grep "^10240[0-5]$" -
	has_committed long "$topic" 100000
'

test_expect_success 'a command may be slower than max.poll.interval.ms, at reading and at ending' '
	topic=$(new_topic slow)
	seq 30000 | kproduce -t "$topic"
	kconsume -G slow -t "$topic" -e -X session.timeout.ms=2000 -X max.poll.interval.ms=2000 \
		--into "sleep 3; wc -l; sleep 3" --log json 2>err | test_lines 30000
	jq -r .event err | test_lines start assigned batch stop
	has_committed slow "$topic" 30000
'

test_expect_success '--every ends a batch on a quiet topic, and the command finds the cluster' '
	topic=$(new_topic quiet) copy=$(new_topic copy)
	brokers=$KAFKA_BROKERS
	KAFKA_BROKERS= test_spawn kconsume -b "$brokers" -G quiet -t "$topic" --every 200ms --into "kproduce -t $copy"
	echo one | kproduce -t "$topic"
	wait_until has_committed quiet "$topic" 1
	kconsume -t "$copy" -e -f "%s\n" | test_lines one
	kill $!
	wait $!
'

test_expect_success 'with -o end, a topic that appears later is read from its first message' '
	old=$(new_topic growing)
	echo before | kproduce -t "$old"
	test_spawn kconsume -G growing -t ^growing -o end -f "%s\n" --every 100ms --into "cat >>grown" \
		-X topic.metadata.refresh.interval.ms=200 -X session.timeout.ms=60000
	wait_until has_committed growing "$old" 1
	kill -STOP $!
	echo after | kproduce -t "$(new_topic growing-too)"
	kill -CONT $!
	wait_until has_lines 1 grown
	kill $!
	wait $!
	test_lines after <grown
'

test_expect_success 'a signal ends the batch, which is committed once the command is done' '
	for signal in TERM HUP; do
		test_spawn env --default-signal=HUP kconsume -G $signal -t "$ten" --every 1h --into "$held"
		wait_until has_lines 9 $signal.got
		kill -$signal $!
		wait_until has_lines 10 $signal.got
		has_committed $signal "$ten" null
		touch $signal.go
		wait $!
		has_committed $signal "$ten" 10
	done
'

test_expect_success 'a rebalance ends the batch and commits it, so that nothing is read twice' '
	topic=$(new_topic shared 2)
	for p in 0 1; do seq $((p * 10)) $((p * 10 + 9)) | kproduce -t "$topic" -p $p; done
	touch shared.go
	test_spawn kconsume -G shared -t "$topic" -f "%s\n" --every 1h --into "$held"
	first=$!
	wait_until has_lines 19 shared.got
	test_spawn kconsume -G shared -t "$topic" -f "%s\n" --every 100ms --into "cat >>second.got"
	wait_until has_committed shared "$topic" "10 10"
	for p in 0 1; do echo 2$p | kproduce -t "$topic" -p $p; done
	wait_until has_lines 1 second.got
	wait_until grep -q "^2[01]$" shared.got
	kill $first $!
	wait $first $!
	sort -n shared.got second.got | test_lines {0..21}
'

test_expect_success 'a member that the group has given up on loses nothing, and keeps what it stored' '
	test_spawn kconsume -G frozen -t "$ten" -f "%s\n" -e --max-records 4 --into "$held" 2>err \
		-X session.timeout.ms=1000
	wait_until has_lines 4 frozen.got
	kill -STOP $!
	# This one can join only when the first has been thrown out.
	test_expect_code 1 kconsume -G frozen -t "$ten" -e --into false
	touch frozen.go
	kill -CONT $!
	wait $!
	test_grep "refused the commit" err
	test_lines {0..9} <frozen.got
	has_committed frozen "$ten" 10
'

test_expect_success 'a broker that is killed in mid-batch costs no record' '
	topic=$(new_topic restart)
	seq 0 9 | kproduce -t "$topic"
	test_spawn kconsume -G restart -t "$topic" -f "%s\n" --every 200ms --into "$held"
	wait_until has_lines 10 restart.got
	private_service kill kafka
	touch restart.go
	private_service start kafka
	seq 10 19 | kproduce -t "$topic"
	wait_until has_committed restart "$topic" 20
	kill $!
	wait $!
	sort -nu restart.got | test_lines {0..19}
'

test_expect_success 'a message that is damaged on disk stops a group, until it is skipped' '
	topic=$(new_topic damaged)
	for value in before intact after; do echo $value | kproduce -t "$topic"; done
	segment=$(echo services/kafka/data/"$topic"-0/*.log)
	printf X | dd of="$segment" bs=1 seek="$(grep -abo intact "$segment" | cut -d : -f 1)" conv=notrunc
	test_expect_code 1 kconsume -G "$topic" -t "$topic" -e -f "%s\n" --max-records 1 --into cat >out 2>err
	test_lines before <out
	test_grep "@1: .*CRC" err
	kgroup reset -G "$topic" -t "$topic" --skip 1 --execute
	kconsume -G "$topic" -t "$topic" -e -f "%s\n" --into cat | test_lines after
'

test_done
