# ends: failed
# code: image-not-found
# names: missing/web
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
          image: 127.0.0.1:5000/missing/web:fix-login
          command: [sh, -c, "httpd -f -p 8080"]
