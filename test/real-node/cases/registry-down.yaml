# ends: failed
# code: registry-unavailable
# names: 127.0.0.1:5999/web:1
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
          image: 127.0.0.1:5999/web:1
          command: [sh, -c, "httpd -f -p 8080"]
