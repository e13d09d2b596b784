#!/usr/bin/env bash
# Mutation tests: applies each patch, which introduces one bug, to a copy of the source tree, and
# expects random testing to find an invariant violation.
#
#   run_mutations.sh DIRECTORY [PATCH...]   Builds in DIRECTORY. The default is every patch.
#   run_mutations.sh --check                Only checks that every patch still applies.
#
# SEEDS is the maximum number of seeds to try for each patch (default: 500).
set -euo pipefail

patch_directory=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
source_root=$(realpath "$patch_directory/../../..")

apply_patch() {
  patch --silent --batch --strip=1 --no-backup-if-mismatch --reject-file=- "$@"
}

if [[ ${1:?Usage: run_mutations.sh DIRECTORY [PATCH...], or --check} == --check ]]; then
  for mutation in "$patch_directory"/*.patch; do
    apply_patch --forward --dry-run --directory="$source_root" <"$mutation" || {
      echo "$mutation no longer applies" >&2
      exit 1
    }
  done
  exit
fi

work_directory=$(realpath --canonicalize-missing "$1")
mutations=("${@:2}")
((${#mutations[@]} > 0)) || mutations=("$patch_directory"/*.patch)
tree=$work_directory/tree
mutated_executable=$work_directory/build/find_failing_seed
original_executable=$work_directory/find_failing_seed_original

build_executable() {
  cmake --build "$work_directory/build" --target find_failing_seed >"$work_directory/log" || {
    cat "$work_directory/log" >&2
    exit 1
  }
}

rm -rf "$tree"
mkdir -p "$tree"
cp -r "$source_root"/{CMakeLists.txt,messages,actors,app,bench,tests,docs} "$tree"
cmake -S "$tree" -B "$work_directory/build" -G Ninja -DCMAKE_BUILD_TYPE=Unoptimised \
  >"$work_directory/log"
build_executable
cp "$mutated_executable" "$original_executable"

exit_code=0
for mutation in "${mutations[@]}"; do
  name=$(basename "$mutation" .patch)
  apply_patch --forward --directory="$tree" <"$mutation"
  build_executable
  apply_patch --reverse --directory="$tree" <"$mutation"
  read -r seed violation < <("$mutated_executable" 1 "${SEEDS:-500}") || true
  # A failing seed counts only if it passes without the mutation.
  if [[ $seed ]] && "$original_executable" "$seed" 1; then
    echo "caught $name under seed $seed: $violation"
  else
    echo "MISSED $name"
    exit_code=1
  fi
done
exit "$exit_code"
