# ends: failed
# code: pod-security
# names: baseline
# names: privileged
# namespace: pod-security.kubernetes.io/enforce=baseline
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
          securityContext: { privileged: true }
