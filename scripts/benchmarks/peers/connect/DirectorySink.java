import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.GZIPOutputStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Lands logs under `bucket` as gzip NDJSON, by type and hour, in batches of `count`. */
public class DirectorySink extends SinkConnector {
    private Map<String, String> settings;

    @Override
    public String version() {
        return "1";
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void start(Map<String, String> settings) {
        this.settings = settings;
    }

    @Override
    public void stop() {}

    @Override
    public Class<? extends Task> taskClass() {
        return Writer.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int most) {
        return List.of(settings);
    }

    public static class Writer extends SinkTask {
        private static final int BUFFER_BYTES = 64 * 1024;

        /** The hour is as in 2025-01-01T09. */
        private record Partition(String type, String hour) {}

        private final Map<Partition, OutputStream> objects = new HashMap<>();
        private final ObjectMapper json = new ObjectMapper();
        private long count;
        private long pending;

        @Override
        public String version() {
            return "1";
        }

        @Override
        public void start(Map<String, String> settings) {
            count = Long.parseLong(settings.get("count"));
        }

        @Override
        public void put(Collection<SinkRecord> records) {
            try {
                for (SinkRecord record : records) write(record);
            } catch (IOException error) {
                throw new ConnectException(error);
            }
            pending += records.size();
            if (pending >= count)
                context.requestCommit();
        }

        @Override
        public Map<TopicPartition, OffsetAndMetadata> preCommit(
                Map<TopicPartition, OffsetAndMetadata> offsets) {
            if (pending < count)
                return Map.of();
            try {
                for (OutputStream object : objects.values()) object.close();
            } catch (IOException error) {
                throw new ConnectException(error);
            }
            objects.clear();
            pending %= count;
            return offsets;
        }

        @Override
        public void stop() {}

        private void write(SinkRecord record) throws IOException {
            var row = (Map<?, ?>) record.value();
            String time = (String) row.get("timestamp");
            var partition = new Partition((String) row.get("type"), time.substring(0, 13));
            OutputStream object = objects.get(partition);
            if (object == null) {
                object = create(partition);
                objects.put(partition, object);
            }
            object.write(json.writeValueAsBytes(row));
            object.write('\n');
        }

        private static OutputStream create(Partition partition) throws IOException {
            Path folder = Path.of("bucket", "type=" + partition.type,
                    "ymd=" + partition.hour.replace("T", "/hour="));
            Path file = Files.createDirectories(folder).resolve(UUID.randomUUID() + ".json.gz");
            return new BufferedOutputStream(
                    new FastGzip(Files.newOutputStream(file)), BUFFER_BYTES);
        }

        private static class FastGzip extends GZIPOutputStream {
            FastGzip(OutputStream file) throws IOException {
                super(file, BUFFER_BYTES);
                def.setLevel(1);
            }
        }
    }
}
