# ends: failed
# code: out-of-memory
# names: 16Mi
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "exec tail /dev/zero"]
          resources:
            limits: { memory: 16Mi }
