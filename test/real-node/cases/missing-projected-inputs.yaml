# ends: failed
# code: missing-key
# names: site.conf
# names: tls
apiVersion: v1
kind: ConfigMap
metadata:
  name: site
data:
  site_conf: example
---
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
        - name: all
          projected:
            sources:
              - configMap: { name: site, items: [{ key: site.conf, path: site.conf }] }
              - secret: { name: tls }
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
          volumeMounts: [{ name: all, mountPath: /config }]
