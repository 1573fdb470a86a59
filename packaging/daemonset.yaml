# brood on every node, writing to the node's /var/lib/brood. Build the image from the Containerfile,
# push it to your registry, and name it below.
apiVersion: v1
kind: Namespace
metadata:
  name: brood
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: brood
  namespace: brood
data:
  brood.conf: |
    interval = 60s
    keep = 7d
    max-size = 1G

    # To push, take the `#` off a line, and name your server.
    #push = pyroscope=http://pyroscope.pyroscope.svc:4040
    #push = otlp=http://otel-collector.opentelemetry.svc:4318

    # If it wants credentials: kubectl -n brood create secret generic brood-push --from-file=headers
    #push-headers = /etc/brood-push/headers
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: brood
  namespace: brood
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: brood
  template:
    metadata:
      labels:
        app.kubernetes.io/name: brood
    spec:
      # brood profiles its own PID namespace and those below it.
      hostPID: true
      # For the node's host name, which profiles carry. brood listens on no port.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # It asks no API: the names of pods are in the runtime's files on the node.
      automountServiceAccountToken: false
      # Or each service would become BROOD_* variables.
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64 # or arm64: that of the image
      tolerations:
        - operator: Exists
      terminationGracePeriodSeconds: 90
      containers:
        - name: brood
          image: localhost/brood:0.1.0
          args: [daemon, --config, /etc/brood/brood.conf]
          securityContext:
            # Without this, runtimes hide parts of /proc and /sys, and keep it from other containers.
            privileged: true
            readOnlyRootFilesystem: true
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
            limits:
              memory: 1Gi
          volumeMounts:
            - name: config
              mountPath: /etc/brood
              readOnly: true
            - name: push
              mountPath: /etc/brood-push
              readOnly: true
            - name: profiles
              mountPath: /var/lib/brood
      volumes:
        - name: config
          configMap:
            name: brood
        - name: push
          secret:
            secretName: brood-push
            optional: true
        - name: profiles
          hostPath:
            path: /var/lib/brood
            type: DirectoryOrCreate
