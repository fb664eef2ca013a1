# shellcheck shell=bash disable=SC2034,SC2154
# The benchmark's Kafka Connect peer: Apache Kafka's worker, with the benchmark's own plugins.

sources=$ROOT/scripts/benchmarks/peers/connect
version=$(cat "$sources"/*.java "${BASH_SOURCE[0]}" | cksum | cut -d ' ' -f 1)

service_install() {
	local manifests=$prefix/classes/META-INF/services
	fetch_maven "$prefix" org.apache.kafka:connect-runtime:4.4.0 \
		com.google.protobuf:protobuf-java:3.25.5 org.slf4j:slf4j-simple:1.7.36
	mkdir -p "$manifests"
	echo DirectorySink >"$manifests/org.apache.kafka.connect.sink.SinkConnector"
	echo ProtobufConverter >"$manifests/org.apache.kafka.connect.storage.Converter"
	javac -Xlint:all,-path -Werror -cp "$prefix/*" -d "$prefix/classes" "$sources"/*.java
	jar -c -f "$prefix/plugins.jar" -C "$prefix/classes" .
}

service_env() {
	setting CONNECT_CLASSPATH "$prefix/*"
}
