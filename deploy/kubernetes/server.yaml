apiVersion: apps/v1
kind: Deployment
metadata: {name: server}
spec:
  replicas: 2
  selector:
    matchLabels: {app: phasecheck-server}
  template:
    metadata:
      labels: {app: phasecheck-server}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 950
        fsGroup: 950
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: phasecheck
          command:
            - phasecheck-server
            - --listen=0.0.0.0:8080
            - --broker=tcp://0.0.0.0:5555
            - --workers=0
            # A task that no pod can run would keep pods running for as long as it waits.
            - --max-worker-wait=600
            - --log-format=json
          env:
            - name: PHASECHECK_DATABASE
              valueFrom:
                secretKeyRef: {name: phasecheck, key: database}
          ports:
            - {name: http, containerPort: 8080}
            - {name: broker, containerPort: 5555}
          # A migration may take a while.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: uploads, mountPath: /tmp}
      volumes:
        - {name: uploads, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: server}
spec:
  selector: {app: phasecheck-server}
  ports:
    - {name: http, port: 8080}
    - {name: broker, port: 5555}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-workers-reach-the-broker}
spec:
  podSelector:
    matchLabels: {app: phasecheck-server}
  ingress:
    - ports: [{port: http}]
    - ports: [{port: broker}]
      from:
        - podSelector:
            matchLabels: {app: phasecheck-worker}
