# ends: failed
# code: quota-exceeded
# names: quota
apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
spec:
  hard: { requests.memory: 64Mi }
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
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
          resources:
            requests: { memory: 1Gi }
