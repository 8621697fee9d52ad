# ends: failed
# code: probe-wrong-port
# names: 9090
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
          ports: [{ containerPort: 8080 }]
          readinessProbe:
            tcpSocket: { port: 9090 }
            periodSeconds: 2
