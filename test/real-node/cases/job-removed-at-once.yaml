# ends: ready
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          command: [sh, -c, "true"]
