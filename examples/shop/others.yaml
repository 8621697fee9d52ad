# What a team's old scripts left behind. `offshoot demo` puts it into a new sandbox, where `discover` finds it.
apiVersion: v1
kind: Namespace
metadata: { name: shop-scripts }
---
# GitLab's slug of review/feature/gift-cards, a branch that exists.
apiVersion: apps/v1
kind: Deployment
metadata: { name: review-feature-gi-0nr5c2, namespace: shop-scripts, labels: { app: review-feature-gi-0nr5c2 } }
spec:
  replicas: 1
  selector: { matchLabels: { app: review-feature-gi-0nr5c2 } }
  template:
    metadata: { labels: { app: review-feature-gi-0nr5c2 } }
    spec:
      containers:
        - { name: web, image: "nginx:1.27-alpine", resources: { requests: { cpu: 100m, memory: 128Mi } } }
---
apiVersion: v1
kind: Service
metadata: { name: review-feature-gi-0nr5c2, namespace: shop-scripts, labels: { app: review-feature-gi-0nr5c2 } }
spec: { selector: { app: review-feature-gi-0nr5c2 }, ports: [{ port: 80 }] }
---
# Its branch is gone, and a script scaled it to zero instead of removing it.
apiVersion: apps/v1
kind: Deployment
metadata: { name: review-fix-cart-t-l9fp4a, namespace: shop-scripts, labels: { app: review-fix-cart-t-l9fp4a } }
spec:
  replicas: 0
  selector: { matchLabels: { app: review-fix-cart-t-l9fp4a } }
  template:
    metadata: { labels: { app: review-fix-cart-t-l9fp4a } }
    spec:
      containers:
        - { name: web, image: "nginx:1.27-alpine", resources: { requests: { cpu: 100m, memory: 128Mi } } }
---
apiVersion: v1
kind: Service
metadata: { name: review-fix-cart-t-l9fp4a, namespace: shop-scripts, labels: { app: review-fix-cart-t-l9fp4a } }
spec: { selector: { app: review-fix-cart-t-l9fp4a }, ports: [{ port: 80 }] }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: uploads-review-fix-cart-t-l9fp4a, namespace: shop-scripts, labels: { app: review-fix-cart-t-l9fp4a } }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 5Gi } } }
---
# Shared by all of them. It does not fit `match`, so it is no environment.
apiVersion: apps/v1
kind: Deployment
metadata: { name: cache, namespace: shop-scripts, labels: { app: cache } }
spec:
  replicas: 1
  selector: { matchLabels: { app: cache } }
  template:
    metadata: { labels: { app: cache } }
    spec:
      containers:
        - { name: web, image: "nginx:1.27-alpine", resources: { requests: { cpu: 50m, memory: 64Mi } } }
---
apiVersion: v1
kind: Namespace
metadata: { name: shop-spike-graphql, labels: { example.offshoot.dev/made-by: script } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: gateway, namespace: shop-spike-graphql, labels: { app: gateway } }
spec:
  replicas: 0
  selector: { matchLabels: { app: gateway } }
  template:
    metadata: { labels: { app: gateway } }
    spec:
      containers:
        - { name: web, image: "nginx:1.27-alpine", resources: { requests: { cpu: 250m, memory: 256Mi } } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data, namespace: shop-spike-graphql, labels: { app: gateway } }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 2Gi } } }
