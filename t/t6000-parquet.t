#!/usr/bin/env bash
# Records into Parquet and back. t/services/t6000 compares the files with other implementations.
. "$(dirname "$0")/lib/test.sh"

# put SCHEMA [OPTION]...: stores standard input in a fresh directory, out.
put() {
	echo "$1" >schema.json
	shift
	rm -rf out
	gcs-put --format parquet --schema schema.json "$@" out >stored 2>stderr
}

# converts COLUMN VALUE EXPECTED [OPTION]...: COLUMN is the members of a column named f.
converts() {
	echo "{\"f\":$2}" | put "[{\"name\":\"f\",$1}]" --strict "${@:4}"
	gcs-cat out | test_lines "{\"f\":$3}"
}

# refuses COLUMN VALUE...
refuses() {
	local value
	for value in "${@:2}"; do
		echo "{\"f\":$value}" | test_expect_code 1 put "[{\"name\":\"f\",$1}]" --strict
		test_grep "field f" stderr
	done
}

of() {
	echo "\"type\":\"$1\"${2:+,$2}"
}

export PAIR='"mode":"REPEATED","fields":[{"name":"key","type":"INT64"},{"name":"value","type":"STRING"}]'
export ORDERS='[{"name":"id","type":"INT64","mode":"REQUIRED"},{"name":"lines","type":"RECORD","mode":"REPEATED",
	"fields":[{"name":"sku","type":"STRING"},{"name":"count","type":"INT64"}]}]'

test_expect_success 'integers are exact, and anything else is refused' '
	converts "$(of INT64)" 9007199254740993 \"9007199254740993\"
	converts "$(of INT64)" \"-9223372036854775808\" \"-9223372036854775808\"
	converts "$(of INT64)" 1.2e3 1200
	refuses "$(of INT64)" 1.5 9223372036854775808 \"\" true [1]
'

test_expect_success 'floats and booleans may be quoted' '
	converts "$(of FLOAT64)" \"-Infinity\" \"-Infinity\"
	converts "$(of FLOAT64)" \"0.1\" 0.1
	converts "$(of BOOL)" \"FALSE\" false
	refuses "$(of FLOAT64)" 1e999 \"one\"
	refuses "$(of BOOL)" 1 \"truly\"
'

test_expect_success 'a decimal is never rounded' '
	money=$(of NUMERIC "\"precision\":5,\"scale\":2")
	converts "$money" -1.5 \"-1.50\"
	converts "$money" \"999.990\" \"999.99\"
	refuses "$money" 1000 0.001 \"NaN\"
'

test_expect_success 'a timestamp is text in any zone, or an epoch number in any unit' '
	for value in 1700000000 1700000000000 1700000000000000 \"1700000000000\" \"2023-11-15T07:13:20+09:00\"; do
		converts "$(of TIMESTAMP)" "$value" \"2023-11-14T22:13:20Z\"
	done
	converts "$(of TIMESTAMP)" -1 \"1969-12-31T23:59:59.999Z\" --time-unit ms
	converts "$(of TIMESTAMP)" \"1969-12-31T23:59:59.999999999Z\" \"1969-12-31T23:59:59.999999Z\"
	refuses "$(of TIMESTAMP)" \"2023-02-29T00:00:00Z\" \"now\" 1e30 true
'

test_expect_success 'dates and local times take nothing that would need a guess' '
	converts "$(of DATE)" 19782 \"2024-02-29\"
	converts "$(of DATETIME)" "\"2024-02-29 01:02:03\"" \"2024-02-29T01:02:03\"
	refuses "$(of DATE)" \"2024-02-29T23:00:00-05:00\" 20240229
	refuses "$(of DATETIME)" \"2024-02-29T01:02:03+09:00\"
	refuses "$(of TIME)" 3600 \"25:00:00\"
'

test_expect_success 'a string takes an unknown enum, and counts its length in characters' '
	converts "$(of STRING)" 7 \"7\"
	converts "$(of STRING "\"maxLength\":3")" \"소나타\" \"소나타\"
	refuses "$(of STRING "\"maxLength\":3")" \"four\" {}
	refuses "$(of BYTES)" \"*\" 1234
'

test_expect_success 'a JSON column gives back the value, not its text' '
	converts "$(of JSON)" "{\"a\": [1.10, null]}" "{\"a\":[1.10,null]}"
	gcs-cat --schema out | jq -r ".[0].type" | test_lines JSON
	converts "$(of JSON)" \"7\" \"7\"
'

test_expect_success 'an object fits a repeated record of key and value' '
	converts "$(of RECORD "$PAIR")" "{\"1\":\"a\",\"2\":null}" "[{\"key\":1,\"value\":\"a\"},{\"key\":2}]"
	converts "$(of RECORD "$PAIR")" {} []
	refuses "$(of RECORD "$PAIR")" "{\"x\":\"a\"}" [null] [1] 1
'

cat >orders.ndjson <<'END'
{"id":1,"lines":[{"sku":"a","count":1}]}
{"id":2,"lines":[{"sku":"b","count":2},{"sku":"c","count":"many"}]}
{"lines":[]}
{"id":4,"lines":[{"sku":"d","colour":"red"}]}
{"id":5,"ID":5}
{"LINES":[{"count":6,"Sku":"e"},{}],"i\u0064":6}
END

test_expect_success 'a record that does not fit names its field and leaves no trace' '
	put "$ORDERS" <orders.ndjson
	gcs-cat out | test_lines "$(head -n 1 orders.ndjson)" "{\"id\":6,\"lines\":[{\"sku\":\"e\",\"count\":6},{}]}"
	test_grep "field lines.count: \"many\" does not fit INT64" stderr
	test_grep "field id is missing, but its column is REQUIRED" stderr
	test_grep "field lines.colour is not in the schema.*--drop-unknown" stderr
	test_grep "4 dead letters" stderr
'

test_expect_success '--drop-unknown drops extra fields, and nothing else' '
	put "$ORDERS" --drop-unknown <orders.ndjson
	gcs-cat out | jq -c "[.id, .lines[0].sku]" | test_lines "[1,\"a\"]" "[4,\"d\"]" "[6,\"e\"]"
	test_grep "field id occurs twice" stderr
	test_grep "left out 1 field that the schema lacks: lines.colour \(1\)$" stderr
'

test_expect_success 'a column that Parquet cannot hold is refused before any record' '
	test_expect_code 1 put "[{\"name\":\"f\",\"type\":\"RANGE\",\"rangeElementType\":{\"type\":\"DATE\"}}]"
	test_grep "column f: Parquet has no RANGE" stderr
'

# states TYPE JQ EXPECTED: the footer's minimum, maximum and nulls, for a column of the values of JQ.
states() {
	jq -nc "{f: ($2)}" | put "[{\"name\":\"f\",\"type\":\"$1\"}]" --strict
	"$PYTHON" "$T/oracles/parquet_statistics.py" out/*.parquet | test_lines "$3"
}

test_expect_success 'the statistics, by which readers skip rows, follow the order of each type' '
	states INT64 "5, -7, null, 256, 0" "-7 256 1"
	states DATE "\"1970-01-03\", \"1969-12-31\", \"1970-01-01\"" "-1 2 0"
	states BOOL "true, false" "False True 0"
	states STRING "\"z\", \"é\", \"ab\", \"a\"" "a é 0"
	states STRING "\"baaaaaaa\", \"éaaaaaa\", \"azzzzzzz2\", \"azzzzzzz1\"" "azzzzzzz1 éaaaaaa 0"
	states NUMERIC "0.5, -1, -2, 3, 1" "-2000000000 3000000000 0"
	states FLOAT64 "-1, -2.5, 0.5" "-2.5 0.5 0"
'

test_expect_success 'they include both zeros, and have no bounds beside a NaN or without a value' '
	states FLOAT64 0 "-0.0 0.0 0"
	states FLOAT64 "1, \"NaN\", 2" "none none 0"
	states INT64 "null, null" "none none 2"
'

test_expect_success 'they cover every page of a column' '
	states INT64 "null, -1, range(70000), null, 0" "-1 69999 2"
'

put_texts() {
	put '[{"name":"a","type":"STRING"},{"name":"b","type":"STRING"}]' "$@"
}

test_expect_success 'a row group ends at 32 MiB, and a large file comes back whole' '
	printf "{\"a\":\"%050000d\",\"b\":\"%050000d\"}\n" $(seq 800) >large
	put_texts --compress none <large
	"$PYTHON" "$T/oracles/parquet_statistics.py" out/*.parquet | wc -l | test_lines 4
	gcs-cat out | cmp - large
'

test_expect_success 'no file is stored if its first columns found no room in TMPDIR' '
	jq -nc "{a: (\"a\" * 3000000), b: \"b\"}" | put_texts
	mv out/*.parquet 0.parquet
	cp 0.parquet out
	mv 0.parquet out/1.parquet
	(trap "" XFSZ && ulimit -f 5000 && test_expect_code 1 gcs-compact --older-than 0s --compress none out 2>stderr)
	test_grep "temporary file.*TMPDIR" stderr
	ls out/*.parquet | test_lines out/0.parquet out/1.parquet
'

test_expect_success 'a changed value is an error, and so is a changed footer' '
	echo "{\"colour\":\"green\"}" | put "[{\"name\":\"colour\",\"type\":\"STRING\"}]" --compress none
	LC_ALL=C sed "0,/green/s//brown/" out/*.parquet >value.parquet
	LC_ALL=C sed s/colour/flavor/g out/*.parquet >footer.parquet
	test_expect_code 1 gcs-cat value.parquet >rows 2>stderr
	test_grep "value.parquet: .*column colour: damaged: a page.s checksum" stderr
	test_expect_code 1 gcs-cat footer.parquet >>rows 2>stderr
	test_grep "footer.parquet: .*damaged: the footer.s checksum" stderr
	test_lines <rows
'

test_done
