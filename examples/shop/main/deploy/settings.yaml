apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  CURRENCY: EUR
  SESSION_MINUTES: "5"
  DATABASE_HOST: mysql
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: site
data:
  index.html: |
    <!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <title>Shop</title>
      <h1>Welcome to the shop</h1>
      <p>This is ${ENVIRONMENT}, at commit ${COMMIT_SHORT}.</p>
      <a href="/">Sign in</a>
    </html>
