# ends: failed
# code: crash
# names: no such table
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          command: [sh, -c, "echo no such table; exit 4"]
