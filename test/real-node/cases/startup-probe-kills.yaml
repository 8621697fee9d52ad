# ends: failed
# code: startup-probe-failed
# names: startup probe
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
          startupProbe:
            exec: { command: [cat, /tmp/started] }
            periodSeconds: 1
            failureThreshold: 2
