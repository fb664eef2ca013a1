#!/usr/bin/env bash
# AWS profiles: helpers, SSO and chains of roles. Every server is a stand-in on loopback.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/stores.sh"
. "$T/lib/tokens.sh"

use_s3_standin --page 10
use_token_standins
make_aws_profiles

# refused REGEX
refused() {
	test_expect_code 1 reaches s3://b 2>err
	test_grep "$1" err
	test_no_grep 'SECRET|sso\.token|cret' <(sed s/SecretAccessKey// err)
}

test_expect_success 'a credential_process gets its words unexpanded, and none of the records' '
	export AWS_PROFILE=process
	make_helper
	reaches s3://b <<<record
	test_lines "<a b><\$HOME><c d><><e\"f;>" <helper.runs
'

test_expect_success 'its keys are kept only if they expire, and only for the same environment' '
	export AWS_PROFILE=process
	new_run
	reaches s3://b
	cat "$MILLRACE_RUN"/* | test_lines
	make_helper "$(date -d +1hour -Iseconds)"
	for who in a a b; do VAULT_ROLE=$who reaches s3://b; done
	wc -l <helper.runs | test_lines 2
'

test_expect_success 'a helper that fails is named, without its arguments or its output' '
	export AWS_CONFIG_FILE=helped
	fails() {
		printf "[default]\ncredential_process = %s\n" "$1" >helped
		refused "credential_process: $2"
	}
	fails "./gone SECRET" "./gone: No such file"
	fails "false SECRET" "false: it exited with status 1"
	fails "echo SECRET" "echo: it must print a JSON object"
	fails "echo \"SECRET" "a quote is not closed"
	fails "yes SECRET" "yes: it printed more than 1 MiB"
	make_helper 2020-01-01T00:00:00Z
	fails ./helper "./helper: its keys expired at 2020"
	make_helper soon
	fails ./helper "./helper: its Expiration is no ISO time"
'

test_expect_success 'a helper that hangs is killed, whether or not it has closed its output' '
	export AWS_CONFIG_FILE=helped MILLRACE_PROCESS_TIMEOUT=100ms
	for command in "sleep 30" "sh -c \"exec sleep 30 >&-\""; do
		printf "[default]\ncredential_process = %s\n" "$command" >helped
		refused "did not finish in time; MILLRACE_PROCESS_TIMEOUT"
	done
	MILLRACE_PROCESS_TIMEOUT=0 test_expect_code 2 reaches s3://b
'

test_expect_success 'a helper may print a file as an editor saved it' '
	make_helper
	sed -i "1s/^/\xef\xbb\xbf/; s/\$/\r/" helper.json
	AWS_PROFILE=process MILLRACE_PROCESS_TIMEOUT=5m reaches s3://b
'

test_expect_success 'an SSO login gives keys, in the new form and the old' '
	sso_login work +1hour
	sso_login "$tokens/start" +1hour ".expiresAt |= sub(\"Z\"; \"UTC\") | {accessToken, expiresAt}"
	said empty
	for name in sso old-sso; do AWS_PROFILE=$name reaches s3://b; done
	said ".[2].role_name" | test_lines Data+Lander Reader
'

test_expect_success 'a login that has run out is renewed, and saved for the user alone' '
	export AWS_PROFILE=sso
	sso_login work -1hour
	reaches s3://b && reaches s3://b
	said ".[1]" | test_lines /token /federation/credentials /federation/credentials
	jq -r ".accessToken, .refreshToken, .clientId" "$(sso_file work)" | test_lines sso.new second client
	stat -c %a "$(sso_file work)" | test_lines 600
'

test_expect_success 'a login that is over, refused or gone says how to get one, even with keys kept' '
	export AWS_PROFILE=sso
	new_run
	reaches s3://b
	advice="; run: aws sso login --profile sso$"
	sso_login work -1hour "del(.refreshToken)"
	refused "has expired$advice"
	sso_login work -1hour ".refreshToken = \"SECRET\""
	refused "invalid_grant$advice"
	sso_login work +1hour ".accessToken = \"SECRET\""
	refused "HTTP 401.*$advice"
	rm "$(sso_file work)"
	refused "no login$advice"
	sso_login work +1hour
	reaches s3://b
'

test_expect_success 'gcs-ledger check does not blame a permission alone for a missing login' '
	rm "$(sso_file work)"
	AWS_PROFILE=sso test_expect_code 1 gcs-ledger check s3://b >found
	test_grep "aws sso login.*needs.:.a login that works" found
	sso_login work +1hour
'

test_expect_success "roles are assumed in a chain, which goes before the environment's web identity" '
	said empty
	AWS_WEB_IDENTITY_TOKEN_FILE=unused AWS_ROLE_ARN=other AWS_PROFILE=chain reaches s3://b
	said "select(.[1] == \"/\") | [.[4], .[5].RoleSessionName, .[5].DurationSeconds // empty] | join(\" \")" |
		test_lines "AWS4-HMAC-SHA256 Credential=TEMP-"{"sso first","sts second 1800"}
	AWS_PROFILE=circle refused "the AWS profile circle: source_profile leads in a circle"
'

test_expect_success "a credential_source assumes a role with the machine's keys, under either --auth" '
	export AWS_PROFILE=machine AWS_EC2_METADATA_DISABLED=false
	for mode in default metadata; do
		reaches s3://b --auth $mode
		said "select(.[1] == \"/\") | .[4]" | test_lines "AWS4-HMAC-SHA256 Credential=TEMP-instance"
	done
'

test_expect_success "the default profile's role displaces neither a web identity nor the machine's" '
	export AWS_CONFIG_FILE=unasked AWS_EC2_METADATA_DISABLED=false
	echo web.identity+token >identity
	for source in credential_source=Ec2InstanceMetadata source_profile=default; do
		printf "%s\n" [default] role_arn=other $source >unasked
		AWS_WEB_IDENTITY_TOKEN_FILE=identity AWS_ROLE_ARN=$role reaches s3://b
		reaches s3://b --auth metadata
		said ".[5].Action // empty" | test_lines AssumeRoleWithWebIdentity
	done
'

test_expect_success "STS's passing errors are retried, and no others" '
	export AWS_PROFILE=over-sso
	for code in Throttling IDPCommunicationError; do
		set_faults tokens "{\"do\":\"sts:$code\",\"method\":\"POST\",\"nth\":1}"
		reaches s3://b
	done
	set_faults tokens "{\"do\":\"sts:InvalidIdentityToken\",\"method\":\"POST\",\"nth\":1}"
	refused "HTTP 400: InvalidIdentityToken"
'

test_expect_success 'AWS_CA_BUNDLE is trusted for STS, SSO and S3' '
	make_certificate
	start_standin private tokens.py --tls both.pem
	use_s3_standin --tls both.pem
	unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
	export AWS_PROFILE=over-sso AWS_ENDPOINT_URL_{STS,SSO}="$(<private.url)"
	refused certificate
	AWS_CA_BUNDLE=cert.pem reaches s3://b
'

test_done
