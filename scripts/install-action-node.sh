#!/usr/bin/env bash
# Installs conda-forge's build of the Node on which GitHub runs the Action, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/.."
major=$(sed -n 's/^  using: node//p' action.yml)
prefix="$PWD/.tools/node$major"
[ -x "$prefix/bin/node" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "nodejs=$major" >&2
echo "$prefix/bin/node"
