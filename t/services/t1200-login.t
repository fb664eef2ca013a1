#!/usr/bin/env bash
# TLS and SASL against real listeners. A plug-in checks the tokens in place of MSK and Google;
# Kafka itself checks those of a stand-in OAuth server.
. "$(dirname "$0")/../lib/services.sh"
. "$ROOT/t/lib/kafka.sh"
. "$ROOT/t/lib/stores.sh"

for name in ours stranger; do
	openssl req -x509 -newkey rsa:2048 -nodes -subj "/CN=$name" -addext subjectAltName=IP:127.0.0.1,DNS:localhost \
		-keyout $name.key -out $name.pem 2>/dev/null
done
cat ours.key ours.pem >keystore.pem
openssl pkey -in ours.key -pubout -out public.pem

tls=127.0.0.1:$(free_port) sasl=127.0.0.1:$(free_port) oauth=127.0.0.1:$(free_port)
start_standin issuer issuer.py --key ours.key
start_standin brief issuer.py --key ours.key --lifetime 4
keys=$(<issuer.url)/keys
modules=org.apache.kafka.common.security
mkdir -p services/kafka
cat >services/kafka/extra.properties <<END
listeners=@LISTENERS@,TLS://$tls,SASL://$sasl,OAUTH://$oauth
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,SASL:SASL_SSL,OAUTH:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=$PWD/keystore.pem
ssl.truststore.type=PEM
ssl.truststore.location=$PWD/ours.pem
listener.name.tls.ssl.client.auth=required
listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,OAUTHBEARER
listener.name.sasl.plain.sasl.jaas.config=$modules.plain.PlainLoginModule required user_ann="hunter2";
listener.name.sasl.scram-sha-256.sasl.jaas.config=$modules.scram.ScramLoginModule required;
listener.name.sasl.oauthbearer.sasl.jaas.config=$modules.oauthbearer.OAuthBearerLoginModule required;
listener.name.sasl.oauthbearer.sasl.server.callback.handler.class=CloudLogin
listener.name.sasl.oauthbearer.connections.max.reauth.ms=3600000
listener.name.oauth.sasl.enabled.mechanisms=OAUTHBEARER
listener.name.oauth.oauthbearer.sasl.jaas.config=$modules.oauthbearer.OAuthBearerLoginModule required;
listener.name.oauth.oauthbearer.sasl.server.callback.handler.class=TellingValidator
listener.name.oauth.oauthbearer.connections.max.reauth.ms=3600000
listener.name.oauth.sasl.oauthbearer.jwks.endpoint.url=$keys
listener.name.oauth.sasl.oauthbearer.expected.audience=kafka
listener.name.oauth.sasl.oauthbearer.expected.issuer=issuer
END
printf '%s\n' --add-scram 'SCRAM-SHA-256=[name=ann,password=hunter2]' >services/kafka/format.args
"$SERVICES" install kafka || bail_out "cannot install Kafka"
jars=$MILLRACE_CACHE/kafka-$(sed -n "s/^version=//p" "$T/services/setup/kafka.sh")
java -cp "$jars/*" com.sun.tools.javac.Main -proc:none \
	-d services/kafka/classes "$T"/standins/{CloudLogin,TellingValidator}.java || bail_out "cannot compile the plug-ins"
JAVA_TOOL_OPTIONS=-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=$keys use_private_service kafka

topic=$(new_topic login)
echo hello | kproduce -t "$topic"
echo "ssl.ca.location=$PWD/ours.pem" >trust.conf
export KCAT_CONFIG=$PWD/trust.conf
# shellcheck disable=SC2034
password=(-b "$sasl" -X security.protocol=SASL_SSL -X sasl.username=ann)

reads() {
	kconsume -t "$topic" -c 1 -f '%s\n' "$@" | test_lines hello
}

# refused REGEX OPTION...: at once, not when the time is up.
refused() {
	test_expect_code 1 timeout 60 kconsume -t "$topic" -c 1 --connect-timeout 1h "${@:2}" 2>err
	test_grep "$1" err
}

service_account() {
	jq -n --rawfile key "$1" --arg uri "$(<tokens.url)/token" \
		'{type: "service_account", token_uri: $uri, client_email: "lander@example.test", private_key: $key}'
}

# logged_in N STEM: the broker has accepted at least N different credentials of that kind.
logged_in() {
	[ "$(grep "^login $2" services/kafka/log | sort -u | wc -l)" -ge "$1" ]
}

test_expect_success 'TLS works with a client certificate, and a broker that is not trusted is refused' '
	reads -b "$tls" -X security.protocol=SSL -X ssl.certificate.location=ours.pem -X ssl.key.location=ours.key
	refused "certificate verify failed" -b "$tls" -X security.protocol=SSL -X ssl.ca.location=stranger.pem
'

test_expect_success 'PLAIN works, and a wrong password is refused without being shown' '
	reads "${password[@]}" -X sasl.mechanism=PLAIN -X sasl.password=hunter2
	refused "cannot log in: .*Invalid username or password" "${password[@]}" -X sasl.mechanism=PLAIN -X sasl.password=hunter3
	test_no_grep hunter err
'

test_expect_success 'the file of a Java client logs in, and so do the tools inside --into' '
	cat trust.conf - >java.properties <<-END
		bootstrap.servers=$sasl
		security.protocol=SASL_SSL
		sasl.mechanism=PLAIN
		sasl.jaas.config=$modules.plain.PlainLoginModule required username="ann" password="hunter2";
	END
	kconsume -F java.properties -G inner -t "$topic" -e --into "kproduce -t $topic"
	klag -F java.properties -G inner | jq -c "[.committed, .end]" | test_lines "[1,2]"
'

test_expect_success 'a password given with -X does not stay in the command line' '
	kconsume "${password[@]}" -X sasl.mechanism=PLAIN -X sasl.password=hunter2 -G ps -t "$topic" -e \
		--into "cat - /proc/\$PPID/cmdline" >out
	test_grep "sasl.password=\*" out
	test_no_grep hunter2 out
'

test_expect_success 'SCRAM works, or else the message blames a librdkafka before 2.6.1' '
	version=$(kconsume -L -X debug=generic 2>&1 | sed -nE "s/.*INIT.* librdkafka v([0-9.]+).*/\1/p")
	scram=("${password[@]}" -X sasl.mechanism=SCRAM-SHA-256)
	if printf "%s\n" 2.6.1 "${version:?}" | sort -CV; then
		reads "${scram[@]}" -X sasl.password=hunter2
		refused "cannot log in" "${scram[@]}" -X sasl.password=hunter3
		test_no_grep "2\.6\.1" err
	else
		refused "use librdkafka 2\.6\.1 or later" "${scram[@]}" -X sasl.password=hunter2
	fi
'

test_expect_success 'MSK IAM logs in with a signed token, and not with a wrong key or none' '
	export AWS_REGION=eu-west-1
	refused "no AWS credentials" -b "$sasl" --kafka-auth msk-iam
	export AWS_ACCESS_KEY_ID=AKID
	AWS_SECRET_ACCESS_KEY=AKID-secret reads -b "$sasl" --kafka-auth msk-iam
	AWS_SECRET_ACCESS_KEY=wrong refused "cannot log in" -b "$sasl" --kafka-auth msk-iam
'

test_expect_success 'both clouds get fresh tokens on a long run' '
	start_standin tokens tokens.py --public-key public.pem --lifetime 6
	service_account ours.key >account.json
	printf web.identity+token >identity
	export GOOGLE_APPLICATION_CREDENTIALS=account.json AWS_REGION=eu-west-1 AWS_WEB_IDENTITY_TOKEN_FILE=identity \
		AWS_ROLE_ARN=arn:aws:iam::123456789012:role/lander AWS_ENDPOINT_URL_STS=$(<tokens.url)
	test_spawn kconsume -b "$sasl" --kafka-auth google -t "$topic" -f "%s\n" >google.out
	# MSK tokens outlast these keys at the stand-in, so only the issuer sees the renewal.
	test_spawn kconsume -b "$sasl" --kafka-auth msk-iam -t "$topic" -f "%s\n" >msk.out
	wait_until logged_in 2 account-
	keys_renewed() { [ "$(requests_to tokens | jq -s "map(select(.url == \"/\")) | length")" -ge 2 ]; }
	wait_until keys_renewed
	echo later | kproduce -t "$topic"
	wait_until grep -q later google.out
	wait_until grep -q later msk.out
'

test_expect_success 'a key that Google refuses ends the run with its reason' '
	service_account stranger.key >stranger.json
	GOOGLE_APPLICATION_CREDENTIALS=stranger.json refused "Invalid JWT Signature" -b "$sasl" --kafka-auth google
'

test_expect_success 'the OAuth file of the manual logs in, with its extensions, as with the client of Confluent' '
	sed -n "/^sasl.oauthbearer.token/,/^bearer.auth.logical/p" "$ROOT/man/millrace-kafka.7" |
		sed "s|https://.*|$(<issuer.url)/token|; s/=landing/=lander/; s/=\.\.\./=s:cr=t\&/" |
		cat trust.conf - >oauth.conf
	echo "bootstrap.servers=$oauth" >>oauth.conf
	reads -F oauth.conf
	test_grep "^login lander-[0-9]+ .identityPoolId=pool-1, logicalCluster=lkc-1.$" services/kafka/log
	printf "%s\n" security.protocol=SASL_SSL sasl.mechanism=OAUTHBEARER sasl.oauthbearer.method=oidc >>oauth.conf
	reads -F oauth.conf
	use_python
	peer topics oauth.conf | test_grep "^$topic$" -
'

test_expect_success 'a wrong secret and a token for another audience are refused, and neither is shown' '
	refused "cannot log in to Kafka: .*invalid_client" -F oauth.conf -X sasl.oauthbearer.client.secret=hunter3
	test_no_grep hunter3 err
	refused "cannot log in: .*invalid_token" -F oauth.conf -X sasl.oauthbearer.scope=other
	test_no_grep "eyJ|s:cr" err
'

test_expect_success 'a service with the OAuth file of Strimzi gets one token for all its batches' '
	cat trust.conf - >strimzi.properties <<-END
		bootstrap.servers=$oauth
		security.protocol=SASL_SSL
		sasl.mechanism=OAUTHBEARER
		sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler
		sasl.jaas.config=$modules.oauthbearer.OAuthBearerLoginModule required oauth.client.id="lander" \\
		  oauth.client.secret="s:cr=t&" oauth.scope="kafka" oauth.token.endpoint.uri="$(<issuer.url)/token" ;
	END
	copy=$(new_topic copy)
	before=$(requests_to issuer | grep -c /token)
	kconsume -F strimzi.properties -G copy -t "$topic" -c 2 --max-records 1 --into "kproduce -t $copy"
	requests_to issuer | grep -c /token | test_lines $((before + 1))
	kconsume -t "$copy" -e | wc -l | test_lines 2
	kgroup -F strimzi.properties reset -G copy -t "$topic" -o 1 --execute
	has_committed copy "$topic" 1
'

test_expect_success 'a service outlives its OAuth tokens' '
	test_spawn kconsume -F oauth.conf -X "sasl.oauthbearer.token.endpoint.url=$(<brief.url)/token" \
		-G long -t "$topic" --every 100ms --into "jq -r ._pipe.value" >long.out
	first_has_expired() { [ "$(requests_to brief | wc -l)" -ge 3 ]; }
	wait_until first_has_expired
	echo renewed | kproduce -t "$topic"
	wait_until grep -q renewed long.out
	kill $!
	wait $!
	klag -G long | jq .lag | test_lines 0
'

test_done
