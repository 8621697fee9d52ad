# ends: failed
# code: probe-wrong-port
# names: htpp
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
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe:
            tcpSocket: { port: htpp }
            periodSeconds: 2
