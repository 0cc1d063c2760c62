# shellcheck shell=bash
# What the scripts share. Source it, then call:
#
#   set_up [test] [lint]    installs what a build needs, and the tools for tests or for linting
#   build [TARGET...]       configures if need be, and builds the targets (default: all)
#   use_sanitizers          switches $build_dir to a build with ASan and UBSan
#
# $root is the checkout. set_up puts the tools on PATH and sets $build_dir, $python (which imports
# the PyTorch under test) and $tools_python (which has the linters). Nothing here writes to stdout,
# reads stdin or changes the working directory, and every failure exits with status 2.

lib=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=${lib%/scripts/lib}

say() { printf 'opfuzz: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 2
}

have() { command -v "$1" >/dev/null; }

# holds FILE TEXT
holds() { [[ -f $1 && $(<"$1") == "$2" ]]; }

# entries FILE: a package list without its comments.
entries() { grep -v -e '^#' -e '^$' "$1"; }

# locked FILE COMMAND...: runs the command in a subshell, one process at a time.
locked() {
  mkdir -p "${1%/*}" || fail "cannot write to ${1%/*}"
  (
    if ! flock --nonblock 9; then
      say "waiting for another start to finish its set-up"
      flock 9
    fi
    "${@:2}"
  ) 9>>"$1" </dev/null >&2 || exit 2
}

# shellcheck source=scripts/lib/install.sh
source "$lib/install.sh"
# shellcheck source=scripts/lib/build.sh
source "$lib/build.sh"
