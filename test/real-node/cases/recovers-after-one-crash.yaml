# ends: ready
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
      volumes:
        - name: state
          emptyDir: {}
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command:
            [
              sh,
              -c,
              "if [ -e /state/up ]; then httpd -f -p 8080; else touch /state/up; echo database is not up yet; exit 1; fi",
            ]
          volumeMounts:
            - { name: state, mountPath: /state }
          readinessProbe:
            tcpSocket: { port: 8080 }
            periodSeconds: 1
