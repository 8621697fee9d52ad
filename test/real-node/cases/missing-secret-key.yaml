# ends: failed
# code: missing-key
# names: DB_PASSWORD
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  db_password: example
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
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: { name: db, key: DB_PASSWORD }
