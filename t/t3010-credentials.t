#!/usr/bin/env bash
# Credentials for Google and AWS. Every server, metadata ones too, is a stand-in on loopback.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/stores.sh"
. "$T/lib/tokens.sh"

openssl genpkey -quiet -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out other.pem
use_gcs_standin --token '(account|user|metadata)-[0-9]+'
use_s3_standin --page 10
use_token_standins

test_expect_success 'a service account signs in once for all requests' '
	service_account key.pem $tokens >account.json
	set_faults tokens
	GOOGLE_APPLICATION_CREDENTIALS=account.json reaches gs://b
	calls tokens | test_lines /token
'

test_expect_success 'a key file may have a BOM and CRLF, and the token server a bad moment' '
	{ printf "\xef\xbb\xbf" && sed "s/\$/\r/" account.json; } >saved.json
	set_faults tokens "{\"do\":503,\"nth\":1}"
	GOOGLE_APPLICATION_CREDENTIALS=saved.json reaches gs://b
'

test_expect_success 'a token that has run out is replaced' '
	service_account key.pem "$(<brief.url)" >brief.json
	GOOGLE_APPLICATION_CREDENTIALS=brief.json reaches gs://b
	calls brief | test_lines /token /token
'

test_expect_success 'a wrong key is refused in the words of the server' '
	service_account other.pem $tokens >other.json
	GOOGLE_APPLICATION_CREDENTIALS=other.json test_expect_code 1 reaches gs://b 2>err
	test_grep "signing in with other.json: HTTP 400: Invalid JWT Signature" err
'

test_expect_success 'a user signs in with a refresh token' '
	jq -n --arg uri $tokens/token "{type: \"authorized_user\", token_uri: \$uri, client_id: \"client\",
		client_secret: \"s&cret\", refresh_token: \"1//refresh\"}" >user.json
	GOOGLE_APPLICATION_CREDENTIALS=user.json reaches gs://b
'

test_expect_success 'damaged credentials are named, and never quoted' '
	refused() {
		GOOGLE_APPLICATION_CREDENTIALS=$1 test_expect_code 1 reaches gs://b 2>err
		test_grep "$2" err
		test_no_grep SECRET err
	}
	echo "{\"private_key\": SECRET}" >broken.json
	refused broken.json "broken.json: not valid JSON"
	refused "$(<broken.json)" "must name a file"
	refused "$(base64 -w 0 account.json)SECRET" "GOOGLE_APPLICATION_CREDENTIALS: .*must name a file"
	AWS_WEB_IDENTITY_TOKEN_FILE=SECRET$(base64 -w 0 account.json) AWS_ROLE_ARN=$role \
		test_expect_code 1 reaches s3://b 2>err
	test_grep "must name a file" err
	test_no_grep SECRET err
	jq ".private_key = \"SECRET\"" account.json >keyless.json
	refused keyless.json "not an unencrypted RSA key"
	jq "del(.client_email)" account.json >partial.json
	refused partial.json "client_email.* is missing"
	echo "{\"type\":\"api_key\"}" >odd.json
	refused odd.json "must be service_account, authorized_user"
'

test_expect_success 'a metadata server is asked only under --auth metadata' '
	export AWS_EC2_METADATA_DISABLED=false AWS_CONTAINER_CREDENTIALS_FULL_URI=$tokens/container
	set_faults tokens
	test_expect_code 1 reaches gs://b 2>err
	test_grep "HTTP 401" err
	test_expect_code 1 reaches s3://b 2>err
	test_grep "no AWS credentials.*--auth metadata" err
	calls tokens | test_lines
	reaches gs://b --auth metadata
'

test_expect_success 'MILLRACE_AUTH stands for --auth, which goes before it' '
	export MILLRACE_AUTH=metadata AWS_EC2_METADATA_DISABLED=false GOOGLE_APPLICATION_CREDENTIALS=account.json
	set_faults tokens
	reaches gs://b
	reaches s3://b
	reaches gs://b --auth default
	calls tokens | cut -d / -f 2 | uniq | test_lines computeMetadata latest token
	MILLRACE_AUTH=none test_expect_code 1 reaches gs://b
	MILLRACE_AUTH=metdata test_expect_code 2 reaches gs://b 2>err
	test_grep "MILLRACE_AUTH: .metdata. is none of" err
'

test_expect_success 'keys and a session token come from the environment' '
	export AWS_ACCESS_KEY_ID=TEMP1 AWS_SECRET_ACCESS_KEY=TEMP1-secret AWS_SESSION_TOKEN=token+of/TEMP1
	reaches s3://b
	AWS_SECRET_ACCESS_KEY=hunter2 test_expect_code 1 gcs-cat s3://b/ 2>err
	test_grep "HTTP 403: SignatureDoesNotMatch" err
	test_no_grep "hunter2|token\+of" err
	test_expect_code 1 gcs-cat --auth none s3://b/ 2>err
	test_grep "AccessDenied" err
'

test_expect_success 'profiles give keys, region and endpoint, as an editor saves them' '
	mkdir ~/.aws
	printf "\xef\xbb\xbf; mine\r\n[default]\r\nAWS_ACCESS_KEY_ID=a\r\n\r\naws_secret_access_key = a-secret\r\n" >~/.aws/credentials
	printf "[ far ]\naws_access_key_id = b\naws_secret_access_key = b-secret" >>~/.aws/credentials
	printf "[profile far]\nregion = eu-west-1\nendpoint_url = $AWS_ENDPOINT_URL\n" >~/.aws/config
	reaches s3://b
	AWS_PROFILE=far AWS_ENDPOINT_URL= test_expect_code 1 gcs-cat s3://b/ 2>err
	test_grep "not in eu-west-1" err
	AWS_PROFILE=typo test_expect_code 1 reaches s3://b 2>err
	test_grep "there is no profile typo" err
'

test_expect_success 'a profile assumes a role with the keys of another' '
	printf "[profile lander]\nrole_arn = $role\nsource_profile = default\n" >>~/.aws/config
	set_faults tokens
	AWS_PROFILE=lander reaches s3://b
	calls tokens | test_lines /
	rm -r ~/.aws
'

test_expect_success 'a web identity is exchanged, and again when the keys have run out' '
	echo web.identity+token >identity
	export AWS_WEB_IDENTITY_TOKEN_FILE=identity AWS_ROLE_ARN=$role
	set_faults tokens
	set_faults brief
	reaches s3://b
	calls tokens | test_lines /
	AWS_ENDPOINT_URL_STS=$(<brief.url) reaches s3://b
	calls brief | test_lines / /
	echo stolen >identity
	test_expect_code 1 reaches s3://b 2>err
	test_grep "assuming the role $role: HTTP 400: invalid identity token" err
'

test_expect_success 'a container gives its keys' '
	echo pod-token >pod
	export AWS_CONTAINER_CREDENTIALS_FULL_URI=$tokens/container AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=pod
	set_faults tokens
	reaches s3://b --auth metadata
	calls tokens | test_lines /container
'

test_expect_success 'an instance gives its keys by IMDSv2, unless that is disabled' '
	set_faults tokens
	test_expect_code 1 reaches s3://b --auth metadata 2>err
	test_grep AWS_EC2_METADATA_DISABLED err
	AWS_EC2_METADATA_DISABLED=false reaches s3://b --auth metadata
	calls tokens | test_lines /latest/api/token /latest/meta-data/iam/security-credentials/{,lander}
'

test_done
