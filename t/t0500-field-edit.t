#!/usr/bin/env bash
# field-edit on plain records.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/shapes.sh"

printf 'Jefe' >jefe

# edit LINE EDIT...: what becomes of that record: its fields, or its error.
edit() {
	echo "$1" | field-edit --secret-file jefe "${@:2}" 2>stderr |
		sed -E 's/^\{"_pipe":\{"error":.*"message":"(([^"\\]|\\.)*)".*/dead: \1/'
}

# kept CONDITION VALUE...: those values of v for which the condition holds, and "dead".
kept() {
	local value
	for value in "${@:2}"; do echo "{\"v\":$value}"; done | field-edit --where "$1" 2>/dev/null |
		sed -E 's/^\{"_pipe".*/dead/; s/^\{"v":(.*)\}$/\1/'
}

# cast TYPE VALUE...
cast() {
	local value
	for value in "${@:2}"; do echo "{\"v\":$value}"; done | field-edit --cast "v=$1" 2>/dev/null |
		sed -E 's/^\{"_pipe".*/dead/; s/^\{"v":(.*)\}$/\1/'
}

# refused REGEX ARG...
refused() {
	test_expect_code 2 field-edit "${@:2}" </dev/null 2>stderr
	test_grep "$1" stderr
}

hmac() {
	printf %s "$1" | openssl dgst -sha256 -hmac Jefe -r | cut -d ' ' -f 1
}

test_expect_success 'random edits of random records give what a model in Python gives' '
	"$PYTHON" "$T/oracles/edits.py" python 0 "${EDIT_ROUNDS:-80}"
'

test_expect_success 'and what jq gives' '
	"$PYTHON" "$T/oracles/edits.py" jq 0 "${EDIT_ROUNDS:-25}"
'

test_expect_success 'what no edit touches keeps its spelling and its place' '
	edit "{\"a\":1.10,\"b\":\"\\u00e9\",\"c\":{\"x\":1e3, \"y\":9007199254740993},\"d\":0}" --rename b=B --drop d |
		test_lines "{\"a\":1.10,\"B\":\"\\u00e9\",\"c\":{\"x\":1e3, \"y\":9007199254740993}}"
'

test_expect_success 'a name is found however it is escaped, and each time that it is there' '
	edit "{\"e\\u006dail\":1,\"x\":[{\"email\":2,\"email\":3}],\"email\":4}" --drop "**.email" | test_lines "{\"x\":[{}]}"
	edit "{\"p\":\"abc\",\"p\":\"de\"}" --mask p | test_lines "{\"p\":\"**\"}"
'

test_expect_success 'a backslash makes a dot, a star, a comma or an equals sign part of a name' '
	edit "{\"a.b\":1,\"*\":2,\"c,d\":3,\"e=f\":4,\"g\":5}" --drop "a\\.b,\\*,c\\,d" --rename "e\\=f=h" |
		test_lines "{\"h\":4,\"g\":5}"
'

test_expect_success 'wildcards rename and copy within each match, and set only what is there' '
	edit "{\"m\":1,\"x\":[{\"m\":{\"m\":2}},3]}" --rename "**.m=**.n" | test_lines "{\"n\":1,\"x\":[{\"n\":{\"n\":2}},3]}"
	edit "{\"x\":[{\"a\":1},{}]}" --copy "x.*.a=x.*.b.c" | test_lines "{\"x\":[{\"a\":1,\"b\":{\"c\":1}},{}]}"
	edit "{\"x\":[{\"a\":1},{}]}" --set "**.a=null" | test_lines "{\"x\":[{\"a\":null},{}]}"
	refused "the same up to their last wildcard" --rename "**.a=b"
'

test_expect_success 'a rename overwrites no value, and the manual says how to' '
	edit "{\"a\":1,\"b\":2}" --rename a=b | test_lines "dead: --rename a=b: b has a value already; --drop it first"
	edit "{\"a\":1,\"b\":2}" --drop b --rename a=b | test_lines "{\"b\":1}"
'

test_expect_success 'a hash is that of RFC 4231, of the text alone, and made once' '
	edit "{\"a\":\"what do ya want for nothing\\u003f\",\"n\":null}" --hash "a,*" |
		test_lines "{\"a\":\"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843\",\"n\":null}"
	edit "{\"a\":5,\"b\":\"5\",\"c\":{\"y\": \"\\/\",\"x\":1}}" --hash a,b,c | jq -r ".[]" |
		test_lines "$(hmac 5)" "$(hmac 5)" "$(hmac "{\"x\":1,\"y\":\"/\"}")"
'

test_expect_success 'a secret and a text may be shorter or longer than a block of SHA-256' '
	for size in 1 55 56 64 65 200; do
		text=$(seq 100 | tr -d "\n" | head -c $size)
		printf %s "$text" >sized
		echo "{\"a\":\"$text\"}" | field-edit --hash a --secret-file sized | jq -r .a |
			test_lines "$(openssl dgst -sha256 -hmac "$text" -r sized | cut -d " " -f 1)"
	done
'

test_expect_success 'a hash needs a secret that is not empty' '
	refused "needs --secret-file" --hash a
	echo >empty
	test_expect_code 1 field-edit --hash a --secret-file empty 2>stderr
	test_grep "empty: the secret is empty" stderr
'

test_expect_success 'a mask counts characters, and never shows a whole value' '
	edit "{\"a\":\"김철수님\",\"b\":\"ab\",\"c\":12345}" --mask a,b,c=2 | test_lines "{\"a\":\"**수님\",\"b\":\"**\",\"c\":\"***45\"}"
'

test_expect_success 'numbers compare exactly, in quotes too' '
	kept "v = 9007199254740993" 9007199254740992 9007199254740993 "\"9007199254740993\"" 9.007199254740993e15 |
		test_lines 9007199254740993 "\"9007199254740993\"" 9.007199254740993e15
	kept "v<=0.1" 0.1 0.10000000000000000001 -1e400 null "\"-Infinity\"" "\"abc\"" "[0]" |
		test_lines 0.1 -1e400 "\"-Infinity\"" dead dead
	kept "v != 1" 1.0 2 null "\"abc\"" | test_lines 2 null "\"abc\""
	kept "v = \"1\"" "\"1\"" "\"1.0\"" | test_lines "\"1\""
'

test_expect_success 'times compare as times' '
	kept "v >= 2026-01-01T09:00:00+09:00" "\"2025-12-31T23:59:59.999999999Z\"" "\"2025-12-31T19:00:00-05:00\"" \
		1767225600000 1767225599 "\"soon\"" | test_lines "\"2025-12-31T19:00:00-05:00\"" 1767225600000 dead
	edit "{\"v\":\"2025-12-31T15:00:00Z\"}" --where "v = 2026-01-01" --tz Asia/Seoul | test_grep 2025 -
'

test_expect_success 'text compares by its bytes, or by a regular expression over its characters' '
	kept "v > b" "\"a\"" "\"\\u0063\"" 5 | test_lines "\"\\u0063\"" dead
	kept "v ~ ^.{2}$" "\"한글\"" "\"abc\"" 12 null | test_lines "\"한글\"" 12
	kept "v !~ (?i)^a" "\"Ab\"" "\"ba\"" null | test_lines "\"ba\"" null
	kept "v ~ ^(a|aa)+$" "\"$(printf "a%.0s" {1..60})b\"" | test_lines dead
	kept "v missing" null 0 false | test_lines null
'

test_expect_success 'a condition that might be misread is refused' '
	refused "further --where" --where "a = 1 and b = 2"
	refused "write = for ==" --where "a == 1"
	refused "one operator" --where "a <> 1"
	refused "double quotes" --where "a = '\''x'\''"
	refused "FIELD missing" --where "a = null"
	refused "no time" --where "a > 2026-13-01"
	refused "after the field comes" --where a
	refused "regular expression" --where "a ~ ("
'

test_expect_success 'a cast loses no digit' '
	cast int64 "\"12\"" 1e3 1.5 9007199254740993 9223372036854775808 "\"\"" null true |
		test_lines 12 1000 dead "\"9007199254740993\"" dead dead null dead
	cast int32 2147483647 2147483648 | test_lines 2147483647 dead
	cast "decimal(4,2)" 73.5 "\"-1\"" 0.125 100 | test_lines "\"73.50\"" "\"-1.00\"" dead dead
	cast float32 "\"0.5\"" 1e39 | test_lines 0.5 dead
	cast bool 1 "\"0\"" "\"TRUE\"" 2 | test_lines true false true dead
	cast string 1.10 true "{\"a\":[1]}" | test_lines "\"1.10\"" "\"true\"" "\"{\\\"a\\\":[1]}\""
	refused "the types are" --cast a=integer
'

test_expect_success 'a cast to a time guesses neither a zone nor a unit' '
	cast timestamp 1767225600123456789 "\"2026-01-01 09:00+09\"" "\"0001-01-01T00:00:00Z\"" 20260101 |
		test_lines "\"2026-01-01T00:00:00.123456789Z\"" "\"2026-01-01T00:00:00Z\"" "\"0001-01-01T00:00:00Z\"" dead
	edit "{\"v\":60}" --cast v=timestamp | test_grep "give --time-unit" -
	edit "{\"v\":60}" --cast v=timestamp --time-unit s | test_lines "{\"v\":\"1970-01-01T00:01:00Z\"}"
	cast datetime "\"2026-01-01 09:00\"" "\"2026-01-01T09:00Z\"" | test_lines "\"2026-01-01T09:00:00\"" dead
	cast date 31 "\"2026-02-30\"" | test_lines "\"1970-02-01\"" dead
	cast time "\"09:30\"" | test_lines "\"09:30:00\""
	cast uuid "\"x\"" | test_lines dead
'

test_expect_success 'an edit that is not what it seems is refused, with the way to write it' '
	refused "\* flattens at any depth" --flatten "**"
	refused "give the option again" --cast a=int64,b=string
	refused "give the option again" --mask a=4,b=2
	edit "{\"a\":{\"b\":{\"c\":\"1\"}},\"d\":\"2\",\"e\":3}" --flatten "*" --cast a_b_c,d=int64 --cast e=string |
		test_lines "{\"a_b_c\":1,\"d\":2,\"e\":\"3\"}"
'

test_expect_success 'every name becomes one that BigQuery takes, in external tables too' '
	edit "{\"a-b\":{\"1 x\":[{\"\":1}]},\"이름\":2,\"_PARTITIONx\":3,\"_ok\":4}" --fit-names |
		test_lines "{\"a_b\":{\"_1_x\":[{\"_\":1}]},\"uc774ub984\":2,\"f_PARTITIONx\":3,\"_ok\":4}"
	edit "{\"$(printf "x%.0s" {1..400})\":1}" --fit-names | jq "keys[0] | length" | test_lines 299
'

test_expect_success 'two fields never get one name, and none gets that of _pipe' '
	edit "{\"a-b\":1,\"A_b\":2}" --fit-names | test_grep "^dead: .*two fields would be named" -
	edit "{\"a-b\":1,\"A_b\":2}" --rename A_b=c --fit-names | test_lines "{\"a_b\":1,\"c\":2}"
	edit "{\"a\":{\"b\":1},\"a_b\":2}" --flatten a | test_grep "^dead: .*two fields would be named" -
	edit "{\".pipe\":{}}" --fit-names | test_grep "^dead: .*reserved name _pipe" -
	edit "{\"\":{\"pipe\":1}}" --flatten "*" | test_grep "^dead: .*reserved name _pipe" -
	refused "_pipe is reserved" --rename "**.a=**._pipe.error"
	edit "{}" --jq "{_pipe: 1}" | test_grep "^dead: .*can only read" -
'

test_expect_success 'all of _pipe can be read, but no position changed' '
	edit "{\"_pipe\":{\"offset\":7,\"email\":1},\"id\":2}" --copy _pipe.offset=o --copy id=_pipe.key --drop "**.email" |
		jq -cS . | test_lines "{\"_pipe\":{\"email\":1,\"key\":2,\"offset\":7},\"id\":2,\"o\":7}"
	refused "only key, headers, path and table" --set _pipe.offset=1
	refused "only key, headers, path and table" --drop "_pipe.*"
	refused "name a member" --drop _pipe
'

test_expect_success 'a binary key is hidden with _pipe.key' '
	edit "{\"_pipe\":{\"key_b64\":\"AAE=\"},\"a\":1}" --drop _pipe.key | test_lines "{\"a\":1}"
	edit "{\"_pipe\":{\"key_b64\":\"AAE=\"}}" --mask _pipe.key | test_lines "{\"_pipe\":{\"key\":\"****\"}}"
	edit "{\"_pipe\":{\"key_b64\":\"AAE=\"}}" --set _pipe.key=1 | test_lines "{\"_pipe\":{\"key\":1}}"
'

test_expect_success "so is a header's binary value with the others" '
	line="{\"_pipe\":{\"headers\":[{\"value\":\"a\"},{\"value_b64\":\"AAE=\"}]}}"
	headers() { edit "$line" "$@" | jq -c "._pipe.headers[]"; }
	headers --drop "_pipe.headers.*.value" | test_lines {} {}
	headers --set "_pipe.headers.**.value=null" | uniq | test_lines "{\"value\":null}"
	headers --mask _pipe.headers.0.value | test_lines "{\"value\":\"*\"}" "{\"value_b64\":\"AAE=\"}"
	headers --hash "_pipe.headers.*.value" | jq -r .value | test_lines "$(hmac a)" "$(hmac AAE=)"
'

test_expect_success 'a value that is not decoded cannot slip past, but a tombstone and a dead letter pass' '
	echo "{\"_pipe\":{\"topic\":\"t\",\"value_b64\":\"AA==\"}}" >raw
	field-edit --drop a raw | rows | test_grep "^--drop a: the value is not decoded" -
	field-edit --where "_pipe.topic = t" raw | test_cmp raw -
	printf "%s\n" "{\"_pipe\":{\"value\":null}}" "{\"_pipe\":{\"error\":{}},\"a\":1}" >others
	field-edit --where "a = 2" --jq empty others | test_cmp others -
'

test_expect_success 'a tombstone shows no key that the other records hide, and no fields' '
	tombstone="{\"_pipe\":{\"key\":\"kim\",\"value\":null}}"
	edit "$tombstone" --strict --hash email,_pipe.key | jq -c ._pipe | test_lines "{\"value\":null,\"key\":\"$(hmac kim)\"}"
	edit "$tombstone" --copy _pipe.key=k | test_lines "$tombstone"
	{
		echo "$tombstone" | field-edit --rename _pipe.key=k
		echo "$tombstone" | field-edit --copy email=_pipe.key
		echo "$tombstone" | jq -c ".email = ._pipe.key" | field-edit --drop email
	} | rows | grep -c "a tombstone has no fields" | test_lines 3
'

test_expect_success 'a dead letter holds the record as it came, and no part of it goes on' '
	echo "{\"a\":[1,\"secret\"],\"b\":1}" | field-edit --drop b --explode a --cast a=int64 2>stderr |
		jq -c "[._pipe.error.stage, del(._pipe)]" | test_lines "[\"field-edit\",{\"a\":[1,\"secret\"],\"b\":1}]"
	test_grep "^field-edit: stdin:1: --cast a=int64: a string that does not fit int64$" stderr
'

test_expect_success 'a path that never matched is named, by partition-path too' '
	printf "{\"%s\":1}\n" a b | field-edit --drop a,emial --where "c missing" 2>stderr >/dev/null
	cut -d " " -f 2-4 stderr | test_lines "--drop emial never" "--where c never"
	echo "{\"a\":1}" | partition-path --strict --drop a,emial "a={a}" 2>stderr >/dev/null
	cut -d " " -f 2-4 stderr | test_lines "--drop emial never"
	field-edit --strict --drop a </dev/null 2>&1 | test_lines
	seq 100001 | sed "s/.*/{}/; \$s/.*/{\"a\":1}/" | field-edit --drop a 2>&1 >/dev/null |
		test_lines "field-edit: --drop a has matched no field so far, in 100000 records"
'

test_expect_success 'under --strict nothing gets past a misspelt path, and all past a late one' '
	seq 50000 | sed "s/.*/{\"email\":&}/" >many
	test_expect_code 1 field-edit --strict --drop emial many >out 2>stderr
	test_lines <out
	test_grep "emial never matched a field, in 50000 records" stderr
	echo "{\"rare\":1,\"email\":0}" | field-edit --strict --drop rare many - many |
		test_cmp <(cat many <(echo "{\"email\":0}") many) -
'

test_expect_success 'edits come from a file as people save it, in their place among the others' '
	printf "\xef\xbb\xbf# comment\r\n\r\n  --where '\''b = x'\''\r\nset c = {\"d\": \"e f\"}\r\n--flatten=c\r\nwhere \"c_d exists\"\r\nfit-names" >edits
	edit "{\"a\":\"x\"}" --rename a=b -f edits --drop b | test_lines "{\"c_d\":\"e f\"}"
	printf "drop a\n\ndorp b\n" >edits
	refused "^field-edit: edits:3: there is no edit \"dorp\"" -f edits
	refused "cannot both come from stdin" -f -
	refused "an edit is needed"
'

test_expect_success 'jq keeps or moves a number that it would round, with every digit' '
	line="{\"a\":9007199254740993,\"b\":[0.1234567890123456789,1e999,1.10],\"c\":0.10000000000000001}"
	edit "$line" --jq . | test_lines "$line"
	edit "$line" --jq "select(.a > 0) | {x: [.a, .b[0], .c]}" |
		test_lines "{\"x\":[9007199254740993,0.1234567890123456789,0.10000000000000001]}"
'

test_expect_success 'any other use of it is a dead letter, and a cast mends that' '
	for program in ".a += 1" ".a %= 10" ".a |= tostring" ".a |= -." ".a |= floor" ".a |= tonumber" \
		"select(.a == 9007199254740992)" ".b = (.s | tonumber)" ".b = 9007199254740993" ".b = nan" ".b = infinite"; do
		edit "{\"a\":9007199254740993,\"s\":\"9007199254740993\"}" --jq "$program" | test_grep "^dead: --jq: " -
	done
	edit "{\"a\":9007199254740995}" --jq "select(.a < 9007199254740997)" | test_grep "^dead: --jq: " -
	edit "{\"a\":9007199254740993}" --cast a=string --jq ".a |= \"id-\" + ." | test_lines "{\"a\":\"id-9007199254740993\"}"
'

test_expect_success "jq's errors cost their own record only" '
	printf "{\"a\":%s}\n" "\"X\"" null "\"Y\"" | field-edit --jq ".a |= ascii_downcase" | rows |
		test_lines "{\"a\":\"x\"}" "--jq: explode input must be a string" "{\"a\":\"y\"}"
	for program in "., error(\"late\")" ".a" "halt" "halt_error" "input" "reduce range(200) as \$n (.; {a: .})"; do
		edit "{\"a\":1}" --jq "$program" | cut -c 1-11 | test_lines "dead: --jq:"
	done
	for program in debug "try input catch {}"; do
		MALLOC_PERTURB_=1 edit {} --jq "$program" | test_lines {}
	done
	refused "^field-edit: --jq: syntax error" --jq ".a |"
	refused "module not found" --jq "import \"x\" as x; ."
'

test_expect_success 'a number that is no time is such an error, though libjq would abort' '
	for format in todate todateiso8601 "strftime(\"%F\")" "strflocaltime(\"%F\")"; do
		printf "{\"t\":%s}\n" 1767225600000000000 43200 | field-edit --jq ".t |= $format" | rows | cut -c 1-16 |
			sed "s/^--jq.*/dead/" | test_lines dead "{\"t\":\"1970-01-01"
	done
'

test_expect_success 'a program that looks for _pipe among the fields is refused' '
	refused "as ._pipe" --jq "select(._pipe.topic == \"t\")"
	edit "{\"_pipe\":{\"topic\":\"t\"},\"a\":{\"_pipe\":1},\"_pipes\":2}" --jq "{n: [.a._pipe, ._pipes, \$_pipe.topic]}" |
		jq -c .n | test_lines "[1,2,\"t\"]"
'

test_expect_success 'a record that grows without end is refused' '
	edit "{}" --jq "{a: (\"x\" * 1000000)} | repeat(.)" | test_grep "^dead: .*limit of 256 MiB" -
'

test_expect_success 'a long input takes little memory' '
	cap_memory 40
	seq 300000 | sed "s/.*/{\"a\":[1,2],\"b\":{\"email\":\"&\"}}/" |
		field-edit --strict --explode a --hash "**.email" --secret-file jefe | wc -l | test_lines 600000
'

test_done
