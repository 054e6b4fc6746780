name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  # The committed bundle as users get it, with nothing installed.
  smoke:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - id: gate
        uses: ./
        with:
          config: fixtures/migration/tracegate.yml
          comment: false
          base: HEAD
      - name: Assert the outcome
        env:
          FIXTURE: migration
          OUTPUTS: ${{ toJSON(steps.gate.outputs) }}
          OUTCOME: ${{ steps.gate.outcome }}
        run: node scripts/assert-outcome.js
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: node scripts/smoke.js

  fixtures:
    runs-on: ubuntu-latest
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v5
      - id: list
        run: echo "names=$(jq --compact-output keys fixtures/outcomes.json)" >> "$GITHUB_OUTPUT"

  deterministic-validation:
    needs: fixtures
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        fixture: ${{ fromJSON(needs.fixtures.outputs.names) }}
    steps:
      - uses: actions/checkout@v5
      - id: gate
        uses: ./
        # Some of the fixtures are meant to fail the step. The next one decides.
        continue-on-error: true
        with:
          config: fixtures/${{ matrix.fixture }}/tracegate.yml
          id: ${{ matrix.fixture }}
          comment: false
          # An edit to a fixture is no gate change here.
          base: HEAD
      - name: Assert the outcome
        env:
          FIXTURE: ${{ matrix.fixture }}
          OUTPUTS: ${{ toJSON(steps.gate.outputs) }}
          OUTCOME: ${{ steps.gate.outcome }}
        run: node scripts/assert-outcome.js
