# ends: failed
# code: crash
# names: migration 0042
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
        - name: migrate
          image: sandbox.local/busybox:1
          command: [sh, -c, 'echo "migration 0042 failed"; exit 3']
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
