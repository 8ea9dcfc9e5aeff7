# One daemon. It needs the Secret `ablstream` with the three tokens: see docs/deploy.md.
apiVersion: v1
kind: Service
metadata:
  name: ablstream
  labels: {app: ablstream}
spec:
  clusterIP: None
  # /readyz fails while Kafka is down, and snapshots must still be served then.
  publishNotReadyAddresses: true
  selector: {app: ablstream}
  ports:
    - {name: http, port: 8642}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ablstream
spec:
  serviceName: ablstream
  # A second replica would learn the same topic again, with class ids of its own.
  replicas: 1
  # Otherwise a pod that is not ready, say for a wrong address, is never replaced by its fix.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: ablstream}
  template:
    metadata:
      labels: {app: ablstream}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ablstream
          image: ablstream:0.2.0
          args: [run]
          env:
            - {name: ABLSTREAM_SOURCE, value: "kafka://kafka:9092/utterances"}
            # A folder of our own: the root of a volume belongs to root, and holds lost+found.
            - {name: ABLSTREAM_STATE, value: /var/lib/ablstream/state}
            - {name: ABLSTREAM_MEMORY_MB, value: "3072"}
          envFrom:
            - secretRef: {name: ablstream}
          ports:
            - {name: http, containerPort: 8642}
          resources:
            requests: {cpu: "1", memory: 3584Mi}
            limits: {memory: 3584Mi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/ablstream}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
