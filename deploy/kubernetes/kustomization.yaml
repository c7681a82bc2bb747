# docs/service/operation.md says which secrets these need. Set the image to the one that you have pushed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: phasecheck
resources: [server.yaml, workers.yaml, scaling.yaml]
images:
  - {name: phasecheck, newName: phasecheck, newTag: 0.1.0}
