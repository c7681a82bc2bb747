apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector:
    matchLabels: {app: phasecheck-worker}
  template:
    metadata:
      labels: {app: phasecheck-worker}
    spec:
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 950
        fsGroup: 950
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: phasecheck
          command:
            - phasecheck-worker
            - --server=tcp://server:5555
            - --key=/keys/worker.key
            - --threads=4
            - --drain=80
            - --log-format=json
          # Each thread may take 1.25 times a job's `memory`, and 256 MiB more.
          resources:
            requests: {cpu: "4", memory: 4Gi}
            limits: {memory: 22Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: key, mountPath: /keys, readOnly: true}
      volumes:
        - name: key
          secret:
            secretName: phasecheck
            items: [{key: worker.key, path: worker.key}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: workers-reach-only-the-broker}
spec:
  podSelector:
    matchLabels: {app: phasecheck-worker}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 5555}]
      to:
        - podSelector:
            matchLabels: {app: phasecheck-server}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
