apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: xray-agent
          image: localhost/xray-agent:0.1.0
          # A native sidecar: up before the application, and stopped only after its last upload.
          restartPolicy: Always
          args:
            - serve
            # For the application and for kubectl port-forward, without the token.
            - --listen=127.0.0.1:8126
            - --trust-loopback
            # For the kubelet's probes, and for scrapers that have the token.
            - --listen=0.0.0.0:8127
            - --token-file=/etc/xray-agent/token/token
            - --data=/var/lib/xray-agent
            # Each below its limit in this file, for what the server does not count.
            - --max-size=256MiB
            - --max-memory=160MiB
            # Leaves the application 15 s of the usual grace period of 30 s.
            - --drain-timeout=15s
            - --tag=pod_name:$(POD_NAME)
            - --tag=kube_namespace:$(POD_NAMESPACE)
            - --tag=kube_node:$(NODE_NAME)
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: profiles
              containerPort: 8127
          # No readiness probe: a sidecar that is not ready takes the whole pod out of service,
          # and a full disk of profiles is no reason to.
          startupProbe:
            httpGet:
              path: /healthz
              port: profiles
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: profiles
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              cpu: 500m
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: xray-agent-data
              mountPath: /var/lib/xray-agent
            - name: xray-agent-token
              mountPath: /etc/xray-agent/token
              readOnly: true
      volumes:
        - name: xray-agent-data
          emptyDir:
            sizeLimit: 512Mi
        - name: xray-agent-token
          secret:
            secretName: xray-agent-token
