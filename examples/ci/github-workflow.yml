# A review environment for each pull request, through an Offshoot server that has the project `shop`. Copy this into
# .github/workflows/, and the folder review/ into the repository. It reads these settings:
#
#   vars.OFFSHOOT_PACKAGE   where npm finds Offshoot: the address of a tarball from `npm pack`
#   vars.OFFSHOOT_SERVER    the server's address
#   secrets.OFFSHOOT_TOKEN  a token that it accepts
#   secrets.MYSQL_PASSWORD

name: Review
on:
  pull_request:
    types: [opened, reopened, synchronize]
  # GitHub runs no pull_request workflow while a request has conflicts, not even when it is closed. This event runs
  # with the repository's secrets, also for a fork, so its job must never check out or run the request's code.
  pull_request_target:
    types: [closed]

permissions:
  contents: read

# One run at a time for each environment.
concurrency: review-${{ github.event.number }}

env:
  OFFSHOOT_PACKAGE: ${{ vars.OFFSHOOT_PACKAGE }}
  OFFSHOOT_SERVER: ${{ vars.OFFSHOOT_SERVER }}

jobs:
  deploy:
    # A fork's run gets no secrets.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.id == github.event.repository.id
    runs-on: ubuntu-latest
    environment:
      name: review-${{ github.event.number }}
      url: ${{ steps.deploy.outputs.link }}
    steps:
      - uses: actions/checkout@v4
        with:
          # The default is a merge commit, which is not the one that Offshoot records.
          ref: ${{ github.event.pull_request.head.sha }}
      - run: npm install --global "$OFFSHOOT_PACKAGE"
      - id: deploy
        env:
          OFFSHOOT_TOKEN: ${{ secrets.OFFSHOOT_TOKEN }}
          MYSQL_PASSWORD: ${{ secrets.MYSQL_PASSWORD }}
          # Name the image that an earlier job built.
          FRONTEND_IMAGE: nginx:1.27-alpine
        run: >-
          offshoot deploy --project shop -f review/ --image "frontend=$FRONTEND_IMAGE" --set MYSQL_PASSWORD
          -o markdown >> "$GITHUB_STEP_SUMMARY"

  teardown:
    if: github.event_name == 'pull_request_target' && github.event.pull_request.head.repo.id == github.event.repository.id
    runs-on: ubuntu-latest
    steps:
      - run: npm install --global "$OFFSHOOT_PACKAGE"
      - env:
          OFFSHOOT_TOKEN: ${{ secrets.OFFSHOOT_TOKEN }}
        run: offshoot teardown --project shop --yes --ignore-not-found
