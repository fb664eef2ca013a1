#!/usr/bin/env bash
# kgroup on a real Kafka, and what its resets do to a ledger.
. "$(dirname "$0")/../lib/services.sh"
. "$ROOT/t/lib/kafka.sh"
use_service kafka
use_python

# Each test has a $topic, and a group and a destination of the same name.
reset() {
	kgroup reset -G "$topic" -t "$topic" "$@"
}

moves() {
	jq -r '"\(.committed)>\(.new) -\(.skipped) +\(.again)"'
}

# land [FILTER [OPTION...]]
land() {
	kconsume -G "$topic" -t "$topic" -e "${@:2}" --into "${1:+$1 |} gcs-put $topic" >/dev/null
}

stored() {
	gcs-cat "$topic" | jq .n | sort -n | paste -s -d ' '
}

test_expect_success 'a reset takes the starts of kconsume, and changes nothing without --execute' '
	topic=$(new_topic forms 2)
	for n in 1 2 3 4 5; do numbered $n $n "\"ts\":${n}000"; done | kproduce -t "$topic" -p 0
	numbered 6 7 "\"ts\":1000" | kproduce -t "$topic" -p 1
	peer commit "$topic" "$topic" 2
	reset -o beginning | moves | test_lines "2>0 -0 +2" "null>0 -0 +0"
	reset -o end | moves | test_lines "2>5 -3 +0" "null>2 -2 +0"
	reset -o -4 | moves | test_lines "2>1 -0 +1" "null>0 -0 +0"
	reset --since 1970-01-01T00:00:03.5Z 2>err | moves | test_lines "2>3 -1 +0" "null>2 -2 +0"
	test_grep "will never read: 3$" err
	test_grep "only the plan" err
	test_expect_code 1 reset -o 4 --execute 2>err
	test_grep "\[1\] ends at offset 2, before 4" err
	has_committed "$topic" "$topic" "2 null"
	reset -p 0 -o s@5000 --execute
	has_committed "$topic" "$topic" "4 null"
	kcat -F /dev/null -b "$KAFKA_BROKERS" -G "$topic" -c 1 -f "%o\n" "$topic" | test_lines 4
'

test_expect_success 'skipped offsets are a hole, and a reset back stores them and nothing twice' '
	topic=$(new_topic hole)
	numbered 0 2 | kproduce -t "$topic"
	land
	numbered 3 6 | kproduce -t "$topic"
	reset -o 5 --execute
	land 2>err
	test_grep "offsets 3 to 4 are a hole" err
	stored | test_lines "0 1 2 5 6"
	reset -o beginning --execute 2>err
	test_grep "will read again: 7;" err
	land
	stored | test_lines "0 1 2 3 4 5 6"

	gcs-ledger undo --since 2h --ledger "$topic" "$topic"
	reset -o beginning --execute 2>err
	test_no_grep "stored twice" err
	land "field-edit --drop type"
	gcs-cat "$topic" | jq -c . | sort | test_cmp <(seq 0 6 | jq -c "{n: .}") -
'

test_expect_success 'the end of a failed batch does not pass for dropped when it is skipped' '
	topic=$(new_topic tail)
	numbered 0 4 | kproduce -t "$topic"
	land "" -c 2
	test_expect_code 1 land "{ head -n 1; cat >/dev/null; false; }"
	stored | test_lines "0 1 2"
	reset -o end --execute
	numbered 5 5 | kproduce -t "$topic"
	land 2>err
	test_grep "offsets 3 to 4 are a hole" err
'

test_expect_success 'nor in an Iceberg table that has no rows in the batch after the skip' '
	topic=$(new_topic tables)
	send() { printf "{\"n\":%d,\"type\":\"%s\"}\n" "$@" | kproduce -t "$topic"; }
	into_tables() {
		kconsume -G "$topic" -t "$topic" -e --into "${1:-cat} | json-decode --typed | iceberg-put $topic/{type}"
	}
	send 0 A 1 A 2 B
	test_expect_code 1 into_tables "{ sed -n 1p; false; }"
	reset -o 2 --execute
	into_tables
	send 3 A
	into_tables
	reset -o beginning --execute
	into_tables
	iceberg-cat "$topic/A" | jq .n | sort | test_lines 0 1 3
	iceberg-cat "$topic/B" | jq .n | test_lines 2
'

test_expect_success '--skip passes one message, and only when the group has come to it' '
	topic=$(new_topic poison)
	numbered 0 3 | kproduce -t "$topic"
	filter="jq -cn \"inputs | if .n == 2 then halt_error else . end\""
	test_expect_code 1 land "$filter"
	test_expect_code 1 reset -p 0 --skip 2 --execute 2>err
	test_grep "yet to read offsets 0 to 1, .* --max-records 1 .* -o 3$" err
	test_expect_code 1 land "$filter" --max-records 1
	reset -p 0 --skip 2 --execute | moves | test_lines "2>3 -1 +0"
	reset -p 0 --skip 2 --execute | moves | test_lines "3>3 -0 +0"
	land "$filter"
	stored | test_lines "0 1 3"
	test_expect_code 1 reset --skip 4 --execute 2>err
	test_grep "no message to read at offset 4" err
'

test_expect_success '--skip looks past markers and aborted messages' '
	topic=$(new_topic markers)
	peer transactions "$topic"
	echo poison | kproduce -t "$topic"
	peer commit "$topic" "$topic" 1
	test_expect_code 1 reset --skip 2
	reset --skip 4 | moves | test_lines "1>5 -4 +0"
'

test_expect_success 'a reset keeps the note, and of the mark what is still true' '
	topic=$(new_topic mark)
	numbered 0 5 | kproduce -t "$topic"
	kconsume -G "$topic" -t "$topic" -c 4 --into "cat >/dev/null"
	read -r _ _ _ log last <<<"$(peer mark "$topic" "$topic")"
	peer commit "$topic" "$topic" 4 "millrace:1 from=1 next=4 $log $last note=kept"
	reset -o 2 --execute
	peer mark "$topic" "$topic" | test_lines "millrace:1 from=1 next=2 $log note=kept"
	reset -o 0 2>err
	test_grep "for 1 of those, .* stored twice" err
	peer commit "$topic" "$topic" 4 "millrace:1 from=1 next=4 $log $last note=kept"
	reset --skip 4 --execute
	peer mark "$topic" "$topic" | test_lines "millrace:1 from=5 next=5 $log $last note=kept"
'

test_expect_success 'a commit of another log is no place to skip from, and a reset says what follows' '
	topic=$(new_topic other)
	numbered 0 3 | kproduce -t "$topic"
	for sign in log=0badc0de last=1:5:77; do
		peer commit "$topic" "$topic" 2 "millrace:1 from=0 next=2 $sign"
		test_expect_code 1 reset --skip 2 --execute 2>err
		test_grep "of another log" err
	done
	reset -o 2 --execute 2>err | moves | test_lines "2>2 -2 +0"
	test_grep "another log .* new account" err
	land
	stored | test_lines "2 3"
'

test_expect_success 'a live group is listed with its members, and is not reset' '
	topic=$(new_topic live 2)
	echo one | kproduce -t "$topic" -p 0
	mkfifo hold
	peer member "$topic" "$topic" classic <hold >id &
	exec 5>hold
	wait_until test -s id
	kgroup list -t "$topic" | jq -c "[.group, .state, .members, .topics]" |
		test_lines "[\"$topic\",\"Stable\",1,[\"$topic\"]]"
	kgroup members -G "$topic" | jq -c "[.member, .instance, .client, .host, .partitions]" |
		test_lines "[\"$(<id)\",null,\"peer\",\"127.0.0.1\",{\"$topic\":[0,1]}]"
	kgroup members -G "$topic" --format table | tr -s " " |
		test_lines "GROUP MEMBER INSTANCE CLIENT HOST PARTITIONS" "$topic $(<id) - peer 127.0.0.1 ${topic}[0,1]"
	test_expect_code 1 reset -o end --execute 2>err
	test_grep "is live, so nothing is changed" err
	has_committed "$topic" "$topic" "null null"
	exec 5>&-
	wait $!
	reset -o end --execute
	kgroup list | jq -c "select(.group == \"$topic\") | [.state, .members]" | test_lines "[\"Empty\",0]"
	test_expect_code 1 kgroup members -G "no-$topic" 2>err
	test_grep "there is no group" err
'

test_expect_success 'so is a group of the protocol of Kafka 4' '
	topic=$(new_topic modern)
	peer member "$topic" "$topic" consumer <hold >modern &
	exec 5>hold
	wait_until test -s modern
	kgroup list | jq -c "select(.group == \"$topic\") | .members != 0" | test_lines true
	test_expect_code 1 reset -o end 2>err
	test_grep "is live" err
	exec 5>&-
	wait $!
	reset -o end --execute
	has_committed "$topic" "$topic" 0
'

test_expect_success 'a command line that says too little or too much is refused' '
	topic=$(new_topic usage 2)
	for wrong in "" "-o stored" "-o e@5" "-o end --skip 1" "--skip 1"; do
		test_expect_code 2 reset $wrong --execute
	done
	test_expect_code 2 kgroup reset -t "$topic" -o end
	test_expect_code 2 kgroup list --execute
	test_expect_code 2 kgroup members
'

test_done
