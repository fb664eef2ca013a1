#!/usr/bin/env bash
# What kconsume --into and the stages of its command tell each other, on kmock.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/kafka.sh"
. "$T/lib/sink.sh"

export TMPDIR=$TRASH/tmp
mkdir tmp
start_kmock -t clean,spoilt,long,copy,files
numbered 0 99 | kproduce -t clean
numbered 0 99 | sed 's/"n":41,"type":"B"/"n":41/' | kproduce -t spoilt
numbered 0 29999 | kproduce -t long

# run GROUP TOPIC COMMAND [OPTION...]: in the background, since each waits three seconds to join.
run() {
	(
		kconsume -G "$1" -t "$2" -e --into "$3" "${@:4}" >>"$1.out" 2>>"$1.err"
		echo $? >>"$1.status"
	) &
	runs+=($!)
}

ended() {
	test_lines "${@:2}" <"$1.status"
}

# tallies DEST: read, added, stored, already stored, dead, dropped and unaccounted, for each commit.
tallies() {
	gcs-ledger log "$1" | jq -r '[.tally[]] | join(" ")'
}

export route='type={type}'
run ours spoilt 'partition-path "$route" | log-classify --keep A | gcs-put ours'
run diverted spoilt 'partition-path "$route" | dlq-put letters | jq -c . | gcs-put --strict diverted'
run null spoilt 'jq -c ".type |= ascii_downcase" | gcs-put null'
run strict spoilt 'jq -c ".type |= ascii_downcase" | gcs-put --strict --max-records 30 strict'
run swallowed spoilt 'partition-path "$route" | jq -c "select(.type == \"A\")" | gcs-put swallowed'
run early spoilt 'partition-path "$route" | jq -c "select(.type == \"A\")" | gcs-put --max-records 10 early'
run produced spoilt 'partition-path "$route" | jq -c "select(.type == \"A\")" | kproduce -t copy'
run aside spoilt 'partition-path "$route" | tee >(sleep 0.1; dlq-put aside-letters >/dev/null) |
	jq -c "select(.type == \"A\")" | gcs-put aside'
run debugged spoilt 'tee >(partition-path "$route" | jq .n >debug) | gcs-put --strict debugged'
run rare clean 'jq -c "select(.n % 37 == 5)" | gcs-put rare' --max-records 10
run dies clean '{ head -n 50; cat >/dev/null; exit 9; } | gcs-put dies'
run branch clean 'tee >(log-classify --keep A | gzip >/dev/null) | { head -n 50; cat >/dev/null; exit 9; } | gcs-put branch'
export thrice='range(3) as $part | ._pipe.part = $part'
run parts clean '{ head -n 50; cat >/dev/null; } | jq -c "$thrice" | gcs-put --strict parts'
run stripped spoilt 'partition-path "$route" | jq -c "{n}" | gcs-put stripped'
run by-file spoilt 'partition-path "$route" | jq -c "select(.type)" >by-file.in; gcs-put by-file by-file.in'
run nested spoilt 'jq -c . | (partition-path "$route" | jq -c "select(.type)") | gcs-put nested'
run spooled spoilt 'cat >spooled.in; partition-path "$route" spooled.in | jq -c "select(.type)" | gcs-put spooled'
run limited clean 'jq -c . | timeout 60 log-classify --keep A | jq -c . | timeout 60 gcs-put --strict limited'
run last clean 'gcs-put last >last.reports; gcs-put --strict last-reports last.reports'
run middle clean 'tee >(gcs-put middle-raw) | log-classify --keep A | tee >(wc -l >/dev/null) | gcs-put --strict middle'
run replays spoilt 'partition-path "$route" | gcs-put replays && dlq-retry replays | gcs-put --strict replays'
run daemon clean 'setsid -f sh -c "until [ -e daemon.go ] || [ ! -e daemon.out ]; do sleep 0.2; done | log-classify" >/dev/null 2>&1 </dev/null; gcs-put daemon'
run leftover clean 'if mkdir leftover.once; then for n in 1 2; do timeout 60 sh -c "echo \$\$ >>leftover.pids; exec sleep 60" & done
	until [ "$(wc -l <leftover.pids)" = 2 ]; do sleep 0.1; done; exit 75; fi 2>/dev/null; cat >/dev/null'
kconsume -t clean -c 50 | gcs-put --ledger undone undone >/dev/null
run undone clean 'cat >undone.in; { head -n 70 undone.in; until [ -e undone.done ]; do sleep 0.1; done; tail -n 30 undone.in; } |
	gcs-put --max-records 10 undone'
run tee long 'tee >(gcs-put --max-records 1000 tee-a) | gcs-put --strict tee-b'
run reshaped clean 'tee >(sleep 0.3; gcs-put reshaped-raw) | jq -c "{n}" | gcs-put reshaped'
run gathered clean 'tee >(sleep 0.3; gcs-put gathered-raw) >/dev/null | jq .rows'
run timeout clean 'tee >(timeout 60 gcs-put --max-bytes 0 bad) 2>/dev/null --output-error=warn-nopipe | gcs-put timeout'
run foreign clean 'tee >(timeout 60 sh -c "cat >/dev/null; sleep 0.3; exit 9") | gcs-put foreign'
run background clean 'gcs-put gs:/bad & wait; gcs-put background'
# tail ends with its reader. After a `kill %1`, bash 5.2 can spin for ever.
run killed clean 'tail -f /dev/null | log-classify &
	until compgen -G "$MILLRACE_RUN/$MILLRACE_BATCH/stage-*"; do sleep 0.05; done >/dev/null
	kill -KILL $!; wait; gcs-put killed'
run looks clean 'gcs-put --status nowhere || gcs-put --help >/dev/null; gcs-put looks | kproduce -t files'
run twice clean 'tee >(log-classify --keep A | gcs-put twice) | log-classify --keep B | { sleep 0.1; gcs-put twice; }'
run cleaned clean 'stat -c %a "$MILLRACE_RUN"; gcs-put cleaned >/dev/null; ! mkdir once 2>/dev/null || rm -r "$MILLRACE_RUN"'
wait_until holds_once undone 0 69 >/dev/null
gcs-ledger undo undone "$(gcs-ledger log undone | jq -sr ".[0].id")" >/dev/null 2>&1
sleep 1.1 # for the sink to read the ledger anew
touch undone.done
wait "${runs[@]}"
touch daemon.go

test_expect_success 'the receipt shows what became of each record' '
	ended ours 0
	tallies ours | test_lines "100 0 50 0 1 49 0"
	stored_ranges ours ours kafka:spoilt:0 | test_lines "[[0,99]]"
	ended diverted 0
	tallies diverted | test_lines "100 0 99 0 1 0 0"
'

test_expect_success 'a record on which jq fails is counted and named as unaccounted' '
	ended null 0
	tallies null | test_lines "100 0 99 0 0 0 1"
	test_grep "1 of the batch.s 100 records is unaccounted for \(spoilt\[0\]@41\)" null.err
'

test_expect_success '--strict refuses it, and leaves it open even after commits in mid-batch' '
	ended strict 1
	has_committed strict spoilt null
	stored_ranges strict strict kafka:spoilt:0 | test_lines "[[0,40],[42,90]]"
'

test_expect_success 'a dead letter that reaches no sink fails the batch before the sink commits' '
	ended swallowed 1
	test_grep "1 dead letter reached no sink" swallowed.err
	test ! -e swallowed
	has_committed swallowed spoilt null
	ended early 1
	ended produced 1
	for group in stripped by-file nested spooled; do
		ended $group 1
		test ! -e $group
	done
'

test_expect_success 'dead letters that a branch takes, or that are only in a branch, fail nothing' '
	ended aside 0
	wc -l <aside-letters/_dead/* | test_lines 1
	ended debugged 0
	tallies debugged | test_lines "100 0 100 0 0 0 0"
'

test_expect_success 'parts do not make up for lost records, and our own drops between two tees are ours' '
	ended parts 1
	test_grep "50 of the batch.s 100 records are unaccounted" parts.err
	ended middle 0
	tallies middle | test_lines "100 0 50 0 0 50 0"
'

test_expect_success 'a stage keeps its place under timeout, and as the last command of a list' '
	ended limited 0
	tallies limited | test_lines "100 0 50 0 0 50 0"
	ended last 0
	tallies last-reports | test_lines "1 0 1 0 0 0 0"
'

test_expect_success 'a report stays out of a pipe that tee has left already, and only of that' '
	ended reshaped 0
	rows reshaped | jq .n | test_lines {0..99}
	test_lines 100 <gathered.out
'

test_expect_success 'replays may follow the batch into the same account' '
	ended replays 0
	holds_once replays 0 99
'

test_expect_success 'a daemon is not waited for, and all else that a failed batch leaves is ended' '
	ended daemon 0
	ended leftover 0
	for pid in $(<leftover.pids); do test_expect_code 1 kill -0 $pid; done
'

test_expect_success 'what is undone in mid-batch stays open' '
	ended undone 0
	stored_ranges undone undone kafka:clean:0 | test_lines "[[50,99]]"
'

test_expect_success 'the ledger stays small under a foreign filter that drops most records' '
	ended rare 0
	rows rare | jq .n | sort -n | test_lines 5 42 79
	gcs-put --status rare | jq -c ".accounts.rare[] | [.stored, .tail]" | test_lines "[[[0,89]],[[90,99]]]"
	gcs-ledger verify rare 2>sum | test_lines
	test_grep "100 read .* 3 stored .* 97 unaccounted" sum
'

test_expect_success 'tee into two sinks gives each the input' '
	ended tee 0
	holds_once tee-a 0 29999
	holds_once tee-b 0 29999
	test ! -e tee-b/_dead
'

test_expect_success 'a stage that fails fails the batch, wherever the shell has put it' '
	for group in timeout foreign background killed; do has_committed $group clean null; done
	cat {timeout,foreign,background,killed}.status | test_lines 2 1 1 1
	test_grep "uses gcs-put wrongly" timeout.err
	test_grep "failed with status 9" foreign.err
	test_grep "gcs-put ended with status 1, which the shell passed over" background.err
	test_grep "log-classify was killed" killed.err
'

test_expect_success 'a look at the ledger is no stage, and reports may still go to a topic' '
	ended looks 0
	kconsume -t files -e | jq .rows | test_lines 100
	test_no_grep unaccounted looks.err
'

test_expect_success 'two sinks on one account and destination are refused, and neither commits' '
	ended twice 1
	test_grep "two sinks of this batch .* --ledger" twice.err
	objects twice | test_lines
'

test_expect_success 'the run directory is private, may be lost, and goes with the service' '
	ended cleaned 0
	test_lines 700 700 <cleaned.out
	holds_once cleaned 0 99
	ls tmp | test_lines
'

runs=()
numbered 100 109 | kproduce -t clean
keep_a='jq -c "select(._pipe.error or .type == \"A\")"'
run strict spoilt 'gcs-put --strict strict'
run swallowed spoilt "partition-path \"\$route\" | $keep_a | gcs-put swallowed"
run early spoilt "partition-path \"\$route\" | $keep_a | gcs-put early"
run twice clean 'tee >(log-classify --keep A | gcs-put --ledger a twice) | log-classify --keep B | gcs-put --ledger b twice'
run dies clean 'gcs-put dies'
run branch clean 'gcs-put branch'
gcs-ledger undo rare "$(gcs-ledger log rare | jq -r .id | tail -n 1)" >/dev/null 2>&1
run rare clean 'gcs-put rare'
wait "${runs[@]}"

test_expect_success 'what the refusals advise leaves each record once' '
	for group in strict swallowed early twice; do ended $group 1 0; done
	holds_once strict 0 99
	holds_once twice 0 109
	for dest in swallowed early; do
		rows $dest | jq .n | sort -n | test_cmp <(seq 0 2 98) -
		jq .n $dest/_dead/* | test_lines 41
	done
'

test_expect_success 'a foreign filter that dies is not taken to have dropped the rest' '
	ended dies 1 0
	holds_once dies 0 109
	ended branch 1 0
	holds_once branch 0 109
'

test_expect_success 'a service that goes on does not claim again what was undone' '
	stored_ranges rare rare kafka:clean:0 | test_lines "[[0,89],[100,109]]"
'

test_done
