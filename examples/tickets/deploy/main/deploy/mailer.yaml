apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
spec:
  selector:
    matchLabels:
      app: mailer
  template:
    metadata:
      labels:
        app: mailer
    spec:
      containers:
        - name: mailer
          image: nginx:1.27-alpine
          resources:
            requests: { cpu: 10m, memory: 32Mi }
          env:
            - name: COMMIT
              value: ${MAILER_COMMIT}
