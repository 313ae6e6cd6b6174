# Reports stale text after each change to the main branch, and posts the review list every Monday.
# Copy it to .github/workflows/ and fill in the four values under `env`. Save a member's token as the
# secret CONTEXO_TOKEN, and the address of an incoming webhook as SLACK_WEBHOOK_URL.
name: ctx review

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 7 * * 1"

# Reports must reach the server in the order of their commits.
concurrency: ctx-review

permissions:
  contents: read

env:
  CONTEXO_SERVER: https://ctx.example.com
  CONTEXO_REPO: acme
  # Where the runner can fetch ctx-sync's source, and the whole id of the commit to build.
  CTX_SOURCE: https://git.example.com/ctx-sync.git
  CTX_COMMIT: "0000000000000000000000000000000000000000"

jobs:
  review:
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

      - uses: actions/checkout@v6
        with:
          # A report needs the history of the files that pages cite.
          fetch-depth: 0
          persist-credentials: false

      - name: Report stale text
        env:
          CONTEXO_TOKEN: ${{ secrets.CONTEXO_TOKEN }}
        run: ~/ctx/bin/ctx check --report

      - name: Post the list
        if: github.event_name == 'schedule'
        env:
          CONTEXO_TOKEN: ${{ secrets.CONTEXO_TOKEN }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
        run: |
          ~/ctx/bin/ctx review --format slack >"$RUNNER_TEMP/message.json"
          curl --fail-with-body --silent --show-error --json "@$RUNNER_TEMP/message.json" "$SLACK_WEBHOOK_URL"
