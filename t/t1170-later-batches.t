#!/usr/bin/env bash
# What a service asks of the cloud only once. Kafka is kmock, and every other server a stand-in.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/stores.sh"
. "$T/lib/tokens.sh"
. "$T/lib/kafka.sh"
. "$T/lib/codec.sh"
. "$T/lib/iceberg.sh"
. "$T/lib/write_standin.sh"

use_gcs_standin --token 'account-[0-9]+'
use_s3_standin --page 10
use_token_standins
service_account key.pem "$tokens" >account.json
export GOOGLE_APPLICATION_CREDENTIALS=$PWD/account.json
start_standin issuer issuer.py --key key.pem
start_standin registry registry.py --audience schemas
start_standin glue glue.py
SCHEMA_REGISTRY_URL=$(<registry.url) issuer=$(<issuer.url)
export SCHEMA_REGISTRY_URL AWS_CONFIG_FILE=$PWD/config
export SCHEMA_REGISTRY_BEARER_AUTH_{ISSUER_ENDPOINT_URL="$issuer/token",SCOPE=schemas,CLIENT_ID=lander,CLIENT_SECRET='s:cr=t&'}
printf '[default]\nregion = us-east-1\ncredential_process = ./helper\n' >config
make_helper "$(date -d +1hour +%FT%TZ)"

RECORD=N avro_record n '"int"' >n.avsc
avro_record inner '"N"' >outer.avsc
echo 'syntax = "proto3"; message N { int32 n = 1; }' >n.proto
echo 'syntax = "proto3"; import "n.proto"; message Outer { N inner = 1; }' >outer.proto
echo '{"type":"object","properties":{"n":{"type":"integer"}}}' >n.json
echo '{"type":"object","properties":{"inner":{"$ref":"n.json"}}}' >outer.json
mkdir spies
printf '#!/bin/sh\necho protoc >>%s/helper.runs\nexec %s "$@"\n' "$PWD" "$(command -v protoc)" >spies/protoc
chmod +x spies/protoc
PATH=$PWD/spies:$PATH

# later_batches COMMAND SERVER...: runs three batches, numbered in $batch. Prints what the last two
# have asked of those stand-ins, and a line for each run of protoc or the credential process.
later_batches() {
	local server batch
	new_run
	for batch in 1 2 3; do
		eval "$1" >"batch$batch"
		[ "$batch" = 1 ] || continue
		: >helper.runs
		for server in "${@:2}"; do set_faults "$server"; done
	done
	for server in "${@:2}"; do requests_to "$server"; done | jq -r '"\(.method) \(.url)"'
	cat helper.runs
}

# framed HEX...: a record of a topic whose value is those bytes.
framed() {
	message "$@" | jq -c '._pipe.topic = "logs"'
}

test_expect_success 'no batch of a service asks for a token, a schema or a probe but the first' '
	start_kmock -t logs
	schema-registry register logs-value outer.avsc --import n.avsc
	seq 30 | jq -c "{inner: {n: .}}" | avro-encode --subject logs-value | kproduce -t logs
	for server in tokens issuer registry; do set_faults $server; done
	kconsume -G g -t logs -e --max-records 10 --into "avro-decode --typed --strict |
		dlq-put s3://b/dead | gcs-put --format parquet gs://b/kept &&
		gcs-cat --allow-empty s3://b/dead/ && echo >>batches"
	wc -l <batches | test_lines 3
	calls tokens | test_lines /token
	calls issuer | test_lines /token
	calls registry | cut -d "?" -f 1 | test_lines /schemas/ids/2 /subjects/N/versions/1
	wc -l <helper.runs | test_lines 1
	gcs-ledger log gs://b/kept | wc -l | test_lines 3
	requests_to gcs | grep -c "DELETE.*probe" | test_lines 1
'

test_expect_success 'nor for Protobuf, JSON Schema or a key, with what they refer to' '
	schema-registry register n n.json
	json=$(schema-registry register json outer.json --reference n.json=n | jq .id)
	proto=$(schema-registry register proto outer.proto | jq .id)
	framed 00 "$(printf %08x "$proto")" 00 0a 02 08 07 >records
	framed 00 "$(printf %08x "$json")" "$(printf "{\"inner\":{\"n\":8}}" | basenc --base16)" |
		jq -c "._pipe.key_b64 = \"$(b64 00 00 00 00 01 12)\"" >>records
	later_batches "pb-decode --typed --pass-others records | json-decode --typed --pass-others |
		avro-decode --key --pass-others" registry issuer | test_lines
	jq -c "[.inner.n, ._pipe.key.n]" batch3 | test_lines "[7,null]" "[8,9]"
'

test_expect_success "nor of Glue's registry" '
	export SCHEMA_REGISTRY_URL=glue:// AWS_REGION=eu-west-1 AWS_ENDPOINT_URL_GLUE=$(<glue.url)
	guid() { schema-registry register "$1" "$1" | jq -r .guid | tr -d -; }
	{ framed 03 00 "$(guid n.avsc)" 02 && framed 03 00 "$(guid n.proto)" 00 08 02; } >records
	later_batches "avro-decode --typed --pass-others records | pb-decode --typed" glue | test_lines
	jq .n batch3 | test_lines 1 2
'

test_expect_success 'a reader schema is asked for again only if it is the latest' '
	framed 00 00 00 00 01 02 >records
	later_batches "avro-decode --reader-schema N:1 records" registry issuer | test_lines
	later_batches "avro-decode --reader-schema N records" registry issuer | test_lines "GET /subjects/N/versions/latest"{,}
'

test_expect_success 'protoc reads your own files again only after a change, or a new file that hides one' '
	mkdir first
	framed 0a 02 08 07 >records
	later_batches "pb-decode --proto n.proto <(framed 08 07)" | test_lines
	decodes="pb-decode --proto outer.proto -I first records"
	later_batches "$decodes" | test_lines protoc
	fields_or_error <batch3 | test_lines "{\"inner\":{\"n\":7}}"
	for change in changed=n.proto hidden=first/n.proto; do
		echo "syntax = \"proto3\"; message N { int32 ${change%=*} = 1; }" >"${change#*=}"
		for _ in 1 2 3; do $decodes | jq ".inner.${change%=*}" | test_lines 7; done
	done
	rm n.proto first/n.proto
	test_expect_code 1 $decodes
'

test_expect_success 'S3 is probed once, and a catalog gives its configuration and its token once' '
	later_batches "numbers \$batch \$batch | gcs-put s3://b/kept" s3 >asked
	test_grep "PUT.*_ledger/state" asked
	test_no_grep probe asked
	use_catalog_standin --login token --warehouse w
	export MILLRACE_CATALOG_CLIENT="id:s&cret"
	catalog+=(--warehouse w)
	later_batches "numbers \$batch \$batch | put --location gs://b a.t" catalog tokens gcs >asked
	grep -v storage/v1 asked | sort -u | test_lines {GET,POST}" /v1/w/namespaces/a/tables/t"
	test_no_grep probe asked
	holds a.t 1 3
'

test_expect_success 'a configuration serves one login, and is asked for again if the table is not found by it' '
	use_catalog_standin --login token
	export MILLRACE_CATALOG_CLIENT="id:s&cret"
	new_run
	numbers 1 1 | put a.moved
	set_faults catalog
	MILLRACE_CATALOG_CLIENT="" MILLRACE_CATALOG_TOKEN=static.token holds a.moved 1 1
	calls catalog | test_lines /v1/config /v1/namespaces/a/tables/moved
	set_faults catalog "{\"do\":404,\"nth\":1}"
	numbers 2 2 | put a.moved
	calls catalog | head -n 3 | test_lines /v1/namespaces/a/tables/moved /v1/config /v1/namespaces/a/tables/moved
	holds a.moved 1 2
'

test_expect_success 'bq-write only appends, to tables that it has made and to one that it is given' '
	use_write_standin
	later_batches "numbers 1 2 | bq-write --create \"d.t{n}\"" bigquery tokens | test_lines
	later_batches "numbers 1 1 | bq-write d.t1" bigquery tokens | test_lines
	standin_rows d.t1 | wc -l | test_lines 6
'

test_done
