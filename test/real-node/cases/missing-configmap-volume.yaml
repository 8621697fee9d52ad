# ends: failed
# code: missing-configmap
# names: site-config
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
        - name: config
          configMap: { name: site-config }
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
          volumeMounts:
            - { name: config, mountPath: /config }
