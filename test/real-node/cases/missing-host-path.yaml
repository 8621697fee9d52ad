# ends: failed
# code: mount-failed
# names: /no/such/folder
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
        - name: data
          hostPath: { path: /no/such/folder, type: Directory }
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
          volumeMounts: [{ name: data, mountPath: /data }]
