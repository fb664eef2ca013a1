#!/usr/bin/env bash
# Tokens in the run directory, and new ones after a refusal. Every server is a stand-in on loopback.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/stores.sh"
. "$T/lib/tokens.sh"

use_gcs_standin --token '(account|metadata)-[0-9]+'
use_s3_standin --page 10
use_token_standins
service_account key.pem "$tokens" >account.json
export GOOGLE_APPLICATION_CREDENTIALS=$PWD/account.json

test_expect_success 'stages that start together ask for one token, which only the user can read' '
	new_run
	umask 0
	seq 4 | xargs -P 4 -I {} gcs-cat --allow-empty gs://b/{}
	calls tokens | test_lines /token
	stat -c %a "$MILLRACE_RUN"/token-* | test_lines 600
'

test_expect_success 'another identity at the same path gets its own token' '
	new_run
	export GOOGLE_APPLICATION_CREDENTIALS=changing.json
	for name in a b a b; do
		jq ".client_email = \"$name@example.test\"" account.json >changing.json
		reaches gs://b
	done
	reaches gs://b --auth metadata
	calls tokens | sed "s,.*/default,metadata," | test_lines /token /token metadata/token
'

test_expect_success 'a damaged file is replaced, and one that others can read is not used' '
	new_run
	reaches gs://b
	truncate -s 20 "$MILLRACE_RUN"/token-*
	reaches gs://b && reaches gs://b
	calls tokens | test_lines /token /token
	chmod 644 "$MILLRACE_RUN"/token-*
	cat "$MILLRACE_RUN"/token-* >before
	reaches gs://b
	calls tokens | test_lines /token /token /token
	test_cmp before "$MILLRACE_RUN"/token-*
	rm -r "$MILLRACE_RUN"
	reaches gs://b
'

test_expect_success 'a kept token that has run out is replaced, and old files are swept' '
	new_run
	touch -d "2 days ago" "$MILLRACE_RUN"/{token-old,other}
	service_account key.pem "$(<brief.url)" >brief.json
	for _ in 1 2; do GOOGLE_APPLICATION_CREDENTIALS=brief.json reaches gs://b; done
	calls brief | test_lines /token /token /token /token
	ls "$MILLRACE_RUN" | sed -E "s/[0-9a-f]{64}/HASH/" | test_lines other token-HASH
'

test_expect_success 'a token that is due for renewal serves while the token server is down' '
	new_run
	reaches gs://b
	sed -Ei "s/(\"refresh_ms\": ?)[0-9]+/\11/" "$MILLRACE_RUN"/token-*
	set_faults tokens "{\"do\":503}"
	for _ in 1 2; do MILLRACE_RETRY=0 reaches gs://b; done
	calls tokens | test_lines /token
'

test_expect_success 'a refused token is replaced for later batches too, but not for ever' '
	new_run
	reaches gs://b
	set_faults gcs "{\"do\":401,\"nth\":1}"
	MILLRACE_RETRY=0 reaches gs://b
	reaches gs://b
	calls tokens | test_lines /token /token
	set_faults gcs "{\"do\":401}"
	test_expect_code 1 reaches gs://b 2>err
	test_grep "HTTP 401" err
	calls gcs | wc -l | test_lines 3
	cat "$MILLRACE_RUN"/token-* | test_lines
	set_faults gcs
'

test_expect_success 'a token server that stays down is status 1, as a bucket that does' '
	for server in tokens gcs; do
		set_faults $server "{\"do\":503}"
		MILLRACE_RETRY=0 test_expect_code 1 reaches gs://b
		set_faults $server
	done
'

test_expect_success "BigQuery's REST API gets the same job again, with a new token" '
	start_standin bigquery bigquery_jobs.py
	set_faults tokens
	set_faults bigquery "{\"do\":401,\"method\":\"POST\",\"nth\":1}"
	jq -n "{fields: [{name: \"n\", type: \"INTEGER\"}], rows: [{f: [{v: \"7\"}]}]}" |
		BIGQUERY_EMULATOR_HOST=$(<bigquery.url) MILLRACE_RETRY=0 bq-run --project test | test_lines "{\"n\":7}"
	calls tokens | test_lines /token /token
	curl -fsS "$(<bigquery.url)/_jobs" | jq length | test_lines 1
'

test_expect_success 'keys of AWS are kept for each identity, and replaced when S3 refuses them' '
	new_run
	export AWS_WEB_IDENTITY_TOKEN_FILE=identity AWS_ROLE_ARN=$role
	echo web.identity+token >identity
	reaches s3://b && reaches s3://b
	calls tokens | test_lines /
	sed -i s/token+of/spoilt/ "$MILLRACE_RUN"/token-*
	reaches s3://b && reaches s3://b
	calls tokens | test_lines / /
	AWS_ROLE_ARN=${role}2 test_expect_code 1 reaches s3://b
	echo somebody.else >identity
	test_expect_code 1 reaches s3://b
'

test_done
