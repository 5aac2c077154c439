# The example service with a sidecar that keeps its profiles and forwards them nowhere.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: xray-example
resources:
  - ../namespace
  - shop.yaml
components:
  - ../sidecar
