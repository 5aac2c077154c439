# The agent uploads through the image's own libcurl, and many images have none. So here it writes
# files, which the sidecar takes from a volume. The two containers must run as the same user.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
spec:
  template:
    spec:
      initContainers:
        - name: xray-agent
        - name: copy-xray-agent
          image: localhost/xray-agent:0.1.0
          command:
            - cp
            - /usr/local/lib/libxray_agent.so.1
            - /xray-agent/
          resources:
            limits:
              cpu: 100m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: xray-agent-shared
              mountPath: /xray-agent
      containers:
        - name: redis
          env:
            - name: LD_PRELOAD
              value: /xray-agent/libxray_agent.so.1
            - name: PROFILING_OUTPUT_DIR
              value: /xray-agent/inbox
            - name: PROFILING_HEAP_LIVE_ENABLED
              value: "true"
            - name: PROFILING_CPU_ENABLED
              value: "true"
            - name: DD_SERVICE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['app.kubernetes.io/name']
          volumeMounts:
            - name: xray-agent-shared
              mountPath: /xray-agent
      volumes:
        - name: xray-agent-shared
          emptyDir: {}
