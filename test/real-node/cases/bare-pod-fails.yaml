# ends: failed
# code: crash
# names: smoke test failed
apiVersion: v1
kind: Pod
metadata:
  name: smoke
spec:
  terminationGracePeriodSeconds: 1
  restartPolicy: Never
  containers:
    - name: smoke
      image: sandbox.local/busybox:1
      command: [sh, -c, "echo smoke test failed; exit 1"]
