name: connguard
description: Checks that the fleet's worst-case database connections fit the server's ceiling.
branding:
  icon: database
  color: blue

inputs:
  paths:
    description: Folders or files to scan, separated by spaces or lines. Quote a path that holds a space.
    default: ""
  config:
    description: The config file. By default connguard.yaml is sought from the first path upward.
    default: ""
  max-connections:
    description: Judge every client against one server with this ceiling.
    default: ""
  fail-on:
    description: The mildest result that fails the step (incomplete, over, limit or never). By default the config decides.
    default: ""
  allow-remote:
    description: Whether Helm and Kustomize may download what is not in the repository (true or false).
    default: "false"
  comment:
    description: Whether to keep a comment on the pull request (true or false).
    default: "true"
  token:
    description: Writes the comment, and fetches the base commit if the checkout kept no credentials.
    default: ${{ github.token }}
  sarif-file:
    description: Also write the findings to this file as SARIF.
    default: ""

outputs:
  status:
    description: The status of the whole tree (ok, incomplete or over), or error if it could not be scanned.
    value: ${{ steps.scan.outputs.status }}
  change:
    description: The status that this change is to blame for, which decides whether the step fails.
    value: ${{ steps.scan.outputs.change }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.scan.outputs.report }}

runs:
  using: composite
  steps:
    - id: install
      name: Install connguard
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - id: scan
      name: Check the connection budget
      shell: bash
      env:
        CONNGUARD_PYTHON: ${{ steps.install.outputs.python }}
        CONNGUARD_PATHS: ${{ inputs.paths }}
        CONNGUARD_CONFIG: ${{ inputs.config }}
        CONNGUARD_MAX_CONNECTIONS: ${{ inputs.max-connections }}
        CONNGUARD_FAIL_ON: ${{ inputs.fail-on }}
        CONNGUARD_ALLOW_REMOTE: ${{ inputs.allow-remote }}
        CONNGUARD_COMMENT: ${{ inputs.comment }}
        CONNGUARD_TOKEN: ${{ inputs.token }}
        CONNGUARD_SARIF_FILE: ${{ inputs.sarif-file }}
        CONNGUARD_MATRIX: ${{ toJSON(matrix) }}
      # -I keeps the pull request's files and the job's PYTHONPATH out of the imports.
      run: |
        "$CONNGUARD_PYTHON" -I -X utf8 -m connguard action
