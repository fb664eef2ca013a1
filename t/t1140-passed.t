#!/usr/bin/env bash
# klag --passed. Transactions, retention and Airflow are in services/t1140-passed.t.
. "$(dirname "$0")/lib/test.sh"
. "$ROOT/t/lib/kafka.sh"
start_kmock -t logs:3 -t logs-new -t __consumer_offsets

# send PARTITION SECOND...
send() {
	printf '{"_pipe":{"ts":%s000},"n":1}\n' "${@:2}" | kproduce -t logs -p "$1"
}

move() {
	kgroup reset -G landing -t logs -p "$1" -o "$2" --execute >/dev/null 2>&1
}

passed() {
	klag -G landing --passed "1970-01-01T00:00:$1Z" "${@:2}"
}

test_expect_success 'a group has passed the time of its oldest unread message, with partitions idle or empty' '
	send 0 10 20 30
	send 1 10
	move 0 2
	test_expect_code 75 passed 11 2>err
	test_grep "not yet: group landing has not committed logs\[1\]@0, of 1970-01-01T00:00:10Z" err
	move 1 end
	passed 30 | test_lines
	test_expect_code 75 passed 30.001
'

test_expect_success 'an old message behind newer ones counts, and --wait ends when it is committed' '
	send 0 40 25 50
	test_expect_code 75 passed 30 --wait 200ms 2>err
	test_grep "logs\[0\]@4," err
	test_spawn passed 30 --wait 10m
	move 0 5
	wait $!
'

test_expect_success 'a topic without commits counts if it is named' '
	echo "{\"_pipe\":{\"ts\":1000},\"n\":1}" | kproduce -t logs-new
	passed 30
	test_expect_code 75 passed 30 -t "^logs"
	test_expect_code 1 passed 30 -t "^typo"
	test_expect_code 1 klag -G typo --passed 1h
'

test_expect_success 'a pattern leaves out the topics of the brokers, as the service does' '
	echo "{\"_pipe\":{\"ts\":1000},\"n\":1}" | kproduce -t __consumer_offsets
	kgroup reset -G all -t "^.*" -o end --execute
	klag -G all -t "^.*" --passed 1h
	klag -G all -t "^.*" | jq -r .topic | sort -u | test_lines logs logs-new
	test_expect_code 75 klag -G all -t "^_" --passed 1h
'

test_expect_success 'a time has not passed while messages from before it may still come' '
	move 0 end
	klag -G landing --passed 1h --late 59m
	test_expect_code 75 klag -G landing --passed 1h --late 2h 2>err
	test_grep "older messages may arrive until" err
	test_expect_code 75 klag -G landing --passed 2999-01-01
'

test_expect_success 'it needs a group and a time, and goes with no other output' '
	for wrong in "--passed 1h" "g --passed noon" "g --wait 1h" "g --passed 1h --watch 1s"; do
		test_expect_code 2 klag $wrong
	done
'

test_done
