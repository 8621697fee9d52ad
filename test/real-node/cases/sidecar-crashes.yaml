# ends: failed
# code: crash
# names: sidecar proxy
# names: bad upstream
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
      initContainers:
        - name: proxy
          image: sandbox.local/busybox:1
          restartPolicy: Always
          command: [sh, -c, "echo bad upstream; exit 1"]
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
