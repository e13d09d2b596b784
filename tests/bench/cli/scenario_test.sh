#!/usr/bin/env bash
# Usage: scenario_test.sh MUSTER
set -euo pipefail

muster=$1
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"

# expect_bench_error MESSAGE OPTION...: the bench fails with MESSAGE. Its standard output must be
# empty, which shows that the run did not start.
expect_bench_error() {
  if "$muster" bench "${@:2}" >output 2>errors; then return 1; fi
  grep -F -- "$1" errors
  [[ ! -s output ]]
}

cat >'<duel>.toml' <<'END'
servers = 2
ramp = [{ at = "0s", players_per_minute = 0 }, { at = "2m", players_per_minute = 100 }]
assumptions = { result_failure = 0.3, result_twice = 0.5 }
queues.duel = { place_id = 7, teams = 2, team_size = 1 }
END
scenario_options=(--scenario '<duel>.toml')

"$muster" bench "${scenario_options[@]}" --json --strategy recipe >recipe.json
jq -e '.strategy == "recipe" and .queue == "duel" and .players == 100 and .servers == 2
  and .violations > 0 and .memory_store_calls > 0' recipe.json

"$muster" bench "${scenario_options[@]}" --json --players 20 --servers 1 |
  jq -e '.players == 20 and .servers == 1 and .violations == 0 and .memory_store_calls == 0'

"$muster" bench "${scenario_options[@]}" --report report.html >table
grep -E "^  Invariant violations +0 +$(jq .violations recipe.json)$" table
grep -cF 'Scenario: &#60;duel&#62;.toml' report.html

"$muster" bench "${scenario_options[@]}" --assumptions | grep -E '^result_failure +2% +10% +30% '

printf 'servers = 2\n[assumptions]\ncall_throws = 5\n' >invalid.toml
expect_bench_error 'invalid.toml:3: assumptions.call_throws: must be a number' \
  --scenario invalid.toml
expect_bench_error 'absent.toml' --scenario absent.toml
expect_bench_error 'needs a file name' --scenario ''
expect_bench_error 'cannot write the report to no/report.html' --report no/report.html
expect_bench_error 'would overwrite the scenario' "${scenario_options[@]}" --report './<duel>.toml'
expect_bench_error 'cannot be combined with --http' --strategy recipe --http
expect_bench_error 'excludes' "${scenario_options[@]}" --http
