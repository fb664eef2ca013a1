#!/usr/bin/env bash
# iceberg-put makes and alters tables. Other engines read them in t/services/t8500.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=lib/iceberg.sh
. "$T/lib/iceberg.sh"

test_expect_success 'a table is made from the shapes, with types that every engine reads' '
	echo "{\"i\":1,\"d\":\"1.50\",\"at\":\"2027-01-01T09:00:00+09:00\",\"u\":\"0a0b0c0d-0000-4000-8000-000000000001\",\"j\":[1,\"a\"],\"l\":[1,null],\"e\":{},\"no\":null}" |
		json-decode --typed | field-edit --cast "d=decimal(5,2)" --cast at=timestamp --cast u=uuid | put --no-ledger types
	columns_of types | test_lines "i long" "d decimal(5, 2)" "at timestamptz" "u string" "j list" "l list" "e struct"
	show types | test_lines "{\"i\":1,\"d\":\"1.50\",\"at\":\"2027-01-01T00:00:00Z\",\"u\":\"0a0b0c0d-0000-4000-8000-000000000001\",\"j\":[\"1\",\"\\\"a\\\"\"],\"l\":[1,null],\"e\":{}}"
'

test_expect_success 'a batch of many shapes adds its columns in one schema, and writes one file' '
	put_lines grows "{\"a\":1,\"o\":{\"x\":null},\"l\":[]}" "{\"a\":1.5}"
	put_lines grows "{\"b\":true}" "{\"o\":{\"x\":\"y\"}}" "{\"l\":[2]}"
	columns_of grows | test_lines "a double" "o struct" "b boolean" "l list"
	show grows | test_lines "{\"a\":1,\"o\":{}}" "{\"a\":1.5}" "{\"b\":true}" "{\"o\":{\"x\":\"y\"}}" "{\"l\":[2]}"
	jq ".schemas | length" "$(show --describe grows | jq -r .metadata)" | test_lines 2
	show --files grows | jq .rows | test_lines 2 3
'

test_expect_success 'a conflict is a dead letter that names its mend, and its replay is stored once' '
	numbers 0 1 | put clash
	numbers 2 3 ".n |= if . == 2 then 2.5 else . end" >mixed
	test_expect_code 1 put clash <mixed 2>err
	test_grep "column n is int64 in the table and float64 in the record; put field-edit --rename n=n_float64 --cast n_float64=float64 before" err
	test_grep "use --dead DEST" err
	holds clash 0 1
	put --dead dead clash <mixed
	put --dead dead clash <mixed
	gcs-cat dead/_dead/ | wc -l | test_lines 1
	for _ in 1 2; do gcs-cat dead/_dead/ | dlq-retry | field-edit --rename n=n_float64 --cast n_float64=float64 | put clash; done
	show clash | test_lines "{\"n\":0}" "{\"n\":1}" "{\"n\":3}" "{\"n_float64\":2.5}"
'

test_expect_success 'a column that other engines would confuse is a dead letter, in a new table or an old one' '
	printf "%s\n" "{\"n\":1,\"a.b\":1,\"l\":[1],\"m\":{\"x\":1}}" >first
	printf "%s\n" "{\"a\":{\"b\":2}}" "{\"l.element\":2}" "{\"M.X\":2}" "{\"c\":2,\"C\":2}" "{\"n_bucket\":2}" "{\"n\":3}" >later
	json-decode --typed first later | put --no-ledger --partition-by "bucket(1,n)" --dead twins-dead twins 2>err
	grep -o "column [^ ]* from [a-z]*" err | cut -d" " -f2,4 |
		test_lines "a.b another" "l.element another" "M.X another" "C another" "n_bucket the"
	json-decode --typed later | put --no-ledger --dead twins-dead twins
	gcs-cat twins-dead/_dead/ | wc -l | test_lines 10
	columns_of twins | test_lines "n long" "a.b long" "l list" "m struct"
	json-decode --typed later | field-edit --rename a=a2 --rename "l\.element=l2" --rename "M\.X=m2" --rename C=c2 \
		--rename n_bucket=n2 | put --no-ledger twins
	show twins | wc -l | test_lines $((2 + 1 + 6))
'

test_expect_success 'a number that is cast from the start may get a fraction later' '
	for n in 1 1.5; do echo "{\"n\":$n}" | json-decode --typed | field-edit --cast n=float64 | put --no-ledger cast; done
	show cast | jq .n | test_lines 1 1.5
'

test_expect_success 'a list of nulls that has no column yet is not taken for null' '
	test_expect_code 1 put_lines nulls "{\"a\":1,\"l\":[null]}" 2>err
	test_grep "field l: .* null item" err
	test_expect_code 1 put_lines nulls "{\"a\":null}" 2>err
	test_grep "nulls alone" err
'

test_expect_success 'records without a shape go by the table, and cannot make one' '
	echo "{\"A\":\"2\"}" | put --no-ledger grows
	echo "{\"a\":3,\"z\":1}" | test_expect_code 1 put --no-ledger grows 2>err
	test_grep "field z is not in the schema.*--drop-unknown" err
	echo "{\"a\":3,\"z\":1}" | json-decode --typed | put --no-ledger --drop-unknown grows
	show grows | tail -n 2 | test_lines "{\"a\":2}" "{\"a\":3}"
	echo "{\"a\":1}" | test_expect_code 1 put --no-ledger absent 2>err
	test_grep "no such table.*json-decode --typed.*--schema" err
'

test_expect_success '--schema makes and widens a table, and what it requires stays required' '
	echo "[{\"name\":\"id\",\"type\":\"INT64\",\"mode\":\"REQUIRED\"},{\"name\":\"at\",\"type\":\"TIMESTAMP\"}]" >schema.json
	echo "{\"id\":1,\"at\":5}" | put --no-ledger --schema schema.json --time-unit ms declared
	jq ". + [{name: \"big\", type: \"BIGNUMERIC\"}]" schema.json >wider.json
	echo "{\"id\":2,\"big\":1e40}" | put --no-ledger --schema wider.json declared
	show declared | test_lines "{\"id\":1,\"at\":\"1970-01-01T00:00:00.005Z\"}" "{\"id\":2,\"big\":\"1e40\"}"
	test_expect_code 1 put_lines declared "{\"big\":\"1\"}" 2>err
	test_grep "requires the column id" err
'

# The hashes are those of the specification, and a bucket of 2^31-1 shows them without their sign.
test_expect_success 'each transform gives what the specification says' '
	while IFS="|" read -r term type value expected; do
		rm -rf placed
		echo "{\"c\":$value}" | json-decode --typed | field-edit --cast "c=$type" | put --no-ledger --partition-by "$term" placed
		show --files placed | jq -c ".partition[]" | test_lines "$expected"
	done <<-EOT
		bucket(2147483647,c)|int32|34|2017239379
		bucket(2147483647,c)|string|"iceberg"|1210000089
		bucket(2147483647,c)|decimal(4,2)|"14.20"|$((-500754589 & 0x7fffffff))
		bucket(2147483647,c)|date|"2017-11-16"|$((-653330422 & 0x7fffffff))
		bucket(2147483647, c)|timestamp|"2017-11-16T22:31:08Z"|$((-2047944441 & 0x7fffffff))
		truncate(10,c)|int64|-1|-10
		truncate(50,c)|decimal(4,2)|"10.65"|"10.50"
		truncate(2,c)|string|"소나타"|"소나"
		year(c)|date|"1969-12-31"|"1969"
		month(c)|timestamp|"1969-12-31T23:59:59.999999Z"|"1969-12"
		day(c)|datetime|"1969-12-31T23:59:59"|"1969-12-31"
		hour(c)|timestamp|"2027-01-01T09:59:59+09:00"|"2027-01-01-00"
		c|string|"../a b%2F"|"../a b%2F"
	EOT
	ls placed/data | test_lines "c=.._a_b_2F"
'

test_expect_success 'partitions are for new tables, and a wrong term is named' '
	printf "%s\n" "{\"o\":{\"k\":1}}" "{\"x\":1}" | json-decode --typed | put --no-ledger --partition-by o.k nested
	show --files nested | jq -c .partition | test_lines "{\"o.k\":1}" "{\"o.k\":null}"
	numbers 0 0 | put --partition-by n nested 2>err
	test_grep "stays partitioned by o.k" err
	for terms in "day(a" "bucket(a)" "bucket(0,a)" "week(a)" "a,,b" "day(a)b"; do
		test_expect_code 2 put --partition-by "$terms" bad </dev/null
	done
	numbers 0 0 ".at = \"2027-01-01\"" >dated
	test_expect_code 1 put --partition-by "day(at)" bad <dated 2>err
	test_grep "day cannot take the column at, which is string; put field-edit --cast at=timestamp" err
	field-edit --cast at=timestamp dated | put --partition-by "day(at)" mended
	holds mended 0 0
'

test_expect_success 'partition fields stay apart though Avro would spell them alike' '
	numbers 0 0 ".[\"a-b\"] = 1 | .a_x2Db = 2" | put --partition-by a-b,a_x2Db alike
	show --files alike | jq ".partition[]" | test_lines 1 2
'

test_expect_success 'a template makes a table of each value, and two values cannot share one' '
	numbers 0 5 ".k = [\"a.b\", \"c\", \"a b\"][.n % 3]" | put --dead strays "many/t_{k}" 2>err
	test_grep "many/t_a_b: the table is for the value .t_a.b., and .t_a b. would share its name" err
	show many/t_a_b | jq .n | test_lines 0 3
	numbers 6 7 ".k = [\"a b\", \"a.b\"][.n % 2]" | put --dead strays "many/t_{k}"
	show many/t_a_b | jq .n | test_lines 0 3 7
	gcs-cat strays/_dead/ | jq .n | test_lines 2 5 6
	numbers 0 2 | test_expect_code 1 put --max-tables 2 "few/{n}" 2>err
	test_grep "limit of 2.*--max-tables" err
	numbers 0 2 | put --max-tables 3 "few/{n}"
	test_expect_code 2 put "{k}/t" </dev/null
'

test_expect_success 'among many tables, the last keeps its history from batch to batch' '
	{ numbers 0 16 ".k = .n" && numbers 17 22 ".k = 16"; } >crowd.in
	put --max-records 2 "crowd/{k}" <crowd.in
	put "crowd/{k}" <crowd.in 2>err
	test_grep "skipped 23 records" err
	holds crowd/16 16 22
	show --snapshots crowd/16 | wc -l | test_lines 4
'

test_expect_success 'bounds are cut upwards, and follow the properties of the table' '
	jq -nc "{long: (\"a\" * 15 + \"\\udbff\\udfffz\"), secret: \"s\", f: 1.5}" | json-decode --typed |
		put --no-ledger --table-property write.metadata.metrics.column.secret=counts bounded
	"$PYTHON" - bounded/metadata/*-0.avro <<-EOT
		import struct, sys, avro.datafile, avro.io
		(entry,) = avro.datafile.DataFileReader(open(sys.argv[1], "rb"), avro.io.DatumReader())
		found = {k: {p["key"]: p["value"] for p in entry["data_file"][k]} for k in ("lower_bounds", "upper_bounds", "value_counts")}
		assert found["lower_bounds"] == {1: ("a" * 15 + chr(0x10FFFF)).encode(), 3: struct.pack("<d", 1.5)}, found
		assert found["upper_bounds"][1] == b"a" * 14 + b"b" and found["value_counts"] == {1: 1, 2: 1, 3: 1}, found
	EOT
'

test_expect_success 'what cannot be written rightly is refused by name' '
	while IFS="|" read -r edit message; do
		rm -rf odd
		numbers 0 0 | put --partition-by n odd
		edit_metadata odd "$edit"
		numbers 1 1 | test_expect_code 1 put odd 2>err
		test_grep "$message" err
		find odd* -name "*.parquet" | wc -l | test_lines 1
	done <<-EOT
		m["format-version"] = 3|format 3 is not supported
		m["format-version"] = 1|only tables of format 2
		m["partition-specs"][0]["fields"][0]["transform"] = "zorder"|unknown transform
		m["schemas"][0]["fields"][0]["type"] = "fixed[3]"|of a fixed type
		m["location"] += "2"|this is a copy
		m["properties"]["millrace.accounts"] = "{}"|a later release
	EOT
	mkdir -p theirs/metadata && touch theirs/metadata/00001-a.metadata.json
	numbers 0 0 | test_expect_code 1 put theirs 2>err
	test_grep "a catalog keeps it" err
'

test_done
