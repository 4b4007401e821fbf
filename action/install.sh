#!/usr/bin/env bash
# Gives the Action a virtual environment of its own, and changes nothing about the job's Python.
set -euo pipefail

# In the workspace, a pull request's .python-version would choose the interpreter.
cd "$GITHUB_ACTION_PATH"

# A job may use the Action twice, and at two versions.
venv="$RUNNER_TEMP/connguard-$(printf %s "$GITHUB_ACTION_PATH" | cksum | cut -d ' ' -f 1)"
own_python="$venv/bin/python"
if [[ "${RUNNER_OS:-}" == Windows ]]; then own_python="$venv/Scripts/python.exe"; fi

# Takes the first Python that every dependency has a wheel for. A build would need Rust and C++ compilers.
install_dependencies() {
  local python build tried=""
  local describe='import ensurepip, sys, sysconfig
assert sys.version_info >= (3, 11)
print(sysconfig.get_python_version() + getattr(sys, "abiflags", ""), sysconfig.get_platform(), end="")'
  for python in python3 python python3.{14,13,12,11} "${RUNNER_TOOL_CACHE:-}"/Python/3.*/*/{bin/python3,python.exe}; do
    build=$("$python" -I -c "$describe" 2>/dev/null) || continue
    if [[ "$tried" == *"[$build]"* ]]; then continue; fi
    tried+="[$build]"
    if "$python" -I -m venv --clear "$venv" && "$own_python" -I -m pip install --quiet --disable-pip-version-check \
      --no-deps --no-user --only-binary :all: -r action/requirements.txt; then
      return
    fi
    echo "The dependencies could not be installed for Python $build."
  done
  return 1
}

if [[ ! -e "$venv/ready" ]]; then
  if ! install_dependencies; then
    echo "::error title=connguard::No Python 3.11 or later, with its venv module, could install the dependencies." \
      "Unless the log shows a network fault, run actions/setup-python before this step," \
      "with python-version: 3.13 and update-environment: false."
    exit 2
  fi
  # A path file in place of a build, which would fetch a build backend.
  packages=$("$own_python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"), end="")')
  echo "$GITHUB_ACTION_PATH/src" >"$packages/connguard.pth"
  touch "$venv/ready"
fi
echo "python=$own_python" >>"$GITHUB_OUTPUT"
