#!/usr/bin/env bash
# What the decoders and encoders share.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/codec.sh"

mkdir r
avro_record n '"int"' >r/1.avsc
echo '{"type":"object"}' >r/2.json
echo 'syntax = "proto3"; message A { int32 x = 1; }' >r/3.proto
echo '"string"' >r/4.avsc
json() { message "00 00 00 00 02 $(printf %s "$1" | od -An -v -tx1 | xargs)"; }

test_expect_success 'a decoder replaces the value by fields, and names the schema' '
	echo "{\"_pipe\":{\"offset\":7,\"value_b64\":\"$(b64 00 00 00 00 01 02)\"}}" | avro-decode -r r |
		test_lines "{\"_pipe\":{\"offset\":7,\"schema_id\":1},\"n\":1}"
'

test_expect_success 'tombstones, fields and dead letters pass without a word to the registry' '
	printf "%s\n" "{\"_pipe\":{\"value\":null}}" "{\"a\":1.10}" \
		"{\"_pipe\":{\"value\":\"x\",\"error\":{\"stage\":\"s\",\"message\":\"m\"}}}" >expect
	avro-decode -r absent expect >actual
	test_cmp expect actual
'

test_expect_success 'an unknown id or a missing frame is a dead letter that keeps its bytes' '
	{ message 00 00 00 00 09 02 && message 7f && message 00 00 00 00 && message "" && message 00 ff ff ff ff; } >input
	avro-decode -r r input >actual
	jq -c "del(._pipe.error)" actual | test_cmp input -
	jq -r "._pipe.error.message | sub(\".*: \"; \"\")" actual | test_lines "r has no 9.proto, 9.avsc or 9.json" \
		"it starts with 7f, not 00 or 01" "it ends within the schema'\''s id" "it is empty" "its schema id is negative"
	test_expect_code 1 avro-decode -r r --strict input
'

test_expect_success "given another format's id, each decoder names the right tool" '
	{ message 00 00 00 00 01 02 && json "{\"j\":1}" && message 00 00 00 00 03 00 08 07; } >mixed
	avro-decode -r r mixed | fields_or_error | test_lines "{\"n\":1}" \
		"schema 2 is JSON Schema, not Avro; use json-decode" "schema 3 is Protobuf, not Avro; use pb-decode"
	json-decode -r r mixed | fields_or_error | sed -n 1p | test_lines "schema 1 is Avro, not JSON Schema; use avro-decode"
'

test_expect_success '--pass-others lets decoders be chained, but not an unknown id by' '
	export SCHEMA_REGISTRY_URL=r
	avro-decode --pass-others mixed | json-decode --pass-others | pb-decode --strict | fields_or_error |
		test_lines "{\"n\":1}" "{\"j\":1}" "{\"x\":7}"
	message 7f | avro-decode --pass-others | test_lines "$(message 7f)"
	message 00 00 00 00 09 | avro-decode --pass-others | fields_or_error | grep "schema 9 is unknown"
'

test_expect_success 'json-decode keeps numbers as written, and refuses what is no JSON or has a _pipe' '
	deep=$(printf "[%.0s" $(seq 100))$(printf "]%.0s" $(seq 100))
	for body in "$(printf "{ \"a\" :\n 1.10 }")" "[1]" "{\"\\u005fpipe\":{}}" "$deep"; do json "$body"; done >bodies
	for typed in "" --typed; do
		json-decode -r r $typed bodies | fields_or_error | sed "s/\"_pipe.*\"schema_id\":2},//" |
			test_lines "{\"a\":1.10}" "{\"value\":[1]}" \
			"the value has a field named _pipe, which is reserved" "schema 2: it is nested more than 98 deep"
	done
	test_expect_code 1 json-decode -r r --strict <(json "{")
'

test_expect_success 'json-decode takes a line break out, between whichever tokens it stands' '
	tokens=("{" "\"a\"" : "[" 1 , "{" "}" , "[" "]" "]" , "\"b\"" : "\"x\"" "}")
	for at in $(seq 0 ${#tokens[@]}); do
		json "$(printf %s "${tokens[@]:0:at}" && printf "\r\n" && printf %s "${tokens[@]:at}")"
	done | json-decode -r r --strict | sed "s/.*schema_id\":2},//" | uniq -c | tr -d " " |
		test_lines "18\"a\":[1,{},[]],\"b\":\"x\"}"
'

test_expect_success '--key decodes keys, those of tombstones too, and only once' '
	echo "{\"_pipe\":{\"key_b64\":\"$(b64 00 00 00 00 01 04)\",\"value\":null}}" >keyed
	echo "{\"_pipe\":{\"key_b64\":\"$(b64 00 00 00 00 04 02 6b)\",\"value_b64\":\"$(b64 00 00 00 00 01 02)\"}}" >>keyed
	avro-decode -r r --key keyed | avro-decode -r r --key >decoded
	test_lines <decoded "{\"_pipe\":{\"value\":null,\"key\":{\"n\":2},\"key_schema_id\":1}}" \
		"{\"_pipe\":{\"schema_id\":1,\"key\":\"k\",\"key_schema_id\":4},\"n\":1}"
'

test_expect_success 'a key that fails leaves the value undecoded' '
	echo "{\"_pipe\":{\"key\":\"plain\",\"value_b64\":\"$(b64 00 00 00 00 01 02)\"}}" >input
	avro-decode -r r --key input >actual
	jq -c "del(._pipe.error)" actual | test_cmp input -
	test_grep "key: the key has no schema id" actual
'

test_expect_success 'an encoder goes by the ids that the decoder left' '
	avro-encode -r r --key decoded | jq -Sc . | test_cmp <(jq -Sc . keyed) -
	echo "{\"n\":1}" | avro-encode -r r | value_hex | grep "names no schema in _pipe.schema_id"
'

header() { echo "{\"name\":\"__value_schema_id\",\"value_b64\":\"$(b64 "$@")\"}"; }

test_expect_success 'the last id header counts, also for a value that kconsume has inlined' '
	echo "{\"_pipe\":{\"headers\":[$(header 00 00 00 00 09),$(header 00 00 00 00 01)],\"value_b64\":\"Ag==\"}}" >headed
	avro-decode -r r headed | avro-decode -r r --strict | jq -c "[._pipe.schema_id, .n]" | test_lines "[1,1]"
	echo "{\"_pipe\":{\"headers\":[$(header 00 00 00 00 02)]},\"j\":1}" | json-decode -r r |
		jq -c "[._pipe.schema_id, .j]" | test_lines "[2,1]"
'

test_expect_success 'an encoder replaces an id header that came with the record' '
	avro-decode -r r headed | avro-encode -r r | test_lines "$(message 00 00 00 00 01 02)"
	avro-decode -r r headed | avro-encode -r r --id-in-header | jq -c "._pipe | .headers[], .value_b64" |
		test_lines "$(header 00 00 00 00 01)" \"Ag==\"
'

test_expect_success 'a schema file is looked up under --subject, and added only with --register' '
	avro_record m \"int\" >m.avsc
	echo "{\"m\":1}" >row
	test_expect_code 1 avro-encode -r r --schema m.avsc --subject s row 2>err
	test_grep "not registered under s; --register adds it" err
	avro-encode -r r --schema m.avsc --subject s --register row | value_hex | test_lines "00 00 00 00 05 02"
	for way in "--schema m.avsc --subject s" "--subject s" "--subject s:1" "--id 5"; do
		avro-encode -r r $way row | value_hex | test_lines "00 00 00 00 05 02"
	done
'

test_expect_success 'options that contradict each other are wrong usage' '
	test_expect_code 2 avro-decode
	test_expect_code 2 avro-encode -r r --schema m.avsc
	test_expect_code 2 avro-encode -r r --subject s --register
	test_expect_code 2 avro-encode -r r --subject s --id 5
	test_expect_code 2 avro-encode -r r --id five
	test_expect_code 1 avro-encode -r r --id 3 2>err
	test_grep "use pb-encode" err
'

test_expect_success 'keys, values and tombstones survive a topic' '
	printf "%s\n" "{\"_pipe\":{\"key\":\"k\"},\"m\":1}" "{\"_pipe\":{\"key\":\"k\",\"value\":null}}" >rows
	avro-encode -r r --subject s --key-schema r/4.avsc --key-subject k --register rows >encoded
	kmock -t t:1 -- sh -c "kproduce -t t encoded && kconsume -t t -e" | avro-decode -r r --key |
		jq -c "[._pipe.key, (._pipe | has(\"value\")), .m]" | test_lines "[\"k\",false,1]" "[\"k\",true,null]"
'

test_done
