#!/usr/bin/env bash
# kconsume, kproduce and kmock, without groups.
. "$(dirname "$0")/lib/test.sh"
. "$ROOT/t/lib/kafka.sh"

start_kmock -t nulls,bytes,copy,json,ten,log-a,log-b,quiet,busy,keys:1000,spread:3,spread2:3,bad,many:8,habits
seq 0 9 | kproduce -t ten

values() {
	kconsume -e -f '%s\n' "$@" | paste -s -d ' '
}

without_position() {
	sed -E 's/"topic":"[^"]*","partition":[0-9]+,"offset":[0-9]+,"ts":[0-9]+,"log":"[^"]*",?//'
}

cat >nulls <<'END'
{"_pipe":{"key":"k","value":null}}
{"_pipe":{"key":"j","value":""}}
{"_pipe":{"value":"a"}}
{"_pipe":{"key":"","value":"b"}}
END
test_expect_success 'null and empty differ, in keys and in values' '
	kproduce -t nulls nulls
	kconsume -t nulls -e -f "%K %S\n" | test_lines "1 -1" "1 0" "-1 1" "0 1"
	kconsume -t nulls -e | without_position | test_cmp nulls -
'

cat >bytes <<'END'
{"_pipe":{"topic":"bytes","partition":0,"offset":0,"ts":1234,"key_b64":"AA==","headers":[{"name":"h","value_b64":"wyg="},{"name":"h","value":null},{"name":"e","value":""}],"value_b64":"/wAK"}}
END
test_expect_success 'binary values and repeated headers survive a copy' '
	kproduce -t bytes bytes
	kconsume -t bytes -e | sed -E "s/\"log\":\"[0-9a-f.]+\",//" | test_cmp bytes -
	kconsume -t bytes -e --raw | kproduce -t copy
	printf "copy 0 0 1234 \0 h=\xc3\x28,h=NULL,e= \0\0\0\3\xff\0\n\t%%A" >expect
	kconsume -t copy -e -f "%t %p %o %T %k %h %R%s\t%%\x41" | cmp expect -
'

cat >json <<'END'
{"_pipe":{"value":"{\"n\": 9007199254740993, \"x\":1.10}"}}
{"_pipe":{"value":" {\r\n \"a\" : [1, \"b c\"]\n}\n"}}
{"_pipe":{"value":"{ }"}}
{"_pipe":{"value":"{\"a\":{\"_pipe\":1}}"}}
END
cat >json.inlined <<'END'
{"_pipe":{},"n": 9007199254740993, "x":1.10}
{"_pipe":{},"a":[1,"b c"]}
{"_pipe":{}}
{"_pipe":{},"a":{"_pipe":1}}
END
cat >not-fields <<'END'
{"_pipe":{"value":"{\"_pipe\":{\"path\":\"x\"}}"}}
{"_pipe":{"value":"{\"a\":1,\"\\u005fpip\\u0065\":{\"offset\":9}}"}}
{"_pipe":{"value":"{\"a\":1}{\"a\":2}"}}
{"_pipe":{"value":"{\"a\":01}"}}
{"_pipe":{"value":"[1]"}}
{"_pipe":{"value_b64":"eyJhIjoi/yJ9"}}
END
test_expect_success 'a JSON object becomes fields on one line, unless it is invalid or has a _pipe' '
	kproduce -t json json not-fields
	kconsume -t json -e | without_position | test_cmp <(cat json.inlined not-fields) -
	kconsume -t json -e --raw | without_position | test_cmp <(cat json not-fields) -
'

test_expect_success 'each form of -o starts where it says, and from tells where that was' '
	kconsume -t ten -o beginning -c 2 | positions | test_lines "0:null 1:null"
	kconsume -t ten -o 8 -e | positions | test_lines "8:8 9:8"
	kconsume -t ten -o -1 -e | positions | test_lines "9:9"
	kconsume -t ten -o -100 -c 1 | positions | test_lines "0:null"
	kconsume -t ten -o end -e | test_lines
	test_expect_code 1 kconsume -t ten -o 11 -e 2>err
	test_grep "ten\[0\] ends at offset 10, before 11" err
'

test_expect_success 'topics are named, given as operands or matched' '
	echo a | kproduce -t log-a
	echo b | kproduce -t log-b
	kconsume -e -f "%t %s\n" -t "^log-" | sort | test_lines "log-a a" "log-b b"
	kconsume -e -f "%s\n" -t log-a log-b log-a | sort | test_lines a b
	kconsume -L -t "^log-" | grep -o "topic \".*" | sort |
		test_lines "topic \"log-a\" with 1 partitions:" "topic \"log-b\" with 1 partitions:"
'

test_expect_success 'a key goes to the partition that Java gives it' '
	# The hashes that Apache Kafka tests murmur2 with, made positive, modulo 1,000.
	printf "{\"k\":%s}\n" 21 "\"foobar\"" "\"abc\"" | kproduce -t keys --key k
	kconsume -t keys -e -f "%k %p\n" | sort | test_lines "21 $(((-973932308 & 0x7fffffff) % 1000))" \
		"abc $((479470107 % 1000))" "foobar $(((-790332482 & 0x7fffffff) % 1000))"
'

test_expect_success '-p picks partitions, and --keep-partition copies them' '
	for p in 0 1 2; do echo "in $p" | kproduce -t spread -p $p -H from=test -H none -z zstd; done
	kconsume -t spread -e -p 1,2 --raw | kproduce -t spread2 --keep-partition
	kconsume -t spread2 -e -f "%p %s %h\n" | sort |
		test_lines "1 in 1 from=test,none=NULL" "2 in 2 from=test,none=NULL"
	echo x | test_expect_code 1 kproduce -t spread -p 3 2>err
	test_grep "spread has no partition 3" err
'

test_expect_success 'kproduce stops at a record that it cannot send, and says how far it got' '
	printf "%s\n" "{\"id\":1}" "{\"v\":2}" "{\"id\":3}" | test_expect_code 1 kproduce -t bad --key id 2>err
	test_grep ":2: the key id is missing" err
	test_grep "stopped with 1 messages acknowledged" err
	echo "{\"_pipe\":{\"error\":{\"stage\":\"x\",\"message\":\"y\"}}}" | test_expect_code 1 kproduce -t bad
	echo "{\"_pipe\":{\"value_b64\":\"?\"}}" | test_expect_code 1 kproduce -t bad
	values -t bad | test_lines "{\"id\":1}"
'

test_expect_success 'more messages than the queue holds all arrive, each partition in order' '
	seq 100000 | kproduce -t many
	kconsume -t many -e -f "%p %o %s\n" -X queued.min.messages=100 -X fetch.max.bytes=1000000 >out
	awk "\$2 != next_of[\$1]++ { exit 1 }" out
	cut -d " " -f 3 out | sort -n | cmp - <(seq 100000)
'

test_expect_success 'a message.max.bytes that is meant for producing does not stop the reading' '
	for bytes in 1000 2000000 50000000; do
		kconsume -t many -c 3 -X message.max.bytes=$bytes | wc -l | test_lines 3
	done
'

test_expect_success '-e stops at the end it saw at the start, while a producer writes on' '
	seq 30000 | kproduce -t busy
	kconsume -t busy -e | { read -r && seq 5 | kproduce -t busy && wc -l; } | test_lines 29999
'

test_expect_success 'one message on a quiet topic passes three filters at once' '
	mkfifo stage
	test_spawn sh -c "exec <stage; log-classify --keep A | partition-path {type} | log-classify >arrived"
	test_spawn kconsume -t quiet >stage
	echo "{\"type\":\"A\"}" | kproduce -t quiet
	wait_until has_lines 1 arrived
	kill $!
	wait $!
'

test_expect_success 'kconsume leaves quietly with its reader, even when there is nothing to write' '
	{ timeout 60 kconsume -t ten 2>err || echo $? >status; } | head -n 1 >/dev/null
	test_lines 141 <status
	test_lines <err
'

test_expect_success 'a file of properties is read as people save it, and -b outranks it' '
	printf "\xef\xbb\xbf# note\r\n\r\n bootstrap.servers = %s" "$KAFKA_BROKERS" >saved.conf
	KAFKA_BROKERS= values -F saved.conf -t ten -c 1 | test_lines 0
	KAFKA_BROKERS= KCAT_CONFIG=saved.conf values -t ten -c 1 | test_lines 0
	echo bootstrap.servers= >other.conf
	values -F other.conf -b "$KAFKA_BROKERS" -t ten -c 1 | test_lines 0
	printf "client.id=x\nhunter2\n" >bad.conf
	test_expect_code 2 kconsume -F bad.conf -t ten 2>err
	test_grep "bad.conf:2: expected NAME=VALUE" err
	test_no_grep hunter2 err
'

test_expect_success 'a dead broker, a missing topic or partition and a look-up by time get a message' '
	gone=$(kmock -- printenv KAFKA_BROKERS)
	test_expect_code 1 kconsume -b "$gone" -t ten --connect-timeout 300ms 2>err
	test_grep "no answer from $gone" err
	test_expect_code 1 kconsume -t nope 2>err
	test_grep "there is no topic nope" err
	test_expect_code 1 kconsume -t "^nope" 2>err
	test_grep "no topic matches" err
	test_expect_code 1 kconsume -t ten -p 1 2>err
	test_grep "ten has no partition 1" err
	test_expect_code 1 kconsume -t ten --since 1h 2>err
	test_grep "kmock cannot look messages up by time" err
'

test_expect_success 'brokers that go away for good end a reader and a writer with a failure' '
	start_kmock -t t
	mock=$!
	echo one | kproduce -t t
	mkfifo input
	test_spawn sh -c "exec kproduce -t t --max-outage 1s <input 2>writer.err"
	writer=$!
	exec 3>input
	echo two >&3
	test_spawn kconsume -t t --max-outage 500ms >seen 2>err 3>&-
	wait_until has_lines 2 seen
	kill $mock
	wait $mock
	echo three >&3
	test_expect_code 1 wait $!
	test_grep "down for longer than --max-outage" err
	test_expect_code 1 wait $writer
	test_grep "did not take a message" writer.err
'

test_expect_success 'the habits of kcat work, or say what to use instead' '
	kconsume -C -u -t ten -o -2 -e -f -Cu%s | test_grep "^-Cu8-Cu9$" -
	kconsume -Ceqo -1 --format -J%s -- ten | test_grep "^-J9$" -
	for habit in -J -Z -K: -P -Cs; do
		test_expect_code 2 kconsume -t ten -e $habit 2>err
		test_grep "^kconsume: there is no -[JZKPs]; ." err
	done
	test_expect_code 2 kproduce -P -t habits -K: 2>err
	advice=$(grep -o "jq -Rc .*}." err)
	echo k:v:w | bash -c "$advice" | kproduce -Plt habits
	kconsume -t habits -e -f "%k %s\n" | test_lines "k v:w"
'

test_expect_success 'wrong usage is refused' '
	for options in "" "-t ten -o sideways" "-t ten --since soon" "-t ten -f %z" "-t ten -X nope=1" \
		"-t ten --into cat" "-t ten --every 1s" "-t ten -G g --into cat -p 0" "-t ten -o stored"; do
		test_expect_code 2 kconsume $options
	done
	KAFKA_BROKERS= test_expect_code 2 kconsume -t ten
	test_expect_code 2 kmock -t logs:0 -- true
'

test_expect_success 'kmock ends with its command, passes its status on and signals down' '
	test_expect_code 7 kmock -- sh -c "exit 7"
	test_expect_code 127 kmock -- ./absent
	test_spawn kmock -- sh -c "echo >started; exec sleep 60"
	wait_until test -e started
	kill $!
	test_expect_code 143 wait $!
'

test_done
