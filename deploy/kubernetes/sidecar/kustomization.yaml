# Adds the sidecar to every Deployment of the kustomization that names this component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
secretGenerator:
  - name: xray-agent-token
    files:
      - token=token.secret
patches:
  - path: sidecar.yaml
    target:
      kind: Deployment
