name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian, because Ubuntu's chromium package is a snap, which doesn't run here.
    container: python:3.15-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The checkout belongs to the runner's user and the container runs as root; the packaging tests call git.
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
