#!/usr/bin/env bash
# Logging in to catalogs, and the credentials that they lend. All servers here are stand-ins.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=lib/iceberg.sh
. "$T/lib/iceberg.sh"

# works [OPTION...]: a table in nested namespaces is made, altered and read.
works() {
	catalog+=("$@")
	numbers 1 2 '.["c\(.n)"] = 1' | put --max-records 1 "a b.c.t?"
	holds "a b.c.t?" 1 2
}

test_expect_success 'a bearer token comes from the environment, and stays out of messages' '
	use_catalog_standin --login token --warehouse "gs://a b"
	test_expect_code 1 show a.t 2>err
	test_grep "HTTP 401.*set MILLRACE_CATALOG_TOKEN" err
	MILLRACE_CATALOG_TOKEN=wrong.token test_expect_code 1 show a.t 2>err
	test_no_grep wrong.token err
	MILLRACE_CATALOG_TOKEN=static.token works --warehouse "gs://a b"
'

test_expect_success 'an OAuth2 client gets one token, and another when that is refused' '
	use_catalog_standin --login token --scope PRINCIPAL_ROLE:ALL
	export MILLRACE_CATALOG_CLIENT="id:s&cret"
	test_expect_code 1 show a.t 2>err
	test_grep "no OAuth2 token: HTTP 401" err
	test_no_grep cret err
	catalog+=(--scope PRINCIPAL_ROLE:ALL --token-url "$(<catalog.url)/v1/oauth/tokens")
	set_faults catalog
	{
		numbers 1 2
		wait_until eval "requests_to catalog | grep -c POST.*tables/t | grep -qx 2"
		curl -fsS -d "" "$(<catalog.url)/_revoke"
		numbers 3 4
	} | put --max-records 1 a.t
	requests_to catalog | grep -c oauth | test_lines 2
	holds a.t 1 4
	set_faults catalog
	mkdir run
	for _ in 1 2; do MILLRACE_RUN=run holds a.t 1 4; done
	requests_to catalog | grep -c oauth | test_lines 1
	MILLRACE_RUN=run MILLRACE_CATALOG_CLIENT=id:wrong test_expect_code 1 show a.t
'

test_expect_success "Google's catalog gets an access token and a project" '
	openssl genrsa -out key.pem 2048 2>/dev/null
	openssl rsa -in key.pem -pubout -out public.pem 2>/dev/null
	start_standin tokens tokens.py --public-key public.pem
	jq -n --rawfile key key.pem --arg uri "$(<tokens.url)/token" \
		"{type: \"service_account\", project_id: \"billed\", client_email: \"a@b\", private_key: \$key, token_uri: \$uri}" >account.json
	use_catalog_standin --login google
	GOOGLE_APPLICATION_CREDENTIALS=account.json works --login google
'

test_expect_success 'Glue and S3 Tables get signed requests, also with an ARN in the path' '
	export AWS_ACCESS_KEY_ID=TEMP1 AWS_SECRET_ACCESS_KEY=TEMP1-secret AWS_SESSION_TOKEN=token+of/TEMP1 AWS_REGION=eu-west-1
	for pair in glue=123456789012 s3tables=arn:aws:s3tables:eu-west-1:123456789012:bucket/b; do
		rm -rf warehouse
		use_catalog_standin --login "${pair%=*}" --warehouse "${pair#*=}"
		works --login "${pair%=*}" --warehouse "${pair#*=}"
	done
	AWS_SECRET_ACCESS_KEY=wrong test_expect_code 1 show "a b.c.t?"
'

test_expect_success 'files are reached with lent credentials, by the longest prefix, which are renewed' '
	start_standin s3 s3.py
	start_standin gs gcs.py --token "TEMP-lent-.*"
	for cloud in s3 gs; do
		use_catalog_standin --lends "$(<$cloud.url)"
		numbers 1 2 | put --max-records 1 --location "$cloud://bucket/" a.t
		compact a.t | jq .merged | test_lines 2
		set_faults catalog
		holds a.t 1 2
		requests_to catalog | wc -l | test_lines 2
		set_faults catalog
		set_faults $cloud "{\"do\":401,\"nth\":1}"
		holds a.t 1 2
		requests_to catalog | wc -l | test_lines 3
		use_catalog_standin --lends "$(<$cloud.url)" --loan-ms 0
		numbers 1 1 | put --location "$cloud://bucket/" a.brief
		set_faults catalog
		holds a.brief 1 1
		requests_to catalog | wc -l | test_lines $((2 + 3))
	done
'

test_expect_success '--own-credentials asks for none' '
	use_s3_standin
	use_catalog_standin --lends "$AWS_ENDPOINT_URL/elsewhere"
	numbers 1 2 | put --own-credentials --location s3://bucket a.own
	gcs-cat s3://bucket/own/data/ | jq .n | test_lines 1 2
'

test_expect_success 'a catalog that is down gives status 75, and mistakes 2' '
	use_catalog_standin
	set_faults catalog "{\"do\":503}"
	numbers 1 1 | MILLRACE_RETRY=0 test_expect_code 75 put a.t
	for mistake in t a/b.t a..t "{k}" "{k}.t" "--login=bearer a.t" "--login=oauth2 a.t" "--scope=x a.t" \
		"--location=relative a.t" "--table-property=write.data.path=relative a.t"; do
		test_expect_code 2 put $mistake </dev/null
	done
	test_expect_code 2 iceberg-cat --warehouse w folder
	test_expect_code 2 iceberg-put --catalog "" a.t </dev/null
'

test_done
