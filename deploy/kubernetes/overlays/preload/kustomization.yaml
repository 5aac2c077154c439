# Profiles an image that was never built for the agent. Put your Deployment in place of redis.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: xray-example
resources:
  - ../../namespace
  - redis.yaml
components:
  - ../../sidecar
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/initContainers/0/args/-
        value: --inbox=/xray-agent/inbox
      - op: add
        path: /spec/template/spec/initContainers/0/volumeMounts/-
        value: {name: xray-agent-shared, mountPath: /xray-agent}
  - path: preload.yaml
