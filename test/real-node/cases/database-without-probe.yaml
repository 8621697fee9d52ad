# ends: ready
# The database looks ready at once, and the app exits until it really is.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
spec:
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: db
          image: sandbox.local/busybox:1
          command: [sh, -c, "sleep 30; httpd -f -p 5432"]
---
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
      volumes: [{ name: state, emptyDir: {} }]
      containers:
        - name: web
          image: sandbox.local/busybox:1
          volumeMounts: [{ name: state, mountPath: /state }]
          command:
            - sh
            - -c
            - |
              [ -f /state/first ] || date +%s > /state/first
              [ $(expr $(date +%s) - $(cat /state/first)) -ge 28 ] || { echo 'connection refused'; exit 1; }
              httpd -f -p 8080
