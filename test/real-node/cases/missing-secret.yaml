# ends: failed
# code: missing-secret
# names: jwt-secret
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
            - name: JWT_KEY
              valueFrom:
                secretKeyRef: { name: jwt-secret, key: JWT_KEY }
