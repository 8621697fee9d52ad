# ends: failed
# code: invalid-image
# names: feature/login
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
          image: sandbox.local/web:feature/login
          command: [sh, -c, "httpd -f -p 8080"]
