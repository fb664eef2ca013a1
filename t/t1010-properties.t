#!/usr/bin/env bash
# Files of properties and the flags of kcat, held against kcat; and the registry's OAuth login.
. "$(dirname "$0")/lib/test.sh"
. "$ROOT/t/lib/kafka.sh"
. "$ROOT/t/lib/stores.sh"
start_kmock -t one -t acks -t batches:1
echo hello | kproduce -t one
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=issuer -addext subjectAltName=IP:127.0.0.1 \
	-keyout key.pem -out cert.pem 2>/dev/null
cat key.pem cert.pem >both.pem
start_standin issuer issuer.py --key key.pem
start_standin private issuer.py --key key.pem --tls both.pem
start_standin registry registry.py --audience schemas --header Confluent-Identity-Pool-Id=pool-1

subjects() {
	schema-registry -r "$(<registry.url)" --registry-config "$@" subjects
}

tokens_given() {
	requests_to issuer | wc -l
}

test_expect_success 'a file that Java has written works as in kcat' '
	printf "%s\n" "bootstrap.servers=${KAFKA_BROKERS//:/\\:}" ssl.endpoint.identification.algorithm= >java
	unset KAFKA_BROKERS
	kcat -F java -C -t one -e -q | test_lines hello
	kconsume -F java -t one -e -f "%s\n" | test_lines hello
'

test_expect_success 'a backslash in a password is itself, unless Java has written the line' '
	start_standin basic registry.py --basic "ann:a\\:b\\=c"
	start_standin java registry.py --basic "ann:ab=="
	printf "%s\n" "basic.auth.user.info=ann:a\\:b\\=c" >by-hand
	printf "%s\n" "basic.auth.user.info=ann\\:ab\\=\\=" >by-java
	schema-registry -r "$(<basic.url)" --registry-config by-hand subjects
	schema-registry -r "$(<java.url)" --registry-config by-java subjects
	openssl pkey -in key.pem -aes128 -passout "pass:a\\:b" -out locked.pem
	printf "%s\n" security.protocol=ssl ssl.key.location=locked.pem "ssl.key.password=a\\:b" >locked
	test_expect_code 1 kconsume -F locked -L --connect-timeout 100ms 2>err
	test_no_grep "ssl.key.location failed" err
	test_expect_code 1 kconsume -F locked -L -X ssl.key.password=a:b 2>err
	test_grep "ssl.key.location failed" err
'

test_expect_success 'what is for the registry or for Java is passed over, and a misspelt name is not' '
	printf "%s\n" schema.registry.url=http://127.0.0.1:1 basic.auth.credentials.source=USER_INFO \
		basic.auth.user.info=ann:hunter2 client.dns.lookup=use_all_dns_ips \
		value.deserializer=org.Some sasl.login.callback.handler.class=org.Other >shared
	kconsume -F shared -t one -e -f "%s\n" | test_lines hello
	echo client.di=x >>shared
	test_expect_code 2 kconsume -F shared -t one -e
	echo "sasl.jaas.config=a.PlainLoginModule required username=\"ann\" password=\"hunter2" >cut
	test_expect_code 2 kconsume -F cut -t one -e 2>err
	test_grep "sasl.jaas.config has no username and password" err
	test_no_grep hunter2 err
'

test_expect_success 'properties that rule idempotence out turn it off, with a notice' '
	for property in acks=1 topic.request.required.acks=1 retries=0 max.in.flight.requests.per.connection=6; do
		echo "$property" | kproduce -t acks -X "$property" 2>err
		test_grep "turns idempotence off" err
	done
	echo all | kproduce -t acks -X acks=all 2>&1 | test_lines
	kconsume -t acks -e | wc -l | test_lines 5
	echo both | test_expect_code 1 kproduce -t acks -X acks=1 -X enable.idempotence=true
'

test_expect_success 'escapes, -v, -p -1 and -X list are taken as kcat takes them' '
	format="\\x9\\\"%s\\x2c\\65\\011\\\\\\n"
	kcat -F /dev/null -b "$KAFKA_BROKERS" -C -t one -e -q -p -1 -f "$format" >expect
	kconsume -v -t one -e -p -1 -f "$format" | cmp expect -
	kconsume -t one -e -f "%s\\0" | cmp - <(printf "hello\\0")
	echo any | kproduce -vt acks -p -1
	kconsume -X list >list
	test_grep "^fetch.max.bytes " list
'

test_expect_success 'the registry takes client credentials, from a file or the environment' '
	cat >own <<-END
		bearer.auth.issuer.endpoint.url=$(<issuer.url)/token
		bearer.auth.client.id=lander
		bearer.auth.scope=schemas
		bearer.auth.identity.pool.id=pool-1
	END
	test_expect_code 2 subjects own 2>err
	test_grep "lacks bearer.auth.client.secret" err
	SCHEMA_REGISTRY_BEARER_AUTH_CLIENT_SECRET=hunter2 test_expect_code 1 subjects own 2>err
	test_grep "invalid_client" err
	test_no_grep hunter2 err
	SCHEMA_REGISTRY_BEARER_AUTH_CLIENT_SECRET="s:cr=t&" subjects own
	printf "%s\n" "schema.registry.bearer.auth.client.secret=s\\:cr\\=t&" >>own
	subjects own
	echo bearer.auth.scope=other | cat own - >other
	test_expect_code 1 subjects other 2>err
	test_grep "denies access" err
'

test_expect_success 'it inherits them from the login line of a Java client, behind a private authority' '
	cat >inherit <<-END
		sasl.oauthbearer.token.endpoint.url=$(<private.url)/token
		sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \\
		  clientId=lander clientSecret = "s:cr=t&" \\
		  scope="schemas" extension_logicalCluster="lkc-1" extension_identityPoolId="pool-1";
		bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT
	END
	test_expect_code 1 subjects inherit 2>err
	test_grep certificate err
	echo https.ca.location=cert.pem >>inherit
	subjects inherit
'

test_expect_success 'batches share one token, and a refused one is replaced' '
	seq 3 | kproduce -t batches
	before=$(tokens_given)
	curl -fsS -d "[{\"do\":401,\"nth\":2}]" "$(<registry.url)/_faults"
	kconsume -G batches -t batches -e --max-records 1 \
		--into "cat >/dev/null; schema-registry -r $(<registry.url) --registry-config own subjects"
	tokens_given | test_lines $((before + 2))
'

test_expect_success 'a token server that is down means try again, for Kafka and the registry' '
	curl -fsS -d "[{\"do\":503}]" "$(<issuer.url)/_faults"
	export MILLRACE_RETRY=10ms
	test_expect_code 75 subjects own
	test_expect_code 75 kconsume -L -F inherit -X "sasl.oauthbearer.token.endpoint.url=$(<issuer.url)/token" 2>err
	test_grep "cannot log in to Kafka: .*503" err
	test_expect_code 2 kconsume -L -X sasl.oauthbearer.method=oidc 2>err
	test_grep "lacks sasl.oauthbearer.token.endpoint.url" err
'

test_done
