# Replicas that parse with the snapshots of the daemon in statefulset.yaml. See docs/deploy.md.
apiVersion: v1
kind: Service
metadata:
  name: ablstream-replicas
  labels: {app: ablstream-replicas}
spec:
  selector: {app: ablstream-replicas}
  ports:
    - {name: http, port: 8642}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablstream-replicas
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app: ablstream-replicas}
  template:
    metadata:
      labels: {app: ablstream-replicas}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: replica
          image: ablstream:0.2.0
          args: [serve, --snapshot, "http://ablstream:8642"]
          env:
            - name: ABLSTREAM_READ_TOKEN
              valueFrom:
                secretKeyRef: {name: ablstream, key: ABLSTREAM_READ_TOKEN}
          ports:
            - {name: http, containerPort: 8642}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          lifecycle:
            # Requests still arrive until every node has dropped this pod from the Service.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ablstream-replicas
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: ablstream-replicas}
