"""usage: spark_engine.py CATALOG. Answers each line: upsert TABLE EVENTS, or scan TABLE."""

import os
import sys

from pyspark.sql import SparkSession

SETTINGS = {
    "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.lake.type": "rest",
    "spark.sql.catalog.lake.uri": sys.argv[1],
    "spark.sql.catalog.lake.cache-enabled": "false",
    "spark.sql.catalog.lake.rest-metrics-reporting-enabled": "false",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.driver.extraClassPath": os.environ["SPARK_ICEBERG_JAR"],
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "3g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
}
MERGE = """MERGE INTO lake.{} t USING changes s ON t.id = s.id
    WHEN MATCHED AND s._seq >= t._seq THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
CHANGE = (
    "payload.after.*",
    "printf('8%015X', payload.source.lsn) AS _seq",
    "timestamp_millis(payload.source.ts_ms) AS _source_ts",
)

spark = SparkSession.builder.master("local[1]").config(map=SETTINGS).getOrCreate()
spark.sparkContext.setLogLevel("OFF")
for line in sys.stdin:
    verb, name, *files = line.split()
    table = spark.table(f"lake.{name}")
    if verb == "scan":
        table.write.format("noop").mode("overwrite").save()
    else:
        row = table.drop("_seq", "_source_ts").schema.simpleString()
        wanted = f"payload struct<after: {row}, source: struct<lsn: long, ts_ms: long>>"
        events = spark.read.schema(wanted).json(files[0])
        events.selectExpr(*CHANGE).createOrReplaceTempView("changes")
        spark.sql(MERGE.format(name))
    print(flush=True)
