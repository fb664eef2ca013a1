# shellcheck shell=bash disable=SC2034,SC2154
# The benchmark's Kafka Connect: Apache's Iceberg sink and the benchmark's own plugins, in a worker
# of 3.9, as that sink fails in one of 4.4.

sources=$ROOT/scripts/benchmarks/peers/connect
version=$(cat "$sources"/*.java "${BASH_SOURCE[0]}" | cksum | cut -d ' ' -f 1)

service_install() {
	local plugins=$prefix/classes/META-INF/services/org.apache.kafka.connect
	fetch_maven "$prefix" org.apache.kafka:connect-runtime:3.9.2 org.apache.iceberg:iceberg-{kafka-connect,parquet,orc}:1.12.0 \
		org.apache.hadoop:hadoop-client-{api,runtime}:3.4.3 com.google.protobuf:protobuf-java:3.25.5 \
		org.slf4j:slf4j-simple:2.0.17 org.slf4j:slf4j-api:2.0.17 com.fasterxml.jackson.core:jackson-{core,databind}:2.21.2 \
		com.fasterxml.jackson.core:jackson-annotations:2.21
	mkdir -p "${plugins%/*}"
	printf '%s\n' DirectorySink org.apache.iceberg.connect.IcebergSinkConnector >"$plugins.sink.SinkConnector"
	echo ProtobufConverter >"$plugins.storage.Converter"
	echo HashAndRoute >"$plugins.transforms.Transformation"
	javac -proc:none -Xlint:all,-path -Werror -cp "$prefix/*" -d "$prefix/classes" "$sources"/*.java
}

service_env() {
	setting CONNECT_CLASSPATH "$prefix/classes:$prefix/*"
}
