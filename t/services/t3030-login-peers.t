#!/usr/bin/env bash
# Our requests for credentials, against those of google-auth and botocore to the same stand-in.
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=t/lib/stores.sh
. "$T/lib/stores.sh"
# shellcheck source=t/lib/tokens.sh
. "$T/lib/tokens.sh"
use_python

use_gcs_standin --token '(federated|user|lander)-[0-9]+'
use_s3_standin --page 10
use_token_standins
make_aws_profiles
export AWS_CSM_ENABLED=false

# Less what differs without meaning: signed times, nulls, and how many IMDSv2 sessions are opened.
requests() {
	said 'select(.[1] != "/latest/api/token") | .[5] |= (del(.assertion) | with_entries(select(.value != null)))'
}

# same_requests STORE PEER_ARG...
same_requests() {
	sso_login work "$login_ends"
	said empty
	reaches "$1"
	requests >ours
	sso_login work "$login_ends"
	"$PYTHON" "$T/services/login_peers.py" "${@:2}"
	requests >theirs
	test -s theirs
	test_cmp theirs ours
}

login_ends=+1hour
sso_login "$tokens/start" +1hour
for name in sso old-sso chain machine; do
	test_expect_success "AWS: $name" '
		AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=false AWS_PROFILE=$name same_requests s3://b aws
	'
done

test_expect_success 'a login is renewed alike, and botocore takes the one that we saved' '
	export AWS_PROFILE=sso
	login_ends=-1hour same_requests s3://b aws
	sso_login work -1hour
	reaches s3://b
	said empty
	"$PYTHON" "$T/services/login_peers.py" aws
	said ".[3][]" | test_lines sso.new
'

test_expect_success 'a credential_process gets the same words' '
	export AWS_PROFILE=process
	make_helper
	reaches s3://b
	"$PYTHON" "$T/services/login_peers.py" aws
	uniq -c helper.runs | awk "{print \$1}" | test_lines 2
'

# google-auth impersonates over TLS only.
make_certificate
start_standin secure tokens.py --public-key public.pem --tls both.pem
tokens=$(<secure.url)
export SSL_CERT_FILE=cert.pem CURL_CA_BUNDLE=cert.pem REQUESTS_CA_BUNDLE=cert.pem
make_google_files
for name in file workforce client url aws external-user file-lander key-lander; do
	test_expect_success "Google: $name" '
		GOOGLE_APPLICATION_CREDENTIALS=$name.json same_requests gs://b google $name.json
	'
done

test_done
