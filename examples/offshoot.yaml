# The projects behind `offshoot demo`. Its data folder has a copy that you can edit, and an edit takes effect at once.
projects:
  shop:
    source:
      git: ./shop
    manifests: deploy
    url: http://${ENVIRONMENT}.localhost
    links:
      Admin: http://admin-${ENVIRONMENT}.localhost
    notes: An example shop, with a frontend, a database and a nightly report. It needs **no sign-in**.
    access: public
    labels:
      team: storefront
    ttl: 7d
    parameters:
      DATASET:
        description: The products that the database starts with
        options: [small, full]
        default: small
      REPLICAS:
        description: How many copies of the frontend to run
        type: number
        default: 2

  # One environment from three repositories. Its address is private, and Ready means that it answers.
  tickets:
    source:
      git: ./tickets/deploy
    components:
      web: { git: ./tickets/web }
      api: { git: ./tickets/api, fallback: develop }
      mailer: { git: ./tickets/api, paths: [mailer] }
    manifests: deploy
    url: http://${ENVIRONMENT}.localhost
    access: team
    checks: [{ path: / }]
    ttl: 7d

# With this, the sandbox asks Offshoot before it serves an environment's page, as an ingress controller would.
gate:
  ingressAnnotations: { sandbox.offshoot.dev/gate: "true" }

# Made-up prices, for the estimates in Usage and Clean-up.
prices: { currency: USD, coreHour: 0.03, memoryGiBHour: 0.004, storageGiBMonth: 0.1 }

# What other tools made. The sandbox has a few of these, as if a script had deployed them.
discover:
  - { namespace: shop-scripts, groupBy: app, match: "review-*", project: shop }
  - { namespaceSelector: example.offshoot.dev/made-by=script, project: shop }
