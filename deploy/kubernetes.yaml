# NEVER RUN ON A CLUSTER: this file has only been checked against Kubernetes' schemas. It needs Kubernetes 1.27.
#
# Set both images to yours, and make the Secret `lasthit` with the keys LASTHIT_REDIS_URL, LASTHIT_MYSQL_URLS,
# LASTHIT_TOKEN_SECRET and LASTHIT_API_KEY. For each release, migrate before the nodes are replaced:
#
#   kubectl delete job lasthit-migrate --ignore-not-found
#   kubectl apply -f kubernetes.yaml -l app=lasthit-migrate
#   kubectl wait --for=condition=complete --timeout=1h job/lasthit-migrate
#   kubectl apply -f kubernetes.yaml -l app=lasthit
#
# Give players' Ingress only the paths of `frontend players` in haproxy.cfg: not the API, /console or /metrics.
apiVersion: batch/v1
kind: Job
metadata: { name: lasthit-migrate, labels: { app: lasthit-migrate } }
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: migrate
          image: registry.example.com/lasthit:1
          args: [migrate]
          envFrom: [{ secretRef: { name: lasthit } }]
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: lasthit, labels: { app: lasthit } }
spec:
  replicas: 3
  selector: { matchLabels: { app: lasthit } }
  strategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }
  template:
    metadata: { labels: { app: lasthit } }
    spec:
      # A drain takes up to 30 s. It begins by serving on for 5 s, so it needs no preStop hook.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: lasthit } }
      containers:
        - name: lasthit
          image: registry.example.com/lasthit:1
          envFrom: [{ secretRef: { name: lasthit } }]
          ports: [{ name: http, containerPort: 7400 }]
          # A node uses one core. A limit on CPU would throttle it in mid-fight.
          resources: { requests: { cpu: "1", memory: 512Mi }, limits: { memory: 2Gi } }
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 30 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 2, timeoutSeconds: 5 }
          # Not /readyz: restarting a node does not bring a store back.
          livenessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 10, timeoutSeconds: 5 }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: v1
kind: Service
metadata: { name: lasthit, labels: { app: lasthit } }
spec:
  selector: { app: lasthit }
  ports: [{ name: http, port: 7400, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: lasthit, labels: { app: lasthit } }
spec:
  maxUnavailable: 1
  # While a store is down no node is ready, which must not block the draining of a machine.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: { matchLabels: { app: lasthit } }
