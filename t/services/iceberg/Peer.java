import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.OutputFileFactory;

/**
 * Another engine: POST /peer/VERB with {"table": NAME or DIRECTORY, "with": ARGUMENT}. It runs in the
 * catalog's process, which spares each test the start of a JVM.
 */
@SuppressWarnings("serial")
class Peer extends HttpServlet {
  private final ObjectMapper mapper = new ObjectMapper();
  private final Catalog catalog;
  private final HadoopTables locations;

  Peer(Catalog catalog, Configuration hadoop) {
    this.catalog = catalog;
    this.locations = new HadoopTables(hadoop);
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
    JsonNode body = mapper.readTree(request.getInputStream());
    String name = body.get("table").asText();
    Object result;
    try {
      Table table = name.startsWith("/") ? locations.load(name) : catalog.loadTable(TableIdentifier.parse(name));
      result = act(table, request.getPathInfo().substring(1), body.path("with"));
    } catch (IOException | RuntimeException failure) {
      failure.printStackTrace();
      response.setStatus(500);
      result = failure.toString();
    }
    mapper.writeValue(response.getOutputStream(), result);
  }

  private Object act(Table table, String verb, JsonNode with) throws IOException {
    long head = table.currentSnapshot() == null ? -1 : table.currentSnapshot().snapshotId();
    switch (verb) {
      case "rows" -> {
        return rows(table, with);
      }
      case "append" -> append(table, with, FileFormat.PARQUET);
      case "append-avro" -> append(table, with, FileFormat.AVRO);
      case "delete-position" -> deletePosition(table, with.asLong());
      case "delete-shared" -> deleteShared(table, with.asLong());
      case "delete-equal" -> deleteEqual(table, with);
      case "set-current" -> table.manageSnapshots().setCurrentSnapshot(with.asLong()).commit();
      case "cherry-pick" -> table.manageSnapshots().cherrypick(with.asLong()).commit();
      case "tag" -> table.manageSnapshots().createTag(with.asText(), head).commit();
      case "branch" -> table.manageSnapshots().createBranch(with.asText(), head).commit();
      case "rewrite-manifests" -> table.rewriteManifests().clusterBy(file -> 0).commit();
      case "expire" -> table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
      case "upgrade" -> table.updateProperties().set("format-version", with.asText()).commit();
      case "rename" -> table.updateSchema().renameColumn(with.get(0).asText(), with.get(1).asText()).commit();
      default -> throw new IllegalArgumentException(verb);
    }
    return null;
  }

  private static List<Object> rows(Table table, JsonNode filter) throws IOException {
    Expression where =
        filter.isObject() ? ExpressionParser.fromJson(filter.toString(), table.schema()) : Expressions.alwaysTrue();
    List<Object> rows = new ArrayList<>();
    try (var records = IcebergGenerics.read(table).where(where).build()) {
      records.forEach(record -> rows.add(Values.toJson(table.schema().asStruct(), record)));
    }
    return rows;
  }

  private static EncryptedOutputFile newFile(Table table, FileFormat format) {
    return OutputFileFactory.builderFor(table, 0, 0).operationId(UUID.randomUUID().toString()).format(format).build()
        .newOutputFile();
  }

  private static StructLike partitionOf(Table table, Record record) {
    PartitionKey key = new PartitionKey(table.spec(), table.schema());
    key.partition(new InternalRecordWrapper(table.schema().asStruct()).wrap(record));
    return table.spec().isUnpartitioned() ? null : key;
  }

  /** A file for each row. */
  private static void append(Table table, JsonNode rows, FileFormat format) throws IOException {
    var writers = new GenericFileWriterFactory.Builder(table).dataFileFormat(format).build();
    AppendFiles append = table.newAppend();
    for (JsonNode row : rows) {
      Record record = (Record) Values.fromJson(table.schema().asStruct(), row);
      var writer = writers.newDataWriter(newFile(table, format), table.spec(), partitionOf(table, record));
      writer.write(record);
      writer.close();
      append.appendFile(writer.toDataFile());
    }
    append.commit();
  }

  /** That row of every file. */
  private static void deletePosition(Table table, long position) throws IOException {
    var writers = new GenericFileWriterFactory.Builder(table).build();
    RowDelta delta = table.newRowDelta();
    for (FileScanTask task : table.newScan().planFiles()) {
      DataFile file = task.file();
      var writer = writers.newPositionDeleteWriter(newFile(table, FileFormat.PARQUET), task.spec(), file.partition());
      writer.write(PositionDelete.<Record>create().set(file.location(), position));
      writer.close();
      delta.addDeletes(writer.toDeleteFile());
    }
    delta.commit();
  }

  /** The same by one file that names them all, in a table without partitions. */
  private static void deleteShared(Table table, long position) throws IOException {
    var paths = new TreeSet<String>();
    table.newScan().planFiles().forEach(task -> paths.add(task.file().location()));
    var writer = new GenericFileWriterFactory.Builder(table).build()
        .newPositionDeleteWriter(newFile(table, FileFormat.PARQUET), table.spec(), null);
    paths.forEach(path -> writer.write(PositionDelete.<Record>create().set(path, position)));
    writer.close();
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  /** By the column n, in a table without partitions. */
  private static void deleteEqual(Table table, JsonNode row) throws IOException {
    Schema key = table.schema().select("n");
    var writer = new GenericFileWriterFactory.Builder(table).equalityDeleteRowSchema(key)
        .equalityFieldIds(new int[] {key.findField("n").fieldId()}).build()
        .newEqualityDeleteWriter(newFile(table, FileFormat.PARQUET), table.spec(), null);
    writer.write((Record) Values.fromJson(key.asStruct(), row));
    writer.close();
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }
}
