#!/usr/bin/env bash
# Installs Debian's Chromium, where the machine has no browser for the report's tests.
set -euo pipefail
if [ -n "${CHROMIUM:-}" ] || command -v chromium chromium-browser google-chrome >/dev/null; then exit 0; fi
bash "$(dirname "$0")/apt-install.sh" chromium fonts-dejavu-core
