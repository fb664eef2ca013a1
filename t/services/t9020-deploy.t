#!/bin/bash
# The examples in scripts/deploy pass their own validators, and fit the tools.
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=../lib/bigquery.sh
. "$T/lib/bigquery.sh"
# shellcheck source=../lib/mirror.sh
. "$T/lib/mirror.sh"
# shellcheck source=../lib/kafka.sh
. "$T/lib/kafka.sh"
# shellcheck source=../lib/stores.sh
. "$T/lib/stores.sh"

use_service kafka promtool
use_python
export DEPLOY=$ROOT/scripts/deploy

test_expect_success 'systemd accepts the unit without a warning' '
	mkdir -p etc/landing
	cp "$DEPLOY/landing" etc/landing/run
	sed "s|/etc/millrace|$PWD/etc|" "$DEPLOY/millrace@.service" >millrace@landing.service
	systemd-analyze verify --man=no ./millrace@landing.service 2>&1 | test_lines
'

test_expect_success 'cron accepts the crontab' '
	crontab -n "$DEPLOY/crontab"
'

test_expect_success 'the Deployment fits the schema of Kubernetes, which a misspelt field does not' '
	"$VENV/bin/kubernetes-validate" --strict "$DEPLOY/deployment.yaml"
	sed s/replicas:/replica:/ "$DEPLOY/deployment.yaml" >misspelt.yaml
	test_expect_code 1 "$VENV/bin/kubernetes-validate" --strict misspelt.yaml
'

test_expect_success 'each alert is silent while all is well, and fires on its fault' '
	"$PROMTOOL" check rules "$DEPLOY/alerts.yaml"
	"$PROMTOOL" test rules "$T/services/alerts-test.yaml"
'

test_expect_success 'the commands of the crontab land the logs' '
	topic=$(new_topic deploy 2)
	export SCHEMA_REGISTRY_URL=$ROOT/scripts/sample/registry DESTINATION=bucket METRICS_DIRECTORY=$PWD/metrics
	mkdir metrics bin
	own_names="s/-G landing/-G $topic/; s/-t logs/-t $topic/"
	sed "$own_names" "$DEPLOY/landing" >bin/landing
	chmod +x bin/landing
	pb-encode --id 1 "$ROOT/scripts/sample/logs.ndjson" | kproduce -t "$topic"
	grep "^\*" "$DEPLOY/crontab" | cut -d " " -f 6- | sed "$own_names" >jobs.sh
	PATH=$PWD/bin:$PATH sh -e jobs.sh
	zcat bucket/*/*/*/*.json.gz | wc -l | test_lines 6
'

# From here on the script keeps its own names, on a cluster of its own; the bucket wants a token of the key.
export real_brokers=$KAFKA_BROKERS
start_kmock -t logs
export SCHEMA_REGISTRY_URL=$ROOT/scripts/sample/registry
pb-encode --id 1 "$ROOT/scripts/sample/logs.ndjson" | kproduce -t logs
openssl genpkey -quiet -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out key.pem
openssl pkey -in key.pem -pubout -out public.pem
start_standin tokens tokens.py --public-key public.pem
use_gcs_standin --token 'account-[0-9]+'
mkdir secrets
jq -n --rawfile key key.pem --arg uri "$(<tokens.url)/token" '{type: "service_account", token_uri: $uri,
	client_email: "lander@example.test", private_key_id: "k1", private_key: $key}' >secrets/google.json
echo client.id=landing >secrets/kafka.conf

# localized NAME: what an example sets or runs, one word a line, with our places for its own.
localized() {
	sed -E "s|kafka:9092|$KAFKA_BROKERS|; s|http://registry:8081|$SCHEMA_REGISTRY_URL|; s|gs://log|&/$1|
		s#=(%d|/secrets)/#=$PWD/secrets/#; s/(0.0.0.0|127.0.0.1):9464/127.0.0.1:$(<"$1.port")/"
}

# in_pod FILTER: jq on the pod's one container.
in_pod() {
	"$VENV/bin/python" -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' <"$DEPLOY/deployment.yaml" |
		jq -r ".spec.template | . as \$pod | .spec.containers[] | $1"
}

for name in pod unit; do free_port >$name.port; done
in_pod '.env[] | "\(.name)=\(.value)"' | localized pod >pod.env
in_pod '.args[]' | localized pod >pod.args
{ sed -n 's/^Environment=//p' "$DEPLOY/millrace@.service" && grep -v '^#' "$DEPLOY/landing.env"; } | localized unit >unit.env
sed -n 's/^ExecStart=[^ ]* //p' "$DEPLOY/millrace@.service" | tr ' ' '\n' >unit.args

# launch NAME SETTING OPTION...: `landing` with only what the example sets, and SETTING on top. ${VARIABLE} is as in systemd.
launch() {
	local settings arguments
	mapfile -t settings <"$1.env"
	mapfile -t arguments <"$1.args"
	exec env -i PATH="$PATH" NO_GCE_CHECK=true STORAGE_EMULATOR_HOST="$STORAGE_EMULATOR_HOST" "${settings[@]}" "$2" \
		bash -c "exec \"\$0\" ${arguments[*]} \"\$@\"" "$DEPLOY/landing" "${@:3}"
}

test_expect_success 'landing try shows the records with their paths, and commits nothing' '
	"$DEPLOY/landing" try | jq -r "._pipe.path | startswith(\"type=\")" | uniq -c | xargs | test_lines "6 true"
	has_committed landing logs null
'

test_expect_success 'the pod and the unit land the logs, answer the probes, and stop on SIGTERM' '
	in_pod "[.ports[0].containerPort, \$pod.metadata.annotations[\"prometheus.io/port\"], (.args[-1] | ltrimstr(\"0.0.0.0:\"))] | map(tonumber) | unique | length" | test_lines 1
	declare -A pid
	for name in pod unit; do
		test_spawn launch $name A=1 -G $name --max-records 6 2>$name.log
		pid[$name]=$!
	done
	for name in pod unit; do
		wait_until grep -q "batch 1 committed" $name.log
		for path in $(in_pod ".startupProbe, .livenessProbe | .httpGet.path"); do curl -fsS "127.0.0.1:$(<$name.port)$path"; done
		curl -fsS "127.0.0.1:$(<$name.port)/metrics" >metrics/$name.prom
		kill "${pid[$name]}"
		wait "${pid[$name]}"
		GOOGLE_APPLICATION_CREDENTIALS=secrets/google.json gcs-cat gs://log/$name | wc -l | test_lines 6
	done
	jq -r ".event // empty" pod.log | test_lines start assigned batch stop
'

test_expect_success 'each variable that they set has an effect: with a wrong value, the run fails over it' '
	for name in pod unit; do
		for variable in $(cut -d = -f 1 $name.env); do
			wrong=/dev/null/wrong
			[ $variable != KAFKA_BROKERS ] || wrong=127.0.0.1:$(free_port)
			if [ $variable = LISTEN ]; then listen=(); else listen=(--listen 127.0.0.1:0); fi
			(launch $name $variable=$wrong -e -G $name-$variable --connect-timeout 3s "${listen[@]}") 2>$name-$variable.err &
			echo "$! $name-$variable.err $wrong"
		done
	done >runs
	wc -l <runs | test_lines 11
	while read -r pid log wrong; do
		wait "$pid" && exit 1
		grep -v "started" "$log" >failure
		test_grep "$wrong|expected HOST:PORT" failure
	done <runs
'

test_expect_success 'the script stops when its messages are not what it expects' '
	export KAFKA_BROKERS=$real_brokers
	topic=$(new_topic other)
	seq 200 | kproduce -t "$topic"
	sed "s/-t logs/-t $topic/" "$DEPLOY/landing" >bin/landing
	DESTINATION=wrong test_expect_code 1 bin/landing -e -G "$topic" 2>err
	test_grep "more than the 20% allowed" err
	has_committed "$topic" "$topic" null
'

test_expect_success 'they write valid metrics, among them all that the alerts use' '
	fresh
	land t "id*:int32" "{id: 1} | c(10)"
	mirror --metrics metrics/mirror.prom
	for file in metrics/*.prom; do "$PROMTOOL" check metrics <"$file"; done
	grep -o "millrace_[a-z_]*" "$DEPLOY/alerts.yaml" | sort -u >used
	grep -ho "^millrace_[a-z_]*" metrics/*.prom | sort -u >written
	comm -23 used written | test_lines
'

test_done
