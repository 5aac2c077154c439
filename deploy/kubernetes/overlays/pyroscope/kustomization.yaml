# Forwards to the Service `pyroscope` in the namespace `pyroscope`. For one that wants credentials,
# mount a Secret as the Datadog overlay does, and add ,basic-auth-file=PATH or ,tenant=NAME.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/initContainers/0/args/-
        value: --forward=pyroscope=http://pyroscope.pyroscope.svc:4040
