# ends: failed
# code: job-failed
# names: no such table
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  backoffLimit: 2
  template:
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: OnFailure
      volumes: [{ name: state, emptyDir: {} }]
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          volumeMounts: [{ name: state, mountPath: /state }]
          # The third run stays up, so that the Job's own limit ends it, and takes its pod away.
          command:
            [sh, -c, "echo run >> /state/runs; [ $(wc -l < /state/runs) = 3 ] && sleep 600; echo no such table; exit 4"]
