# ends: failed
# code: limit-range
# names: 64Mi
apiVersion: v1
kind: LimitRange
metadata:
  name: small
spec:
  limits: [{ type: Container, max: { memory: 64Mi } }]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: { app: agent }
  template:
    metadata:
      labels: { app: agent }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: agent
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
          resources:
            limits: { memory: 1Gi }
