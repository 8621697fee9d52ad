# ends: failed
# code: missing-storage-class
# names: fast-ssd
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        storageClassName: fast-ssd
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: db
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
