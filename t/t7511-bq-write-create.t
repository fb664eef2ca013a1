#!/usr/bin/env bash
# bq-write --create: the tables that it makes, and how they follow change.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=t/lib/write_standin.sh
. "$T/lib/write_standin.sh"
# shellcheck source=t/lib/shapes.sh
. "$T/lib/shapes.sh"
# shellcheck source=t/lib/typed_changes.sh
. "$T/lib/typed_changes.sh"
use_write_standin

export OURS="_op:STRING _seq:STRING _unchanged:STRING[] _arrived_at:TIMESTAMP _source_ts:TIMESTAMP _snapshot:STRING"

# values DATASET.TABLE FILTER
values() {
	standin_rows "$1" | jq -cr "$2"
}

# advised DATASET: runs the command that the cause of the dataset's last dead letter advises.
advised() {
	local command
	command=$(values "$1._dead" .cause | sed -n '$s/.*put \(field-edit .*\) before the sink.*/\1/p')
	eval "${command:-false}"
}

# mend DATASET: that letter, after that command.
mend() {
	values "$1._dead" .letter | tail -n 1 | dlq-retry | advised "$1"
}

test_expect_success 'each source gets a staging table, which says what it is for' '
	{
		event public.orders r 1 "{\"id\":1,\"total:12.2\":\"BNI=\"}"
		event public.line-items c 2 "{\"b\":\"x\",\"a\":7}" a,b
		event public.orders d 3 "{\"id\":1,\"total:12.2\":null}"
	} | stage s 2>stderr
	test_grep "s.public_orders: made the table" stderr
	standin_columns s.public_orders | test_lines "id:INTEGER total:NUMERIC $OURS"
	standin_get s.public_orders ".description, .timePartitioning, .clustering.fields" | test_lines \
		"{\"millrace\":1,\"source\":\"public.orders\",\"key\":[\"id\"],\"required\":[\"id\"]}" \
		"{\"type\":\"DAY\",\"field\":\"_arrived_at\"}" "[\"_arrived_at\"]"
	values s.public_orders "\"\(._op) \(.id) \(.total) \(._source_ts) \(._snapshot) \(._arrived_at)\"" | test_lines \
		"upsert 1 12.340000000 1700000000001000 last CURRENT_TIMESTAMP()" \
		"delete 1 null 1700000000003000 null CURRENT_TIMESTAMP()"
	standin_get s.public_line-items ".description | fromjson.key" | test_lines "[\"b\",\"a\"]"
'

test_expect_success 'a truncate may come first; the key is noted when it is known, and so is a null in it' '
	event p.t t 1 "{\"id\":0}" "" | stage first
	standin_get first.p_t ".description | fromjson | has(\"key\")" | test_lines false
	{ event p.t c 2 "{\"id\":1}" && event p.t t 3 "{\"id\":0}" ""; } | stage first --strict
	standin_get first.p_t ".description | fromjson | .key, .required" | test_lines "[\"id\"]" "[\"id\"]"
	{ event p.t c 4 "{\"id\":2}" && event p.t c 5 "{\"id:int64\":null}"; } | stage first --strict
	standin_get first.p_t ".description | fromjson | .key, .required" | test_lines "[\"id\"]" "[]"
	values first.p_t "\"\(._op) \(.id)\"" | test_lines "truncate null" "upsert 1" "truncate null" "upsert 2" "upsert null"
'

test_expect_success 'a table of another make gets columns, but neither our own nor a truncate' '
	jq -n "[{name: \"id\", type: \"INTEGER\", policyTags: {names: [\"p\"]}}, {name: \"_unchanged\", type: \"STRING\", mode: \"REPEATED\"}] +
		[{name: (\"_op\", \"_seq\", \"old\"), type: \"STRING\", mode: \"REQUIRED\"}]" >old.json
	standin_table old.p_t old.json
	{ event p.t c 1 "{\"id\":1,\"a\":2}" && event p.t t 2 "{\"id\":0}" ""; } >events
	stage old <events
	standin_columns old.p_t | test_lines "id:INTEGER _unchanged:STRING[] _op:STRING! _seq:STRING! old:STRING a:INTEGER"
	standin_get old.p_t ".description, .schema.fields[0].policyTags.names[0]" | test_lines null p
	values old._dead .cause | test_grep "truncated.*_source_ts" -
	cdc-unwrap --typed events | test_expect_code 1 bq-write old.p_t 2>stderr
	test_grep "truncated.*_source_ts" stderr
	values old.p_t ._op | test_no_grep truncate -
'

test_expect_success 'a column that is added, dropped or renamed needs nobody, and gets a notice' '
	{ event p.t c 1 "{\"id\":1,\"a\":\"x\"}" && event p.t c 2 "{\"id\":2,\"a\":\"y\",\"b\":5}"; } | stage moves 2>stderr
	test_lines "bq-write: moves.p_t: made the table" <stderr
	event p.t c 3 "{\"id\":3,\"c\":\"z\",\"b\":6}" | stage moves 2>stderr
	test_lines "bq-write: moves.p_t: added the column c" \
		"bq-write: moves.p_t: changes now lack the column a, which stays, and is null in the rows that they write" <stderr
	values moves.p_t "[.id, .a, .b, .c]" | test_lines "[1,\"x\",null,null]" "[2,\"y\",5,null]" "[3,null,6,\"z\"]"
'

test_expect_success 'the shapes of a log make one change to its table, and a null waits for its type' '
	standin_post _faults []
	typed "{\"n\":1,\"late\":null,\"r\":{\"a\":null},\"l\":[]}" "{\"n\":1.5,\"s\":{\"a\":1},\"items\":[{\"a\":1}]}" |
		bq-write --create --strict logs.one
	standin_requests | test_lines "GET POST"
	standin_columns logs.one | test_lines "n:FLOAT s:<a:INTEGER> items:<a:INTEGER>[]"
	standin_post _faults []
	typed "{\"n\":2,\"late\":true,\"l\":[3]}" "{\"s\":{\"b\":\"x\"},\"items\":[{\"b\":true}]}" | bq-write --create --strict logs.one
	standin_requests | test_lines "GET PATCH"
	standin_columns logs.one | test_lines "n:FLOAT s:<a:INTEGER b:STRING> items:<a:INTEGER b:BOOLEAN>[] late:BOOLEAN l:INTEGER[]"
	standin_rows logs.one | row_set >actual
	row_set <<-END | test_cmp - actual
		{"n":1}
		{"n":1.5,"s":{"a":1},"items":[{"a":1}]}
		{"n":2,"late":true,"l":[3]}
		{"s":{"b":"x"},"items":[{"b":true}]}
	END
'

test_expect_success 'what BigQuery has no type for is JSON, and stays so' '
	jq -nc "{nulls: [1, null], lists: [[1]], empty: {}, odd: {\"a.b\": 1}, twins: {a: 1, A: 2},
		deep: (reduce range(16) as \$i (1; {d: .}))}, {nulls: [2], empty: {a: 1}}" >odd.ndjson
	json-decode --typed odd.ndjson | bq-write --create --strict logs.odd
	tail -n 1 odd.ndjson | json-decode --typed | bq-write --create --strict logs.odd
	standin_columns logs.odd | tr -d "<>" | test_lines "nulls:JSON lists:JSON empty:a:INTEGER odd:JSON twins:JSON deep:$(printf "d:%.0s" {1..15})JSON"
	values logs.odd .nulls | test_lines "[1,null]" "[2]" "[2]"
	typed "{\"e\":{}}" | bq-write --create --strict --keep-pipe logs.empty
	typed "{\"e\":{\"a\":1}}" | bq-write --create --strict logs.empty
	standin_columns logs.empty | test_lines "e:JSON _pipe:JSON"
	values logs.empty .e | test_lines "{}" "{\"a\":1}"
'

test_expect_success 'most wider numbers fit as they are, and an idle table is altered for the others' '
	event p.t c 1 "{\"id\":1,\"i:int32\":1,\"f:float\":0.5,\"d:5.2\":\"AQ==\"}" | stage wide
	standin_post _faults []
	event p.t c 2 "{\"id\":2,\"i\":4294967296,\"f:double\":0.1,\"d:20.9\":\"AQ==\"}" | stage wide --strict
	standin_requests | test_lines GET
	standin_post _idle
	event p.t c 3 "{\"id\":3,\"i:10.1\":\"Dw==\",\"f:double\":1,\"d:20.10\":\"AQ==\"}" | stage wide --strict
	standin_columns wide.p_t | test_lines "id:INTEGER i:NUMERIC f:FLOAT d:BIGNUMERIC $OURS"
	values wide.p_t "[.i, .f, .d] | map(tonumber)" | test_lines "[1,0.5,0.01]" "[4294967296,0.1,1e-09]" "[1.5,1,1e-10]"
'

test_expect_success 'a busy table keeps what fits, and both ways out store the rest' '
	event p.t c 1 "{\"id\":1,\"n\":1}" | stage busy
	{ event p.t c 2 "{\"id\":2,\"n:10.1\":\"FA==\"}" && event p.t c 3 "{\"id\":3,\"n:10.1\":\"Dw==\"}"; } | stage busy
	values busy._dead .cause | test_grep "n is INT64 in the table and decimal\(10,1\) in the record.*five hours" -
	mend busy | bq-write --create --strict "busy.{_pipe.table}"
	standin_post _idle
	values busy._dead .letter | dlq-retry | bq-write --create --strict "busy.{_pipe.table}"
	values busy.p_t "[.id, .n, .n_wide]" | test_lines "[1,1,null]" "[2,2,null]" "[3,null,\"1.500000000\"]" "[3,\"1.500000000\",null]"
'

test_expect_success 'a conflict costs its own records, and the advised edit mends it' '
	typed "{\"t\":\"a\",\"n\":1,\"s\":\"x\",\"l\":[1],\"r\":[{\"a b\":1}],\"j\":[[]]}" | bq-write --create "clash.{t}"
	while read -r field cause; do
		typed "{\"t\":\"a\",$field}" "{\"t\":\"b\"}" "{\"t\":\"a\"}" | bq-write --create "clash.{t}"
		values clash._dead .cause | tail -n 1 | test_grep "^clash.a: $cause" -
		mend clash | bq-write --create --strict "clash.{t}"
	done <<-\END
		"n":"five" column n is int64 in the table and string in the record
		"s":7 column s is string in the table and int53 in the record
		"l":["y"] column l is int64 in the table and string
		"j":8 column j is json in the table
		"r":[{"a\u0020b":true}] column r.a b is int64 in the table and bool
		"N":2 column N is spelt n in the table
		"x":3,"X":4 BigQuery takes x and X for one column
		"a$":5 column a\$: BigQuery allows no
	END
	values clash.a "del(.t) | select(length > 0)" | tail -n +2 | test_lines "{\"n_string\":\"five\"}" "{\"s\":\"7\"}" \
		"{\"l_string\":[\"y\"]}" "{\"j\":\"8\"}" "{\"r\":[{\"a b_bool\":true}]}" "{\"n\":2}" "{\"x\":3,\"X_2\":4}" "{\"a_\":5}"
	values clash.b .t | wc -l | test_lines 8
'

test_expect_success 'the advised edit may stay in the pipeline: it spares other tables, and takes an older record first' '
	while read -r dataset new stored; do
		event p.a c 1 "{\"id\":1,\"n\":1}" | stage $dataset
		event p.a c 3 "{\"id\":3,$new}" >new
		stage $dataset <new
		{ event p.a c 2 "{\"id\":2,\"n\":2}" && event p.b c 4 "{\"id\":4,\"n\":4}"; } >older
		for events in older new; do
			cdc-unwrap --typed $events | advised $dataset | bq-write --create --strict "$dataset.{_pipe.table}"
		done
		values $dataset.p_a "[.n, (.n_wide // .n_decimal // .n_string // .n_float64 | values |= tonumber)]" |
			test_lines "[1,null]" "[null,2]" "[null,$stored]"
		standin_columns $dataset.p_b | test_lines "id:INTEGER n:INTEGER $OURS"
	done <<-\END
		to_numeric "n:10.1":"Dw==" 1.5
		to_big "n:40.10":"ASoF8gA=" 0.5
		to_huge "n:50.1":"Dw==" 1.5
		to_string "n":"2.5" 2.5
		to_float "n:double":0.5 0.5
	END
'

test_expect_success 'so it does for a number within a list' '
	typed "{\"l\":[{\"n\":1}]}" >older
	typed "{\"l\":[{\"n\":1.5}]}" | field-edit --cast "l.*.n=decimal(10,1)" >new
	for rows in older new; do bq-write --create within.t $rows; done
	for rows in older new; do advised within <$rows | bq-write --create --strict within.t; done
	values within.t ".l_wide[]?.n | tonumber" | test_lines 1 1.5
'

test_expect_success 'jq confines such an edit to one table' '
	event p.a c 1 "{\"id\":1,\"n\":1}" | stage one
	{ event p.a c 2 "{\"id\":2,\"n\":\"x\"}" && event p.b c 3 "{\"id\":3,\"n\":\"y\"}"; } | cdc-unwrap --typed |
		field-edit --jq "if \$_pipe.table == \"p.a\" then .n_string = .n | del(.n) else . end" |
		bq-write --create --strict "one.{_pipe.table}"
	values one.p_a "[.n, .n_string]" | test_lines "[1,null]" "[null,\"x\"]"
	values one.p_b .n | test_lines y
'

test_expect_success 'another key is a conflict, and so is a field with the name of one of our columns' '
	event p.t c 1 "{\"id\":1}" | stage keys
	event p.t c 2 "{\"no\":2}" no | stage keys --dead letters 2>stderr
	test_grep "the key is id in the table and no in the record.*field-edit --table p.t --rename" stderr
	dlq-retry letters | field-edit --table p.t --rename no=id | bq-write --create --strict "keys.{_pipe.table}"
	event p.t c 3 "{\"id\":3}" "" | test_expect_code 1 stage keys --strict 2>stderr
	test_grep "the key is id in the table and none.*give cdc-unwrap --key" stderr
	event p.t c 4 "{\"id\":4,\"_snapshot\":\"mine\"}" | stage keys
	mend keys | bq-write --create --strict "keys.{_pipe.table}"
	values keys.p_t "[.id, .source_snapshot]" | test_lines "[1,null]" "[2,null]" "[4,\"mine\"]"
	curl -fsS -X DELETE "$WRITE_STANDIN/bigquery/v2/projects/test/datasets/keys/tables/p_t"
	event p.t r 6 "{\"no\":6}" no | stage keys --strict
	event p.bare c 1 "{\"id\":1}" "" | stage keys 2>stderr
	test_grep "no key, so it can only be a log of changes" stderr
'

test_expect_success 'two values do not share a table, in one run or in two' '
	typed "{\"t\":\"a.b\"}" "{\"t\":\"a/b\"}" "{\"t\":\"주문 €\"}" "{\"t\":\"_dead\"}" "{\"u\":1}" | bq-write --create "names.{t}"
	typed "{\"t\":\"a_b\"}" "{\"t\":\"a.b\"}" | bq-write --create "names.{t}"
	values names.a_b .t | test_lines a.b a.b
	values "names.$(jq -rn "\"주문__\" | @uri")" .t | test_lines "주문 €"
	values names._dead ".cause | sub(\";.*\"; \"\")" | sort | test_lines \
		"names.a_b: it is the table of a.b, and a/b would share it" \
		"names.a_b: it is the table of a.b, and a_b would share it" \
		"t is missing" "the name _dead is for dead letters"
	{ event p.a c 1 "{\"id\":1}" && event p.b c 2 "{\"id\":1}"; } | cdc-unwrap --typed |
		test_expect_code 1 bq-write --create --strict names.fixed 2>stderr
	test_grep "it is the table of p.a, and p.b would share it" stderr
	typed "{\"id\":1}" | test_expect_code 1 bq-write --create --strict names.fixed 2>stderr
	test_grep "this is a staging table" stderr
'

test_expect_success 'with --cdc the key is the primary key, and each table takes its own partition column' '
	{
		event p.a c 1 "{\"id\":1,\"made\":\"2024-01-02\"}" && event p.a u 2 "{\"id\":1,\"made\":\"2024-01-03\"}"
		event p.b c 3 "{\"id\":1}" && event p.b d 4 "{\"id\":1}"
		event p.c t 5 "{\"id\":0}" "" && event p.d c 6 "{\"id\":1}" "" && echo oops
	} | cdc-unwrap --typed | field-edit --cast made=date |
		bq-write --create --cdc -j 1 --partition-by id,made --granularity month --max-staleness 90m "native.{_pipe.table}" 2>stderr
	standin_columns native.p_a | test_lines "id:INTEGER made:DATE"
	standin_get native.p_a ".tableConstraints.primaryKey.columns, .clustering.fields, .maxStaleness, .timePartitioning[]" |
		test_lines "[\"id\"]" "[\"id\"]" "0-0 0 1:30:0" MONTH made
	values native.p_a .made | test_lines $((54 * 365 + 13 + 2))
	test_grep "native.p_b: made the table, without partitions" stderr
	standin_rows native.p_b | test_lines
	values native._dead "select(.source) | [.source, (.cause | test(\"native CDC\"))]" | test_lines "[\"p.c\",true]" "[\"p.d\",true]"
	event p.d c 6 "{\"id\":1}" "" | cdc-unwrap --typed --key id | bq-write --create --cdc --strict "native.{_pipe.table}"
	typed "{\"at\":1700000000}" | bq-write --create --partition-by _PARTITIONTIME "logs.y{at:%Y}"
	standin_get logs.y2023 .timePartitioning | test_lines "{\"type\":\"DAY\"}"
'

test_expect_success 'mistakes are named' '
	for arguments in "d.{t}" "--create {d}.t" "--create p.{d}.{t}" "--create d.{t" "--create --drop-unknown d.t" \
		"--partition-by a d.t" "--create --max-staleness 1m d.t" "--create --granularity hour d.t"; do
		test_expect_code 2 bq-write $arguments </dev/null
	done
	echo "{\"a\":1}" | test_expect_code 1 bq-write --create d.t 2>stderr
	test_grep "no shape; give its decoder --typed" stderr
	typed "{\"a\":1}" | test_expect_code 1 bq-write --create absent.t 2>stderr
	test_grep "Not found: Dataset absent" stderr
	typed "{\"a\":1}" | jq -c ".b = 2" | test_expect_code 1 bq-write --create --strict d.edited 2>stderr
	test_grep "field b is not in the record.s shape" stderr
	typed "{\"t\":\"$(printf %01025d 0)\"}" | test_expect_code 1 bq-write --create --strict "d.{t}" 2>stderr
	test_grep "at most 1024 bytes" stderr
	typed "{\"a\":null}" | test_expect_code 1 bq-write --create --strict d.void 2>stderr
	test_grep "no value whose type" stderr
'

test_done
