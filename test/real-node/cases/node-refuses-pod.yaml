# ends: failed
# code: node-refused
# names: sysctl
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  backoffLimit: 0
  template:
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      securityContext:
        sysctls: [{ name: net.core.somaxconn, value: "1024" }]
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          command: [sh, -c, "true"]
