import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** Replaces a log's member_id by its HMAC, and names its table in a field that no table has. */
public class HashAndRoute implements Transformation<SinkRecord> {
    private static final String ALGORITHM = "HmacSHA256";

    private Mac mac;

    @Override
    public void configure(Map<String, ?> settings) {
        try {
            byte[] secret = Files.readAllBytes(Path.of((String) settings.get("secret.file")));
            mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(secret, ALGORITHM));
        } catch (IOException | GeneralSecurityException error) {
            throw new ConnectException(error);
        }
    }

    @Override
    @SuppressWarnings("unchecked")
    public SinkRecord apply(SinkRecord record) {
        var log = (Map<String, Object>) record.value();
        String member = ((String) log.get("type")).toLowerCase(Locale.ROOT);
        var event = (Map<String, Object>) log.get(member);
        byte[] digest = mac.doFinal(event.get("member_id").toString().getBytes());
        event.put("member_id", HexFormat.of().formatHex(digest));
        log.put("table", "connect." + member);
        return record;
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void close() {}
}
