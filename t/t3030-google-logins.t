#!/usr/bin/env bash
# Google without a key, and at other endpoints. Every server is a stand-in on loopback.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/stores.sh"
. "$T/lib/tokens.sh"

use_gcs_standin --token '(federated|user|lander)-[0-9]+'
use_pubsub_standin
use_token_standins
make_google_files

# as NAME COMMAND...
as() {
	GOOGLE_APPLICATION_CREDENTIALS=$1.json "${@:2}"
}

test_expect_success 'a subject token from a file or a URL is exchanged, as is a workforce login' '
	for name in file url external-user; do as $name reaches gs://b; done
	calls tokens | test_lines /v1/token "/subject?for=google" /v1/token /v1/token
	said empty
	as workforce reaches gs://b
	said ".[5].options.userProject" | test_lines pays
'

test_expect_success 'an identity on AWS is proved with the keys of the instance or the environment' '
	as aws reaches gs://b
	said ".[5].subject_token.url // empty" | cut -d ? -f 1 | test_lines https://sts.eu-west-1.amazonaws.com
	AWS_REGION=us-east-2 AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=a-secret as aws reaches gs://b
	said ".[5].subject_token.url" | cut -d ? -f 1 | test_lines https://sts.us-east-2.amazonaws.com
'

test_expect_success 'a federated identity, a key or a user impersonates an account' '
	use_gcs_standin --token "lander-[0-9]+"
	for name in file key user; do as $name-lander reaches gs://b; done
	said "select(.[5].lifetime) | [.[4], .[5].lifetime, .[5].delegates[]?] | join(\" \")" |
		test_lines "Bearer federated 900s" "Bearer account 3600s go@example.test" "Bearer user 3600s"
	sed s/lander@/admin@/ file-lander.json >admin.json
	as admin test_expect_code 1 reaches gs://b 2>err
	test_grep "admin.json: impersonating admin@example.test: HTTP 403: Permission" err
'

test_expect_success 'a kept token belongs to its subject token or its keys' '
	new_run
	as file-lander reaches gs://b && as file-lander reaches gs://b
	calls tokens | wc -l | test_lines 2
	printf "\xef\xbb\xbfweb.identity+token.2\r\n" >subject
	as file-lander reaches gs://b
	calls tokens | wc -l | test_lines 4
	export AWS_REGION=us-east-2 AWS_ACCESS_KEY_ID=a
	AWS_SECRET_ACCESS_KEY=a-secret as aws reaches gs://b
	AWS_SECRET_ACCESS_KEY=wrong as aws test_expect_code 1 reaches gs://b
'

test_expect_success 'a wrong configuration is named, and no secret is quoted' '
	refused() {
		jq "$2" $1.json >wrong.json
		as wrong test_expect_code 1 reaches gs://b 2>err
		test_grep "wrong.json: .*$3" err
		test_no_grep "SECRET|identity.token" err
	}
	echo SECRET >secret
	refused file "del(.audience)" "audience. is missing"
	refused file ".credential_source = {executable: {command: \"x\"}}" "executables .* not supported"
	refused file ".credential_source.file = \"gone\"" "gone: No such file"
	refused file ".credential_source.file = \"/dev/null\"" "has no token"
	refused file ".credential_source.file = \"secret\"" "HTTP 400: invalid subject token"
	refused url ".credential_source |= del(.url) + {file: \"secret\"}" "secret has no token in the JSON member value"
	refused url ".credential_source.format.type = \"xml\"" "text or json"
	refused aws ".credential_source.environment_id = \"aws2\"" "must be aws1"
	refused aws "del(.credential_source.region_url)" "set AWS_REGION"
	refused user-lander "del(.source_credentials.refresh_token)" "source_credentials: .refresh_token. is missing"
'

test_expect_success "another endpoint has TLS and gets gcloud's login" '
	make_certificate
	start_standin region gcs.py --token "lander-[0-9]+" --tls both.pem
	mkdir gcloud && cp user-lander.json gcloud/application_default_credentials.json
	export CLOUDSDK_CONFIG=gcloud SSL_CERT_FILE=cert.pem https_proxy=$tokens no_proxy=127.0.0.1
	MILLRACE_GOOGLE_ENDPOINT=$(sed s,https://,, region.url) STORAGE_EMULATOR_HOST= reaches gs://b
	MILLRACE_GOOGLE_ENDPOINT="$tokens/{region}" STORAGE_EMULATOR_HOST= test_expect_code 2 reaches gs://b
'

test_expect_success 'a key of another universe signs its own token' '
	use_gcs_standin --token "ey[^.]+[.]ey[^.]+[.].+"
	service_account key.pem $tokens | jq ".universe_domain = \"example.test\"" >far.json
	set_faults tokens
	as far reaches gs://b
	calls tokens | test_lines
'

test_expect_success "BigQuery gets the machine's project, asked for once, and any quota project" '
	new_run
	said empty
	export MILLRACE_AUTH=metadata BIGQUERY_EMULATOR_HOST=$tokens GOOGLE_CLOUD_QUOTA_PROJECT=pays
	for _ in 1 2; do echo "SELECT 1" | test_expect_code 1 bq-run; done
	said "[(.[1] | split(\"/\") | .[3:5] | join(\"/\")), .[3][]] | join(\" \")" | uniq |
		test_lines project/project-id instance/service-accounts "projects/of-machine pays"
'

test_expect_success 'a busy token server is left alone as long as it asks, and gives status 75' '
	set_faults tokens "{\"do\":\"busy\"}"
	echo {} | BIGQUERY_EMULATOR_HOST=$tokens MILLRACE_RETRY=1s as file test_expect_code 75 bq-write p.d.t
	test "$(calls tokens | wc -l)" -le 2
'

test_expect_success 'Pub/Sub gets a new token after a 401, and leases are renewed until the command ends' '
	set_faults tokens
	set_faults pubsub "{\"do\":401,\"nth\":1}"
	echo "not JSON" | partition-path x | as file dlq-put pubsub:p/dead
	calls tokens | test_lines /v1/token /v1/token
	MILLRACE_LEASE=1s dlq-retry pubsub:p/dead --into "cat >/dev/null; for _ in \$(seq 600); do
		[ \$(curl -fsS $(<pubsub.url)/_requests | grep -o modifyAckDeadline | wc -l) -lt 3 ] || exit 0
		sleep 0.1; done; exit 1"
	dlq-retry pubsub:p/dead | test_lines
	MILLRACE_LEASE=11m test_expect_code 2 dlq-retry pubsub:p/dead
'

test_done
