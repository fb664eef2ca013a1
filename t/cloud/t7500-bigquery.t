#!/usr/bin/env bash
# bq-run and bq-write against Google's service.
if [ -n "${BIGQUERY_EMULATOR_HOST:-}" ]; then
	echo "1..0 # SKIP t/services/t7500 has what an emulator can answer"
	exit
fi
. "$(dirname "$0")/bigquery.sh"

# shellcheck source=t/lib/bigquery_checks.sh
. "$T/lib/bigquery_checks.sh"

test_expect_success 'nested and repeated structs are written, which the emulator cannot do' '
	sql "CREATE TABLE $DATASET.nested (lines ARRAY<STRUCT<n INT64, place STRUCT<x FLOAT64>>>)"
	echo "{\"lines\":[{\"n\":1,\"place\":{\"x\":0.5}},{\"n\":2,\"place\":null}]}" >nested.ndjson
	bq-write "$DATASET.nested" nested.ndjson
	sql "SELECT * FROM $DATASET.nested" | test_cmp nested.ndjson -
'

test_expect_success 'native CDC applies changes in the order of _seq' '
	sql "CREATE TABLE $DATASET.native (id INT64, state STRING, PRIMARY KEY (id) NOT ENFORCED) CLUSTER BY id"
	bq-write --cdc "$DATASET.native" changes.ndjson
	sql "SELECT id, state FROM $DATASET.native" | test_lines "{\"id\":1,\"state\":\"new\"}"
'

test_expect_success 'a row that the service refuses is a dead letter, and the rest are stored' '
	sql "CREATE TABLE $DATASET.places (place GEOGRAPHY)"
	printf "{\"place\":\"%s\"}\n" "POINT(1 2)" nowhere | bq-write --dead letters "$DATASET.places"
	gcs-cat letters/_dead | jq -r .place | test_lines nowhere
	sql "SELECT COUNT(*) AS n FROM $DATASET.places" | test_lines "{\"n\":1}"
'

test_expect_success 'an absent field takes the default, and a null does not' '
	sql "CREATE TABLE $DATASET.filled (id INT64, n INT64 DEFAULT 7)"
	printf "{\"id\":%s}\n" 1 "2,\"n\":null" | bq-write "$DATASET.filled"
	sql "SELECT n FROM $DATASET.filled ORDER BY id" | jq .n | test_lines 7 null
'

test_expect_success '--max-bytes-billed stops a query' '
	test_expect_code 1 sql "SELECT name, RAND() FROM $DATASET.orders, \`bigquery-public-data.samples.shakespeare\`
		WHERE word = name" --max-bytes-billed 1 2>stderr
	test_grep "bytes billed" stderr
'

test_done
