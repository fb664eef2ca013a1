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
