#!/usr/bin/env bash
# Lints our workflows and those that users copy, and with shellcheck the scripts in them.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

version=1.7.12
if [ "$(actionlint -version 2>/dev/null | sed -n 1p)" != "$version" ]; then
  if ! micromamba create -qy -p "$scratch/lint" --override-channels -c conda-forge "actionlint=$version"; then
    leave_out "workflows.sh (actionlint $version is not installed, and micromamba could not get it)"
    exit 0
  fi
  PATH="$scratch/lint/bin:$PATH"
fi
need shellcheck shellcheck

actionlint .github/workflows/* docs/workflows/*
