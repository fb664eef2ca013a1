# shellcheck shell=bash
# Logging in to the stand-in token server, for a test file that has sourced test.sh and stores.sh.

export role=arn:aws:iam::123456789012:role/lander

# use_token_standins: `tokens`, and `brief`, whose tokens have no life. Every variable that names a
# token or metadata server then names the first. It knows the key in key.pem.
use_token_standins() {
	openssl genpkey -quiet -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out key.pem
	openssl pkey -in key.pem -pubout -out public.pem
	start_standin tokens tokens.py --public-key public.pem
	start_standin brief tokens.py --public-key public.pem --lifetime 0
	tokens=$(<tokens.url)
	export GCE_METADATA_HOST=${tokens#http://} AWS_EC2_METADATA_SERVICE_ENDPOINT=$tokens
	export AWS_ENDPOINT_URL_{STS,SSO,SSO_OIDC}="$tokens" MILLRACE_RETRY=10s
	unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
}

# service_account KEY SERVER
service_account() {
	jq -n --rawfile key "$1" --arg uri "$2/token" '{type: "service_account", token_uri: $uri,
		client_email: "lander@example.test", private_key_id: "k1", private_key: $key}'
}

# reaches URL [OPTION...]: makes two requests, which the store must accept.
reaches() {
	gcs-cat --allow-empty "${@:2}" "$1/nothing"
}

# calls NAME: the paths that a stand-in was asked for.
calls() {
	requests_to "$1" | jq -r .url
}

# new_run: what follows shares an empty run directory.
new_run() {
	MILLRACE_RUN=$(mktemp -d "$PWD/run.XXXX")
	export MILLRACE_RUN
	set_faults tokens
}

# make_certificate: cert.pem for the loopback address, and both.pem for a stand-in's --tls.
make_certificate() {
	openssl req -x509 -key key.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -out cert.pem
	cat key.pem cert.pem >both.pem
}

# make_google_files: a file NAME.json for each way to log in without a key of the account.
make_google_files() {
	local pool=//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/q
	local name text
	printf web.identity+token >subject
	service_account key.pem "$tokens" | jq -c --arg at "$tokens" --arg pool $pool '
		{client_id: "client", client_secret: "s&cret", refresh_token: "1//refresh"} as $user |
		{service_account_impersonation_url:
			"\($at)/v1/projects/-/serviceAccounts/lander@example.test:generateAccessToken"} as $lander |
		{type: "external_account", audience: $pool, token_url: "\($at)/v1/token",
			subject_token_type: "urn:ietf:params:oauth:token-type:jwt", credential_source: {file: "subject"}} as $file |
		($file + {audience: "//iam.googleapis.com/locations/global/workforcePools/w/providers/q",
			workforce_pool_user_project: "pays"}) as $workforce |
		{
			$file, $workforce,
			client: ($workforce + ($user | del(.refresh_token))),
			url: ($file + {credential_source: {url: "\($at)/subject?for=google", headers: {Metadata: "True"},
				format: {type: "json", subject_token_field_name: "value"}}}),
			aws: ($file + {subject_token_type: "urn:ietf:params:aws:token-type:aws4_request", credential_source: {
				environment_id: "aws1", imdsv2_session_token_url: "\($at)/latest/api/token",
				region_url: "\($at)/latest/meta-data/placement/availability-zone",
				url: "\($at)/latest/meta-data/iam/security-credentials",
				regional_cred_verification_url: "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15"}}),
			"external-user": ($user + {type: "external_account_authorized_user", token_url: "\($at)/v1/token"}),
			"file-lander": ($file + $lander + {quota_project_id: "pays", service_account_impersonation: {token_lifetime_seconds: 900}}),
			"key-lander": ($lander + {type: "impersonated_service_account", delegates: ["go@example.test"], source_credentials: .}),
			"user-lander": ($lander + {type: "impersonated_service_account", delegates: [],
				source_credentials: ($user + {type: "authorized_user", token_uri})})
		} | to_entries[] | [.key, .value]' | jq -r '"\(.[0]) \(.[1])"' |
		while read -r name text; do echo "$text" >"$name.json"; done
}

# make_helper [EXPIRATION]: ./helper, a credential_process that adds its arguments and its input
# to helper.runs.
make_helper() {
	jq -n --arg until "${1:-}" '{Version: 1, AccessKeyId: "TEMP-process", SecretAccessKey: "TEMP-process-secret",
		SessionToken: "token+of/TEMP-process", Expiration: $until} | del(.Expiration | select(. == ""))' >helper.json
	cat >helper <<-'END'
		#!/bin/sh
		echo "$(printf '<%s>' "$@")$(cat)" >>helper.runs
		cat helper.json
	END
	chmod +x helper
	rm -f helper.runs
}

make_aws_profiles() {
	mkdir -p ~/.aws/sso/cache
	cat >~/.aws/config <<-END
		[profile process]
		credential_process = ./helper "a b" '\$HOME' c\\ d "" "e\\"f;"
		[profile sso]
		sso_session = work
		sso_account_id = 012345678901
		sso_role_name = Data+Lander
		[sso-session work]
		sso_start_url = $tokens/start
		sso_region = eu-west-1
		[profile old-sso]
		sso_start_url = $tokens/start
		sso_region = eu-west-1
		sso_account_id = 012345678901
		sso_role_name = Reader
		[profile over-sso]
		role_arn = $role
		role_session_name = first
		source_profile = sso
		[profile chain]
		role_arn = $role
		role_session_name = second
		external_id = x&y
		duration_seconds = 1800
		source_profile = over-sso
		[profile machine]
		role_arn = $role
		role_session_name = third
		credential_source = Ec2InstanceMetadata
		[profile circle]
		role_arn = $role
		source_profile = circle
	END
}

sso_file() {
	echo ~/.aws/sso/cache/"$(printf %s "$1" | sha1sum | cut -d ' ' -f 1)".json
}

# sso_login SESSION_OR_URL WHEN [FILTER]: a login that ends at WHEN, in the words of date(1).
sso_login() {
	jq -n --arg until "$(date -d "$2" +%FT%TZ)" '{accessToken: "sso.token", expiresAt: $until, clientId: "client",
		clientSecret: "s&cret", refreshToken: "first", registrationExpiresAt: "2999-01-01T00:00:00Z"}' |
		jq "${3:-.}" >"$(sso_file "$1")"
}

# said FILTER: of each request to `tokens` since the last use, as its /_said has them.
said() {
	curl -fsS "$tokens/_said" | jq -cSr ".[] | $1"
}
