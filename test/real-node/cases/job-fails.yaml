# ends: failed
# code: job-failed
# names: seed data is corrupt
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          command: [sh, -c, "echo seed data is corrupt; exit 2"]
