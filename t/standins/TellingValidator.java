import java.io.IOException;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import org.apache.kafka.common.security.oauthbearer.*;

/** Kafka's own check of a JWT, which also prints "login SUBJECT EXTENSIONS" for each that passes. */
public class TellingValidator extends OAuthBearerValidatorCallbackHandler {
    public void handle(Callback[] callbacks) throws IOException, UnsupportedCallbackException {
        super.handle(callbacks);
        for (Callback callback : callbacks)
            if (callback instanceof OAuthBearerExtensionsValidatorCallback login)
                System.out.println("login " + login.token().principalName() + " "
                        + new java.util.TreeMap<>(login.inputExtensions().map()));
    }
}
