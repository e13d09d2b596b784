# Sourced by each packaging test. The executable's directory must be the build tree.
# shellcheck shell=bash

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/app/end_to_end/harness.sh
source "$checkout/tests/app/end_to_end/harness.sh"

build_tree=$(dirname "$muster")

# Installs the library and then moves it to `prefix`, to check that the package is relocatable.
install_library() {
  cmake --install "$build_tree" --prefix "$temporary_directory/first" --component library >/dev/null
  mv first prefix
  if grep -rE '[";:]/[[:alnum:]]' prefix/lib*/cmake; then
    fail "the installed package contains absolute paths"
  fi
}

# build_example NAME: copies docs/examples/NAME to `example` and builds it in `built`.
build_example() {
  install_library
  cp -r "$checkout/docs/examples/$1" example
  cmake -S example -B built -G Ninja -DCMAKE_PREFIX_PATH="$temporary_directory/prefix" \
    -DCMAKE_CXX_FLAGS='-Wall -Werror'
  grep -q "^muster_DIR:PATH=$temporary_directory/prefix/" built/CMakeCache.txt ||
    fail "CMake found a Muster package outside the prefix"
  cmake --build built
}
