apiVersion: v1
kind: Secret
metadata:
  name: ${ENVIRONMENT}-mysql
stringData:
  password: ${MYSQL_PASSWORD}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ${ENVIRONMENT}-mysql
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${ENVIRONMENT}-mysql
spec:
  strategy:
    type: Recreate
  selector:
    matchLabels: &labels
      app: ${ENVIRONMENT}
      tier: mysql
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: mysql
          image: mysql:8.4
          ports:
            - name: mysql
              containerPort: 3306
          env:
            - name: MYSQL_DATABASE
              value: shop
            - name: MYSQL_ROOT_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: ${ENVIRONMENT}-mysql
                  key: password
          readinessProbe:
            tcpSocket:
              port: mysql
          volumeMounts:
            - name: data
              mountPath: /var/lib/mysql
              subPath: mysql
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: ${ENVIRONMENT}-mysql
---
apiVersion: v1
kind: Service
metadata:
  name: ${ENVIRONMENT}-mysql
spec:
  selector:
    app: ${ENVIRONMENT}
    tier: mysql
  ports:
    - name: mysql
      port: 3306
