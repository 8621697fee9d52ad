# ends: failed
# code: image-forbidden
# names: registry-login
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
      imagePullSecrets: [{ name: registry-login }]
      containers:
        - name: web
          image: 127.0.0.1:5000/private/web:1
          command: [sh, -c, "httpd -f -p 8080"]
