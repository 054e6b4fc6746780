name: Tracegate
description: Compares baseline and candidate data exactly, and gives GO, CONDITIONAL_GO or NO_GO with its evidence.
branding:
  icon: check-square
  color: blue

inputs:
  config:
    description: The config file.
    default: tracegate.yml
  plan:
    description: A validation plan, which overrides the config's.
  planner:
    description: "`openai` lets a model propose the plan, on `workflow_dispatch` only. `derived` uses the config's plan, or else derives one."
    default: derived
  model:
    description: The model for `planner`.
    default: gpt-5.6-luna
  openai-api-key:
    description: The key for `planner`, from a secret. By default, `OPENAI_API_KEY`.
  planner-timeout:
    description: The timeout for one model response. The timeout for all of the planning is five times that.
    default: 2m
  send-literals:
    description: With `true`, the model is also sent the literals and comments of the change, which may be values of your data.
    default: 'false'
  only:
    description: The comparisons to run, separated by commas or newlines. By default, all.
  vars:
    description: The values of the config's variables, one `NAME=VALUE` per line.
  base:
    description: The commit for gate changes and for `ref` sources. By default, the base of the pull request or merge group.
  allow-other-checkout:
    description: With `true`, a checkout that is not the pull request's head or its merge is a warning instead of an error.
    default: 'false'
  require-approval:
    description: When the step fails until a person approves, `gate-changes`, `always` or `never`.
    default: gate-changes
  fail-on:
    description: The least severe decision that fails the step, `no-go` or `conditional-go`.
    default: no-go
  id:
    description: Identifies the comment and the artifact. By default, it is unique to the workflow step.
  comment:
    description: Whether to comment on the pull request.
    default: 'true'
  pull-request:
    description: The number of the pull request, if the event has none, as in a manual run.
  github-token:
    description: 'The token that reads reviews, fetches the base commit and comments. It needs `pull-requests: write`.'
    default: ${{ github.token }}
  upload-artifact:
    description: Whether to upload the evidence bundle.
    default: 'true'
  retention-days:
    description: How many days to keep the artifact. By default, the repository's setting.
  out:
    description: The directory for the evidence bundle.
    default: tracegate-evidence
  relay:
    description: In a `workflow_run` workflow, a directory of bundles from a fork's run. The step then only comments on them.
  matrix:
    description: Distinguishes the jobs of a matrix in the default `id`. Do not set it.
    default: ${{ toJSON(matrix) }}

outputs:
  decision:
    description: '`GO`, `CONDITIONAL_GO` or `NO_GO`.'
  residual-risk:
    description: '`LOW`, `MEDIUM` or `HIGH`.'
  execution-gate:
    description: '`PASS` or `BLOCKED`. It is also `BLOCKED` if an error occurred before this gate.'
  coverage-gate:
    description: '`PASS`, `WARN` or `BLOCKED`. It is also `BLOCKED` if an error occurred before this gate.'
  eval-score:
    description: The plan's score out of 100. Empty if there is no plan.
  approval:
    description: '`APPROVED` if a person has approved the head commit, and otherwise `PENDING`.'
  evidence-path:
    description: The absolute path of the bundle's directory.
  artifact-url:
    description: The URL of the uploaded bundle. Empty if it was not uploaded.

runs:
  using: node24
  main: dist/index.js
