# ends: failed
# code: evicted
# names: scratch
apiVersion: v1
kind: Pod
metadata:
  name: cache
spec:
  terminationGracePeriodSeconds: 1
  volumes:
    - name: scratch
      emptyDir: { sizeLimit: 1Mi }
  containers:
    - name: cache
      image: sandbox.local/busybox:1
      command: [sh, -c, "dd if=/dev/zero of=/scratch/file bs=1M count=4; sleep 600"]
      volumeMounts: [{ name: scratch, mountPath: /scratch }]
      readinessProbe:
        tcpSocket: { port: 8080 }
