#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

# expect_help COMMAND...: checks recursively that the help of COMMAND and of each subcommand has an
# example, and that the example uses only listed options.
expect_help() {
  local help example option subcommand
  help=$("$muster" "$@" --help)
  echo "$*" >>commands
  example=$(sed -n '/^Examples\?:$/,$p' <<<"$help")
  [[ $example == *"  muster $*"* ]] || fail "muster $* has no example"
  if [[ $help != *Subcommands:* ]]; then
    for option in $example; do
      [[ $option != --* || $help == *"$option "*Example* ]] || fail "muster $* has no $option"
    done
  fi
  while read -r subcommand; do
    expect_help "$@" "$subcommand"
  done < <(sed -n '/^Subcommands:$/,/^$/s/^  \([a-z-]\+\) .*/\1/p' <<<"$help")
}

expect_help
grep -qx 'keys rotate' commands || fail "the subcommands were not found"
[[ $("$muster" --version) =~ ^muster\ [0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "invalid --version output"

# expect_redacted_error MESSAGE ARGUMENT...: muster fails with MESSAGE and does not echo "hunter2".
expect_redacted_error() {
  expect_cli_error "$@"
  if grep -i 'unter2' error_output; then fail "the error message contains a secret"; fi
}

long_secret=Hunter2-0123456789abcdef0123456789abcdef
expect_redacted_error 'Argument 1 was not expected' hunter2
expect_redacted_error 'Argument 4 was not expected' serve --threads 1 hunter2
expect_redacted_error 'Argument 4 was not expected' keys revoke 3f9a1c07b2de "$long_secret"
expect_redacted_error 'was not expected' serve "-x$long_secret"
expect_redacted_error 'was not expected' serve "--$long_secret"
expect_redacted_error 'Unknown option --password' serve --password=hunter2
expect_redacted_error 'Unknown option --password' serve --password hunter2
expect_redacted_error '--threads' serve --threads "$long_secret"
expect_redacted_error '--lease' serve --lease=pg://a:hunter2@b
expect_redacted_error '--overlap' keys rotate 3f9a1c07b2de --overlap "$long_secret"
expect_redacted_error 'only --store accepts' serve --data postgres://muster:hunter2@127.0.0.1
expect_redacted_error 'only --store accepts' check --config=postgresql://muster:hunter2@127.0.0.1
expect_cli_error 'loud not in' serve --log-level loud
