# ends: ready
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      initContainers:
        - name: proxy
          image: sandbox.local/busybox:1
          restartPolicy: Always
          command: [sh, -c, "httpd -f -p 8080"]
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          command: [sh, -c, "sleep 3"]
