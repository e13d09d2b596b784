#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

cat >muster.toml <<'TOML'
lobby_place_id = 10

[queues.ranked]
place_id = 20
teams = 2
team_size = 5
min_team_size = 4
skill_spread = 200
attributes.maps = "common"
relax = [{ after = "30s", skill_spread = 400 }]
ready_check = "20s"

[universes.night-hunt.queues.hunt]
place_id = 30
teams = [{ size = 1 }, { size = 7 }]
TOML

key=0123456789abcdef0123456789abcdef
MUSTER_GAME_KEY_NIGHT_HUNT=$key MUSTER_STORE=postgres://muster:hunter2@127.0.0.1/muster \
  "$muster" check >report
diff - report <<REPORT
universe default: 1 queue, lobby place 10
  ranked: 2 teams of 4 to 5, place 20, skill within 200, common maps, relaxes in 1 step, ready check of 20s, tickets expire after 10m
universe night-hunt: 1 queue
  hunt: 1 against 7, place 30, tickets expire after 10m
MUSTER_GAME_KEY_NIGHT_HUNT: the key with the id $(get_key_id $key)
store: valid PostgreSQL URL; connection not tested
muster.toml is valid
REPORT
expect "the files after muster check" "$(echo *)" 'muster.toml report'

MUSTER_GAME_KEY_DEFUALT=$key "$muster" check --config muster.toml 2>log
grep -q 'MUSTER_GAME_KEY_DEFUALT is not used' log || fail "no warning for a misspelled variable"

sed 's/min_team_size = 4/min_team_size = 6/' muster.toml >bad.toml
expect "the exit code" "$("$muster" check bad.toml 2>/dev/null || echo $?)" 1
expect_cli_error 'bad.toml:7: queues.ranked.min_team_size: must be' check bad.toml
expect_cli_error 'absent.toml' check absent.toml
MUSTER_OPERATOR_KEY="\"$key\"" expect_cli_error 'MUSTER_OPERATOR_KEY: a key is' check
cat error_output >>log
MUSTER_STORE=postgres://muster:hunter@22@127.0.0.1 expect_cli_error 'must be a URL' check
cat error_output >>log
expect_log_omits $key hunter@22
