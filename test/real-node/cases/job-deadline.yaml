# ends: failed
# code: deadline-exceeded
# names: deadline
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  activeDeadlineSeconds: 5
  template:
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          command: [sh, -c, "sleep 600"]
