# ends: failed
# code: hook-failed
# names: postStart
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
          command: [sh, -c, "httpd -f -p 8080"]
          lifecycle:
            postStart:
              exec: { command: [sh, -c, "exit 7"] }
