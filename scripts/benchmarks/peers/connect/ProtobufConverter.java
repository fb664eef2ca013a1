import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor.JavaType;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.Converter;

/**
 * Turns a bench.Log into schemaless maps with the values of Protobuf's JSON mapping. That spares
 * Connect from building and validating a Struct for each message. With `typed`, longs and times
 * stay what they are, so that a sink with columns need not parse them again.
 */
public class ProtobufConverter implements Converter {
    private Descriptor log;
    private Descriptor timestamp;
    private boolean isTyped;

    @Override
    public void configure(Map<String, ?> settings, boolean isKey) {
        var files = new ArrayList<FileDescriptor>();
        try {
            byte[] set = Files.readAllBytes(Path.of((String) settings.get("descriptors")));
            for (var file : FileDescriptorSet.parseFrom(set).getFileList())
                files.add(FileDescriptor.buildFrom(file, files.toArray(new FileDescriptor[0])));
        } catch (IOException | DescriptorValidationException error) {
            throw new DataException(error);
        }
        isTyped = "true".equals(settings.get("typed"));
        log = files.get(files.size() - 1).findMessageTypeByName("Log");
        timestamp = log.findFieldByName("timestamp").getMessageType();
    }

    @Override
    public SchemaAndValue toConnectData(String topic, byte[] value) {
        try {
            return new SchemaAndValue(null, fields(DynamicMessage.parseFrom(log, value)));
        } catch (IOException error) {
            throw new DataException(error);
        }
    }

    @Override
    public byte[] fromConnectData(String topic, Schema schema, Object value) {
        throw new UnsupportedOperationException("this converter is for sinks");
    }

    private Map<String, Object> fields(Message message) {
        var fields = new HashMap<String, Object>();
        for (var entry : message.getAllFields().entrySet()) {
            FieldDescriptor field = entry.getKey();
            Object value = entry.getValue();
            fields.put(field.getName(),
                    field.isRepeated() ? items(field, (List<?>) value) : single(field, value));
        }
        return fields;
    }

    private List<Object> items(FieldDescriptor field, List<?> values) {
        var items = new ArrayList<Object>(values.size());
        for (Object value : values) items.add(single(field, value));
        return items;
    }

    private Object single(FieldDescriptor field, Object value) {
        if (field.getJavaType() == JavaType.MESSAGE)
            return field.getMessageType() == timestamp ? time((Message) value)
                                                       : fields((Message) value);
        if (field.getJavaType() == JavaType.ENUM)
            return ((EnumValueDescriptor) value).getName();
        return field.getJavaType() == JavaType.LONG && !isTyped ? value.toString() : value;
    }

    private Object time(Message message) {
        long seconds = (Long) message.getField(timestamp.findFieldByNumber(1));
        int nanos = (Integer) message.getField(timestamp.findFieldByNumber(2));
        Instant instant = Instant.ofEpochSecond(seconds, nanos);
        return isTyped ? instant.atOffset(ZoneOffset.UTC) : instant.toString();
    }
}
