apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
spec:
  rules:
    - host: ${ENVIRONMENT}.localhost
      http: &frontend
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: frontend
                port:
                  name: http
    - host: admin-${ENVIRONMENT}.localhost
      http: *frontend
