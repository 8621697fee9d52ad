# ends: failed
# code: missing-service-account
# names: db-account
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: db-account
      containers:
        - name: db
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
