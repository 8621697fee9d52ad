# A review environment for each merge request. Copy this into .gitlab-ci.yml, and the folder
# review/ beside it. It reads these CI/CD variables:
#
#   OFFSHOOT_PACKAGE  where npm finds Offshoot: the address of a tarball from `npm pack`
#   KUBECONFIG        a file variable, unless GitLab's agent for Kubernetes provides it
#   KUBE_CONTEXT      with the agent, whose kubeconfig has no current context: path/to/its/project:agent-name
#   KUBE_NAMESPACE    an existing namespace, which all review environments share
#   REVIEW_DOMAIN     a domain whose subdomains lead to the cluster's ingress controller
#   MYSQL_PASSWORD    masked
#
# To work through an Offshoot server, set OFFSHOOT_SERVER, OFFSHOOT_TOKEN and OFFSHOOT_PROJECT instead of KUBECONFIG
# and KUBE_CONTEXT. That project's `namespace` must be KUBE_NAMESPACE.

.review:
  stage: deploy
  image: node:22
  # One job at a time for each environment.
  resource_group: review/$CI_COMMIT_REF_NAME
  before_script:
    - npm install --global "$OFFSHOOT_PACKAGE"

review:
  extends: .review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # Name the image that an earlier job built, such as $CI_REGISTRY_IMAGE:$CI_COMMIT_SHA.
    FRONTEND_IMAGE: nginx:1.27-alpine
  script:
    - >-
      offshoot deploy "$CI_ENVIRONMENT_SLUG" -f review/ --namespace "$KUBE_NAMESPACE"
      ${KUBE_CONTEXT:+--context "$KUBE_CONTEXT"} ${OFFSHOOT_PROJECT:+--project "$OFFSHOOT_PROJECT"}
      --url "https://$CI_ENVIRONMENT_SLUG.$REVIEW_DOMAIN"
      --image "frontend=$FRONTEND_IMAGE" --set MYSQL_PASSWORD --dotenv review.env
  artifacts:
    when: always
    reports:
      dotenv: review.env
  environment:
    name: review/$CI_COMMIT_REF_NAME
    url: $OFFSHOOT_ENVIRONMENT_LINK
    on_stop: stop-review
    auto_stop_in: 1 week

stop-review:
  extends: .review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: true
  variables:
    # The branch may be gone by now, and a teardown needs no files.
    GIT_STRATEGY: none
  script:
    - offshoot teardown "$CI_ENVIRONMENT_SLUG" --yes --ignore-not-found ${KUBE_CONTEXT:+--context "$KUBE_CONTEXT"}
  environment:
    name: review/$CI_COMMIT_REF_NAME
    action: stop
