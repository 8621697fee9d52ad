# ends: failed
# code: quota-needs-resources
# names: limits.memory
apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
spec:
  hard: { limits.memory: 1Gi }
---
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
          command: [sh, -c, "true"]
