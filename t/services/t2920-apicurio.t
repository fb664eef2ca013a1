#!/usr/bin/env bash
# Apicurio's own serializers and ours read each other, with the real registry through its own API.
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=t/lib/codec.sh
. "$T/lib/codec.sh"
# shellcheck source=t/lib/serializers.sh
. "$T/lib/serializers.sh"
use_service registry
use_serializers apicurio-serde APICURIO_CLASSPATH

export CCOMPAT=$SCHEMA_REGISTRY_URL SCHEMA_REGISTRY_URL=${SCHEMA_REGISTRY_URL%/ccompat/*}/registry/v2 NAME
NAME=$(unique_name shop)

# create GROUP ARTIFACT TYPE FILE [REFERENCES]: makes version 1.0.0, and prints what the registry says of it.
create() {
	jq -Rs "{content: ., references: [${5:-}]}" "$4" | curl -fsS -d @- "$SCHEMA_REGISTRY_URL/groups/$1/artifacts" \
		-H "Content-Type: application/create.extended+json" -H "X-Registry-ArtifactId: $2" \
		-H "X-Registry-ArtifactType: $3" -H "X-Registry-Version: 1.0.0"
}

# job CLASS WAY MEMBERS: adds them, in jq's notation, to each object on standard input. WAY is as
# --apicurio-id has it, or globalH or contentH for a header.
job() {
	jq -c --arg way "$2" ". + {class: \"io.apicurio.registry.serde.$1\", topic: \"$NAME-${1%%.*}\", settings: ({
		\"registry.url\": env.SCHEMA_REGISTRY_URL, \"registry.auto-register\": ${REGISTER:-true}, \"registry.find-latest\": true,
		\"registry.use-id\": (\$way[:-1] + \"Id\"), \"registry.headers.enabled\": (\$way[-1:] == \"H\"),
		\"registry.avro.encoding\": \"${ENCODING:-BINARY}\", \"registry.as-confluent\": (\$way[-1:] == \"4\")
	} | with_entries(.key |= \"apicurio.\" + .))} + {$3}"
}
write_avro() { job avro.AvroKafkaSerializer "$1" "avro: \"order.avsc\", datum: {name: \"소나타\"}, ${2:-}" <<<'{}'; }
write_each_format() {
	write_avro "$1"
	REGISTER=false job jsonschema.JsonSchemaKafkaSerializer "$1" "datum: {j: 1}" <<<'{}'
	job protobuf.ProtobufKafkaSerializer "$1" 'descriptors: "bill.desc", message: "Bill", datum: "total { cents: 5 }"' <<<'{}'
}
decode() { avro-decode --pass-others "$@" | json-decode --pass-others "$@" | pb-decode "$@"; }

avro_record name '"string"' >order.avsc
echo '{"$schema":"http://json-schema.org/draft-07/schema#","type":"object"}' >object.json
echo 'syntax = "proto3"; package p; message Money { int64 cents = 1; }' >money.proto
echo 'syntax = "proto3"; package p; import "money.proto"; message First { int32 x = 1; }
	message Bill { Money total = 1; message Line {} }' >bill.proto
protoc --include_imports -obill.desc bill.proto
printf '%s\n' '{"name":"소나타"}' '{"j":1}' '{"total":{"cents":5}}' >expect
# Artifacts with one text, after which a global id and a content id of one number mean different schemas.
for artifact in "$NAME-a" "$NAME-b" "$NAME-jsonschema-value"; do create default "$artifact" JSON object.json; done >created
WAYS=(global8 global4 content8 content4 globalH contentH)
for way in "${WAYS[@]}"; do write_each_format "$way"; done | serializers 2>log | through_kafka >written
for n in "${!WAYS[@]}"; do sed -n "$((3 * n + 1)),+2p" written >"${WAYS[n]}"; done

test_expect_success 'Avro, JSON and Protobuf are decoded by either id, of either width or in a header' '
	for way in global8 global4 content8 content4; do
		decode --apicurio-id $way <$way | fields | test_cmp expect -
	done
	for way in global8 globalH contentH; do
		decode <$way | tee $way.decoded | fields | test_cmp expect -
	done
	curl -fsS "$SCHEMA_REGISTRY_URL/groups/default/artifacts/$NAME-avro-value/meta" >meta
	jq -e ".globalId != .contentId" meta
	head -qn 1 globalH.decoded contentH.decoded | jq -r ._pipe.schema_id |
		test_lines "global:$(jq .globalId meta)" "content:$(jq .contentId meta)"
'

test_expect_success "a URL of version 3 means what that version's serializers send" '
	decode -r "${SCHEMA_REGISTRY_URL%2}3/" <content4 | fields | test_cmp expect -
'

test_expect_success 'a wrong API or width is a dead letter that names the right one, and can be replayed' '
	for way in global8 globalH; do
		head -n 1 $way | avro-decode -r "$CCOMPAT" | tee dead | grep "framed for Apicurio: give -r URL/apis/registry/v2"
		gcs-put "landed-$way" <dead
		dlq-retry "landed-$way" | avro-decode | fields | test_lines "$(head -n 1 expect)"
	done
	head -n 1 content4 | avro-decode | grep "4 bytes: give --apicurio-id global4 or content4"
	head -n 1 global8 | avro-decode --apicurio-id content4 | grep "8 bytes: give --apicurio-id global8 or content8"
	test_expect_code 1 avro-decode -r "${SCHEMA_REGISTRY_URL/apis/wrong/apis}" global8 2>err
	test_grep "check the URL" err
	test_expect_code 2 avro-decode -r "$CCOMPAT" --apicurio-id global8
'

test_expect_success "keys have headers of their own, and Avro's JSON encoding is refused by name" '
	{ write_avro globalH "key: true" && ENCODING=JSON write_avro globalH; } | serializers |
		jq -c "._pipe |= if .key_b64 then .value = null else . end" | through_kafka | avro-decode --key |
		jq -r "._pipe | .error.message // .key.name" |
		test_lines 소나타 "the value is in Avro'\''s JSON encoding, and only the binary one is read"
'

test_expect_success "Apicurio's deserializers read what is encoded, and no stale header is left" '
	avro() { job avro.AvroKafkaDeserializer "$1" ""; }
	protobuf() { job protobuf.ProtobufKafkaDeserializer "$1" ""; }
	head -n 1 contentH.decoded >row
	avro-encode row | grep "give --id-in-header, or --apicurio-id content8"
	avro-encode --apicurio-id content8 row | tee encoded | jq ._pipe.headers | test_lines null
	{
		avro content8 <encoded
		avro-encode --id-in-header row | avro contentH
		avro-encode --subject "$NAME-avro-value" row | avro global8
		avro-encode --subject "$NAME-avro-value:1" --apicurio-id content4 row | avro content4
		avro-encode --id "global:$(jq .globalId meta)" --id-in-header row | avro globalH
		tail -n 1 global8.decoded | pb-encode -m Bill | protobuf global8
		tail -n 1 contentH.decoded | pb-encode -m Bill --id-in-header | protobuf contentH
	} | serializers | uniq -c | sed "s/^ *//" | test_lines "5 {\"name\": \"소나타\"}" "2 p.Bill total { cents: 5 }"
	test_expect_code 1 pb-encode --subject "$NAME-protobuf-value" -m Bill.Line 2>err
	test_grep "can name only a top-level message" err
'

test_expect_success 'nested and well-known types, which its serializers register apart, are put together' '
	RECORD=shop.Envelope avro_record before "[\"null\",$(RECORD=shop.Value avro_record id \"int\" \
		source "$(RECORD=io.Source avro_record lsn \"long\")")]" after "[\"null\",\"shop.Value\"]" source \"io.Source\" >envelope.avsc
	echo "syntax = \"proto3\"; import \"google/protobuf/timestamp.proto\";
		message Event { google.protobuf.Timestamp at = 1; map<string, int32> tags = 2; }" >event.proto
	protoc --include_imports -oevent.desc event.proto
	{
		NAME=$NAME-nested job avro.AvroKafkaSerializer globalH "avro: \"envelope.avsc\",
			datum: {before: null, after: {\"shop.Value\": {id: 1, source: {lsn: 2}}}, source: {lsn: 3}}" <<<{}
		NAME=$NAME-nested job protobuf.ProtobufKafkaSerializer global8 "descriptors: \"event.desc\", message: \"Event\",
			datum: \"at { seconds: 1 } tags { key: \\\"k\\\" value: 2 }\"" <<<{}
	} | serializers | through_kafka | decode | fields | test_lines \
		"{\"before\":null,\"after\":{\"id\":1,\"source\":{\"lsn\":2}},\"source\":{\"lsn\":3}}" \
		"{\"at\":\"1970-01-01T00:00:01Z\",\"tags\":{\"k\":2}}"
'

test_expect_success 'references are followed into other groups, whatever their versions are called' '
	RECORD=Inner avro_record n \"int\" >inner.avsc
	RECORD=Outer avro_record inner \"Inner\" >outer.avsc
	create "$NAME" "a b" AVRO inner.avsc
	create "$NAME" outer AVRO outer.avsc "{groupId: env.NAME, artifactId: \"a b\", version: \"1.0.0\", name: \"Inner\"}" >outer
	message 00 "$(printf %016x "$(jq .globalId outer)")" 54 | avro-decode --reader-schema "$NAME/outer" | fields |
		test_lines "{\"inner\":{\"n\":42}}"
	schema-registry get "$NAME/outer" | jq -r ".references[0].subject" | test_lines "$NAME/a b"
'

test_expect_success 'what its own API is not used for works through the other, as the refusal advises' '
	test_expect_code 1 schema-registry register "$NAME-new" inner.avsc 2>err
	test_grep "give its /apis/ccompat URL" err
	schema-registry -r "$CCOMPAT" register "$NAME-new" inner.avsc
	echo "{\"n\":1}" | avro-encode --subject "$NAME-new" | avro-decode | jq .n | test_lines 1
'

test_expect_success 'later batches ask for no schema of any format, nor for a reference' '
	start_standin counter iceberg_catalog.py --upstream "${SCHEMA_REGISTRY_URL%/apis/*}"
	export SCHEMA_REGISTRY_URL=$(<counter.url)/apis/registry/v2 MILLRACE_RUN=$PWD/batches
	for batch in 1 2 3; do
		curl -fsS -d "[]" "$(<counter.url)/_faults"
		cat globalH contentH | decode --typed | fields | test_cmp <(cat expect expect) -
		curl -fsS "$(<counter.url)/_requests" | jq "length > 0"
	done | test_lines true false false
'

test_expect_success 'with a run directory, known ids outlast the registry' '
	use_private_service registry
	export SCHEMA_REGISTRY_URL=${SCHEMA_REGISTRY_URL%/ccompat/*}/registry/v2 MILLRACE_RUN=run
	create default orders AVRO order.avsc
	head -n 1 expect | avro-encode --subject orders >record
	avro-decode --strict record
	private_service kill registry
	avro-decode record | fields | test_lines "$(head -n 1 expect)"
	MILLRACE_RUN="" test_expect_code 75 avro-decode --registry-timeout 100ms record
'

test_done
