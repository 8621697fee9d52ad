# ends: ready
# names: paused
# names: suspended
# names: no node suits
# names: load balancer
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  paused: true
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 0
  selector:
    matchLabels: { app: worker }
  template:
    metadata:
      labels: { app: worker }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: worker
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  suspend: true
  template:
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
        - name: seed
          image: sandbox.local/busybox:1
          command: [sh, -c, "true"]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: { app: agent }
  template:
    metadata:
      labels: { app: agent }
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector: { disk: ssd }
      containers:
        - name: agent
          image: sandbox.local/busybox:1
          command: [sh, -c, "httpd -f -p 8080"]
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: LoadBalancer
  selector: { app: web }
  ports: [{ port: 8080 }]
