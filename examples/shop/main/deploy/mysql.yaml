# The password guards throwaway data. A real project would fill it in from a secret parameter.
apiVersion: v1
kind: Secret
metadata:
  name: mysql
stringData:
  password: example-only-password
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mysql-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: mysql-seed
data:
  seed.sql: |
    CREATE TABLE products (name TEXT, cents INT);
    INSERT INTO products VALUES ('Teapot', 2400), ('Mug', 900);
    INSERT INTO products SELECT CONCAT(name, ', large'), cents * 2 FROM products WHERE '${DATASET}' = 'full';
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mysql
spec:
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: mysql
  template:
    metadata:
      labels:
        app: mysql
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
                  name: mysql
                  key: password
          readinessProbe:
            tcpSocket:
              port: mysql
            periodSeconds: 2
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
          volumeMounts:
            - name: data
              mountPath: /var/lib/mysql
              subPath: mysql
            - name: seed
              mountPath: /docker-entrypoint-initdb.d
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: mysql-data
        - name: seed
          configMap:
            name: mysql-seed
---
apiVersion: v1
kind: Service
metadata:
  name: mysql
spec:
  type: ClusterIP
  selector:
    app: mysql
  ports:
    - name: mysql
      port: 3306
