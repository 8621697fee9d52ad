# ends: failed
# code: crash
# names: DATABASE_URL is not set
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
          command: [sh, -c, 'echo booting; echo "fatal: DATABASE_URL is not set" >&2; exit 1']
