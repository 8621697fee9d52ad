# Environments share a namespace, so every name and selector holds ${ENVIRONMENT}.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${ENVIRONMENT}-frontend
spec:
  selector:
    matchLabels: &labels
      app: ${ENVIRONMENT}
      tier: frontend
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: frontend
          # The job fills this in with --image.
          image: frontend
          ports:
            - name: http
              containerPort: 80
          env:
            - name: COMMIT
              value: ${COMMIT}
            - name: MYSQL_HOST
              value: ${ENVIRONMENT}-mysql
            - name: MYSQL_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: ${ENVIRONMENT}-mysql
                  key: password
          readinessProbe:
            httpGet:
              path: /
              port: http
---
apiVersion: v1
kind: Service
metadata:
  name: ${ENVIRONMENT}-frontend
spec:
  selector:
    app: ${ENVIRONMENT}
    tier: frontend
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ${ENVIRONMENT}
spec:
  rules:
    - host: ${HOST}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: ${ENVIRONMENT}-frontend
                port:
                  name: http
