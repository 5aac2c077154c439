# Forwards straight to Datadog's intake. Only the sidecar sees the key.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: xray-example
resources:
  - ../../base
secretGenerator:
  - name: datadog
    files:
      - api-key=api-key.secret
    options:
      # The sidecar reads a new key from the same Secret, so its pod and its queue live on.
      disableNameSuffixHash: true
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/initContainers/0/args/-
        value: --forward=datadog=https://intake.profile.$(DD_SITE),api-key-file=/etc/xray-agent/datadog/api-key
      - op: add
        path: /spec/template/spec/initContainers/0/env/-
        value: {name: DD_SITE, value: datadoghq.com}
      - op: add
        path: /spec/template/spec/initContainers/0/volumeMounts/-
        value: {name: datadog, mountPath: /etc/xray-agent/datadog, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: datadog, secret: {secretName: datadog}}
