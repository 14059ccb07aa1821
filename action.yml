name: onnxlint
description: Lint ONNX models, with annotations and a job summary
branding:
  icon: check-circle
  color: blue

inputs:
  paths:
    description: Models and folders to lint, one a line
    default: .
  args:
    description: Further flags, split at white space, such as --fail-on warning
    default: ""
  plugins:
    description: Plugins for pip to install, one a line
    default: ""
  sarif-file:
    description: Where to write a SARIF report, if anywhere
    default: ""
  working-directory:
    description: Where to run, and to look for the configuration
    default: .
  python-version:
    description: The Python that runs onnxlint and its plugins
    default: "3.12"

# Inputs reach the shell as environment variables. Pasted into a script, they would run as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false # The job's own Python stays as it is.

    - id: install
      name: Install onnxlint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PLUGINS: ${{ inputs.plugins }}
      run: |
        # Outside /opt/hostedtoolcache, as on a self-hosted runner, this Python cannot find its
        # libpython. setup-python tells it only when it updates the whole job's environment.
        libraries="$(dirname "$PYTHON")/../lib"
        export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv --clear "$RUNNER_TEMP/onnxlint"
        bin="$RUNNER_TEMP/onnxlint/bin"
        [ -d "$bin" ] || bin="$RUNNER_TEMP/onnxlint/Scripts"
        # In one command, so that the plugins' dependency on onnxlint is met by this copy.
        packages=("$GITHUB_ACTION_PATH")
        while read -r line; do
          [ -z "$line" ] || packages+=("$line")
        done <<< "$PLUGINS"
        "$bin/python" -m pip install --quiet --disable-pip-version-check -- "${packages[@]}"
        echo "command=$bin/onnxlint" >> "$GITHUB_OUTPUT"
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"

    - id: lint
      name: Lint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ONNXLINT: ${{ steps.install.outputs.command }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -a arguments <<< "--format github ${ARGS//$'\n'/ }"
        arguments+=(--output "markdown=$GITHUB_STEP_SUMMARY")
        [ -z "$SARIF_FILE" ] || arguments+=(--output "sarif=$SARIF_FILE")
        arguments+=(--)
        while read -r line; do
          [ -z "$line" ] || arguments+=("$line")
        done <<< "$PATHS"
        "$ONNXLINT" check "${arguments[@]}"
