name: Live plan

# It spends an API key and gives another plan each time, so only a person starts it.
on:
  workflow_dispatch:
    inputs:
      pull-request:
        description: The number of the pull request to comment on. Run this from its branch.
      config:
        description: The config file
        default: fixtures/migration/tracegate.yml
      model:
        description: The model, in place of the default

permissions:
  contents: read
  pull-requests: write

jobs:
  live-plan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          config: ${{ inputs.config }}
          planner: openai
          model: ${{ inputs.model }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          pull-request: ${{ inputs.pull-request }}
