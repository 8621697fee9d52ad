# The history that `offshoot demo` builds at its first start, oldest first. Every branch starts from the files in main/.
# An edit replaces the text `from` with `to`. With no `from` it writes the whole file, and with neither it removes it.
# A commit with `launch` gets an environment with those labels, so the commits after it are there to be previewed.
# `daysAgo` dates that launch back, and `deleted` deletes the branch after it. `env` sets variables over the manifests.
# With `later`, it is launched after the first page, and once it is ready it goes to `sleep` or is made to `lose-record`.

- name: main
  commits:
    - message: Open the shop
      launch: { team: storefront, purpose: demo }

# Stale, because nobody has deployed it for long.
- name: spike/loyalty-points
  commits:
    - message: Try loyalty points
      launch: { team: growth, purpose: review }
      daysAgo: 20

# Stale, because its branch is gone.
- name: feature/wishlist
  commits:
    - message: Keep a list of wishes
      launch: { team: growth, purpose: review }
      daysAgo: 4
      deleted: true

# A script deployed it. See others.yaml.
- name: feature/gift-cards
  commits:
    - message: Sell gift cards

- name: chore/headless-database
  commits:
    - message: Give the database more memory
      launch: { team: platform, purpose: review }
      edits:
        - { file: deploy/mysql.yaml, from: "memory: 256Mi", to: "memory: 384Mi" }
    # A Service's address cannot change, so this is a replacement, which needs consent.
    - message: Make the database's Service headless
      edits:
        - { file: deploy/mysql.yaml, from: "type: ClusterIP", to: "clusterIP: None" }

- name: chore/drop-report
  commits:
    - message: Run the report once a week
      launch: { team: platform, purpose: review }
      edits:
        - { file: deploy/report.yaml, from: 0 3 * * *, to: 0 3 * * 1 }
    # The CronJob leaves the manifests, so it is pruned.
    - message: Remove the report that nobody reads
      edits:
        - { file: deploy/report.yaml }

# Fails, because nothing makes the Secret.
- name: feature/single-sign-on
  commits:
    - message: Check the token's expiry
      launch: { team: checkout, purpose: qa }
      edits:
        - file: deploy/auth.yaml
          to: |
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: auth
            spec:
              selector:
                matchLabels:
                  app: auth
              template:
                metadata:
                  labels:
                    app: auth
                spec:
                  containers:
                    - name: auth
                      image: nginx:1.27-alpine
                      env:
                        - name: JWT_KEY
                          valueFrom:
                            secretKeyRef:
                              name: jwt-secret
                              key: JWT_KEY

- name: fix/login
  commits:
    - message: Keep people signed in for half an hour
      launch: { team: checkout, purpose: review }
      edits:
        - { file: deploy/settings.yaml, from: 'SESSION_MINUTES: "5"', to: 'SESSION_MINUTES: "30"' }
    # A plain update: the frontend restarts, and the database stays up.
    - message: Point the sign-in link at the right page
      edits:
        - { file: deploy/settings.yaml, from: 'href="/"', to: 'href="/login"' }
        - { file: deploy/frontend.yaml, from: "nginx:1.27-alpine", to: "nginx:1.28-alpine" }

# Fails once it is launched, because its container crashes. The annotation makes the simulated node do the same.
- name: feature/recommendations
  commits:
    - message: Recommend products that go together
      edits:
        - file: deploy/recommendations.yaml
          to: |
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: recommendations
            spec:
              selector:
                matchLabels:
                  app: recommendations
              template:
                metadata:
                  labels:
                    app: recommendations
                  annotations:
                    sandbox.offshoot.dev/crash: "fatal: MODEL_URL is not set"
                spec:
                  containers:
                    - name: recommendations
                      image: busybox:1.37
                      command: [sh, -c, 'echo "fatal: MODEL_URL is not set"; exit 1']

- name: feature/dark-mode
  commits:
    - message: Follow the system's colour scheme
      edits:
        - file: deploy/settings.yaml
          from: <title>
          to: |-
            <meta name="color-scheme" content="light dark" />
                  <title>

- name: feature/search
  commits:
    - message: Add a search service
      edits:
        - file: deploy/search.yaml
          to: |
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: search
            spec:
              selector:
                matchLabels:
                  app: search
              template:
                metadata:
                  labels:
                    app: search
                spec:
                  containers:
                    - name: search
                      image: nginx:1.27-alpine
                      readinessProbe:
                        tcpSocket:
                          port: 80
            ---
            apiVersion: v1
            kind: Service
            metadata:
              name: search
            spec:
              selector:
                app: search
              ports:
                - port: 80
