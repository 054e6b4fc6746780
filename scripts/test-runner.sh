#!/usr/bin/env bash
# Runs the documented workflows under act. At every start act opens a socket toward a public address, to learn its own,
# so the tests run in a network namespace that has loopback alone.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin:$PWD/.tools/act/bin"
command -v act >/dev/null || micromamba create --yes --quiet --prefix "$PWD/.tools/act" --channel conda-forge act=0.2.87
command -v ip >/dev/null || bash scripts/apt-install.sh iproute2
as_root=()
if [ "$(id -u)" -ne 0 ]; then as_root=(--map-root-user); fi
exec unshare --net "${as_root[@]}" bash -c 'ip link set lo up && npm test -- --config __tests__/e2e/jest.config.js --testMatch "**/*.runner.ts" "$@"' - "$@"
