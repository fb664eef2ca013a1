# Runs the image of the Dockerfile beside this. It needs a secret with two files, of which the first may be empty:
#
#   kubectl create secret generic millrace-landing --from-file=kafka.conf --from-file=google.json
#
# Replicas share the topic's partitions, so more of them than partitions is of no use.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-landing
spec:
  replicas: 2
  selector:
    matchLabels: {app: millrace-landing}
  template:
    metadata:
      labels: {app: millrace-landing}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      # On SIGTERM kconsume ends the batch, waits until that is stored, and commits.
      terminationGracePeriodSeconds: 120
      securityContext: {runAsNonRoot: true, runAsUser: 65534}
      containers:
        - name: landing
          image: registry.example.com/millrace-landing:1
          args: [--log, json, --listen, "0.0.0.0:9464"]
          env:
            - {name: KAFKA_BROKERS, value: "kafka:9092"}
            - {name: KCAT_CONFIG, value: /secrets/kafka.conf}
            - {name: SCHEMA_REGISTRY_URL, value: "http://registry:8081"}
            - {name: DESTINATION, value: "gs://log"}
            - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /secrets/google.json}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 30
          # It fails once a batch is five minutes late; --stuck-after changes that.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: secrets, secret: {secretName: millrace-landing}}
