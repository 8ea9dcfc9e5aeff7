# Three shards. The daemon of statefulset.yaml learns from them once its ABLSTREAM_SOURCE is
# replaced by the ABLSTREAM_EVIDENCE_TOPIC below. See docs/scaling.md before changing the number.
apiVersion: v1
kind: Service
metadata:
  name: ablstream-shard
  labels: {app: ablstream-shard}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: ablstream-shard}
  ports:
    - {name: http, port: 8642}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ablstream-shard
spec:
  serviceName: ablstream-shard
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: ablstream-shard}
  template:
    metadata:
      labels: {app: ablstream-shard}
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
            # Kubernetes 1.28 and later put the pod's ordinal in this label.
            - name: ORDINAL
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            - {name: ABLSTREAM_SHARD, value: $(ORDINAL)/3}
            - {name: ABLSTREAM_SOURCE, value: "kafka://kafka:9092/utterances"}
            - {name: ABLSTREAM_EVIDENCE_TOPIC, value: "kafka://kafka:9092/evidence-of-3"}
            - {name: ABLSTREAM_SNAPSHOT_EVERY, value: "300"}
            - {name: ABLSTREAM_STATE, value: /var/lib/ablstream/state}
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
