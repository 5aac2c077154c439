# shellcheck shell=bash

# Where downloads are kept: outside the checkout, so that all checkouts share them.
cache_folder() {
  realpath -m "${XRAY_AGENT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/xray-agent}"
}
