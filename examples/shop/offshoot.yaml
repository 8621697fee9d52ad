# The project behind `offshoot demo`. Its data folder has a copy that you can edit; start again to load your changes.
projects:
  shop:
    source:
      git: ./shop
    manifests: deploy
    url: http://${ENVIRONMENT}.localhost
    links:
      Admin: http://admin-${ENVIRONMENT}.localhost
    notes: |
      An example shop: an nginx frontend, MySQL and a nightly report.

      On a cluster with no ingress controller, reach it with
      `kubectl port-forward service/frontend 8080:80` in the environment's namespace.
    labels:
      team: storefront
    ttl: 7d
    parameters:
      DATASET:
        description: The products that the database starts with
        options: [small, full]
        default: small
      REPLICAS:
        description: How many frontend pods to run
        type: number
        default: 2

# What other tools made. The sandbox has a few of these, as if a script had deployed them.
discover:
  - { namespace: shop-scripts, groupBy: app, match: "review-*", project: shop }
  - { namespaceSelector: example.offshoot.dev/made-by=script, project: shop }
