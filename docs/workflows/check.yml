# Shows on each pull request what it makes stale in the team's pages.
# Copy it to .github/workflows/, fill in the four values under `env`, and save a reader's token as
# the secret CONTEXO_TOKEN.
name: ctx check

on:
  pull_request:
  # This only builds ctx, since pull requests share no cache but the main branch's.
  push:
    branches: [main]

permissions:
  contents: read

env:
  CONTEXO_SERVER: https://ctx.example.com
  CONTEXO_REPO: acme
  # Where the runner can fetch ctx-sync's source, and the whole id of the commit to build.
  CTX_SOURCE: https://git.example.com/ctx-sync.git
  CTX_COMMIT: "0000000000000000000000000000000000000000"

jobs:
  check:
    # Forks and Dependabot get no secrets, and so cannot read the pages.
    if: >-
      github.event_name == 'push' ||
      (github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]')
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - id: cache
        uses: actions/cache@v5
        with:
          path: ~/ctx/bin
          key: ctx-ubuntu-24.04-${{ runner.arch }}-${{ env.CTX_COMMIT }}

      # Before the project is checked out, so that none of its files has a say in the build.
      - name: Build ctx
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          git init -q "$RUNNER_TEMP/ctx-sync"
          cd "$RUNNER_TEMP/ctx-sync"
          git fetch -q --depth 1 "$CTX_SOURCE" "$CTX_COMMIT"
          git checkout -q FETCH_HEAD
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --path . --root ~/ctx --no-default-features --features client

      - if: github.event_name == 'pull_request'
        uses: actions/checkout@v6
        with:
          # The check needs the base, and the history of the files that pages cite.
          fetch-depth: 0
          persist-credentials: false

      - name: Check the pages
        if: github.event_name == 'pull_request'
        env:
          CONTEXO_TOKEN: ${{ secrets.CONTEXO_TOKEN }}
        run: ~/ctx/bin/ctx check --since "origin/$GITHUB_BASE_REF" --format github --exit-code
