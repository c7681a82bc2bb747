# KEDA runs a worker for every 20 unfinished tasks, and none when the queue has been empty a while.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  minReplicaCount: 0
  maxReplicaCount: 50
  pollingInterval: 5
  triggers:
    - type: metrics-api
      metadata:
        url: http://server.phasecheck.svc:8080/v1/workers
        valueLocation: queued
        targetValue: "20"
        authMode: bearer
      authenticationRef: {name: read-token}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: read-token}
spec:
  secretTargetRef:
    - {parameter: token, name: phasecheck, key: read-token}
