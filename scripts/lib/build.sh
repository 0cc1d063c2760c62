# shellcheck shell=bash disable=SC2154  # variables are shared through common.sh
# Configures and builds. Every script uses the same options, so none undoes another's build.

sanitize=OFF

use_sanitizers() {
  sanitize=ON
  build_dir=${build_dir%-sanitize}-sanitize
}

build() { locked "$build_dir.lock" configure_and_build "${@:-all}"; }

configure_and_build() {
  # These let checkouts and build folders share one cache, each with its own copy of the compiler.
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_COMPILERCHECK='%compiler% -dumpversion'
  configure
  NINJA_STATUS='[%f/%t] ' cmake --build "$build_dir" --target "$@" 2>&1 | show_progress
  ((PIPESTATUS[0] == 0)) || fail "the build in $build_dir failed"
}

configure() {
  local wanted stamp=$build_dir/.configured
  local options=(
    -S "$root" -B "$build_dir" -G Ninja
    -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
    -DCMAKE_PREFIX_PATH="$prefix" -DPython3_EXECUTABLE="$python"
    -DOPFUZZ_TORCH="$torch" -DOPFUZZ_TESTS=ON -DOPFUZZ_SANITIZE="$sanitize"
  )
  # A package's files keep the dates they were packed with, so Ninja would miss a new version.
  wanted=$(
    printf '%s\n' "${options[@]}"
    cat "$prefix/.installed"
    stat -L -c '%s %Y' "$torch"/{,lib/python3*/site-packages/torch/}lib/libtorch_cpu.so 2>/dev/null
    true
  )
  if holds "$stamp" "$wanted"; then return; fi
  if [[ -f $stamp ]]; then rm -rf "$build_dir"; fi

  say "configuring $build_dir"
  # An activated conda environment sets these for its own compiler and libraries.
  env -u CXXFLAGS -u LDFLAGS -u CMAKE_PREFIX_PATH -u CONDA_PREFIX cmake --fresh "${options[@]}" ||
    fail "CMake could not configure $build_dir"
  echo "$wanted" >"$stamp"
}

# Ninja's output, with its steps on one line on a terminal, and nothing when there is nothing to do.
show_progress() {
  local line erase=
  if [[ -t 1 && ${TERM:-dumb} != dumb ]]; then erase=$'\r\e[K'; fi
  while IFS= read -r line; do
    case $erase$line in
      *'Re-checking globbed directories...' | *'ninja: no work to do.') ;;
      $'\r\e[K['[0-9]*) printf '%s%.79s' "$erase" "$line" ;;
      *) printf '%s%s\n' "$erase" "$line" ;;
    esac
  done
  printf %s "$erase"
}
