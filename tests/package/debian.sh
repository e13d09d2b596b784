#!/usr/bin/env bash
# shellcheck source=tests/package/harness.sh
source "$(dirname "$0")/harness.sh"

# Nothing is installed: the package is unpacked into `root`, and its paths are moved there.
cpack --config "$build_tree/CPackConfig.cmake" -B packages -D CPACK_DEBIAN_COMPRESSION_TYPE=none
package=$(echo packages/muster_*.deb)
dpkg-deb --raw-extract "$package" root
muster=$temporary_directory/root/usr/bin/muster
sed -E "s#/(usr/bin|etc|var/lib)/muster#$temporary_directory/root&#g" \
  root/usr/lib/systemd/system/muster.service >muster.service

check_contents() {
  expect "the conffiles" "$(sort root/DEBIAN/conffiles)" \
    "$(cd root && find etc -type f -printf '/%p\n' | sort)"
  expect "the mode of the environment file" "$(stat -c %a root/etc/muster/environment)" 600
  [[ $(file "$muster") == *', stripped'* ]] || fail "the program is not stripped"
  [[ $(dpkg-deb --field "$package" Depends) == *libcaf-core* ]] || fail "Depends lacks libcaf-core"
  ls root/usr/share/doc/muster/{operations.md,examples/{Caddyfile,alerts.yml}}

  dpkg-deb --contents packages/muster-dev_*.deb >library-files
  grep -q /cmake/muster/muster-config.cmake library-files || fail "muster-dev has no CMake package"
  # This machine has built Muster, so it satisfies every correctly named dependency.
  for deb in packages/*.deb; do
    dpkg-checkbuilddeps -I -d "$(dpkg-deb --field "$deb" Depends)" /dev/null
  done
}

# This machine has GCC 16's runtime, which a user's may lack. So each executable must resolve those
# libraries inside the package, and must start with the loader's cache of system libraries ignored.
check_runtime() {
  local executable library loader
  for executable in "$muster" "$muster-bench"; do
    for library in libstdc++.so.6 libgcc_s.so.1; do
      expect "the $library of $executable" \
        "$(ldd "$executable" | awk -v name="$library" '$1 == name { print $3 }' | xargs realpath)" \
        "$(realpath "root/usr/lib/muster/$library")"
    done
    loader=$(readelf --program-headers "$executable" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    env -u LD_LIBRARY_PATH LD_BIND_NOW=1 "$loader" --inhibit-cache "$executable" --help >/dev/null
  done
}

# The simulator, and oneTBB with it, belongs to `muster-bench` alone.
check_service_has_no_simulator() {
  readelf --dynamic "$muster-bench" | grep -q libtbb || fail "muster-bench does not link oneTBB"
  if readelf --dynamic "$muster" | grep libtbb; then fail "muster links the simulator"; fi
}

check_public_headers() {
  local header
  dpkg-deb --extract packages/muster-dev_*.deb dev
  expect "the top-level include entries" "$(ls dev/usr/include)" muster
  while read -r header; do
    [[ -f dev/usr/include/$header ]] || fail "a public header includes the internal $header"
  done < <(grep -rhoP '#include <\Kmuster/[^>]+' dev/usr/include | sort -u)
}

# With `--recursive-errors`, even an unknown setting fails the check.
check_unit() {
  systemd-analyze verify --man=no --recursive-errors=no ./muster.service
}

# get_unit_commands SETTING: prints them as a script. The shell expands their variables as systemd
# does.
get_unit_commands() { sed -n "s/^$1=//p" muster.service; }

reload_service() { MAINPID=$backend_pid sh -ec "$(get_unit_commands ExecReload)"; }

has_queue() {
  post link <<<'{"protocol": 1, "link": "l'$RANDOM$RANDOM'", "server": {"id": "lobby", "place": 1},
    "snapshot": {}}' | jq -e --arg name "$1" '.queues | index($name)' >/dev/null
}

check_service() {
  local config=root/etc/muster/muster.toml
  install -d -m 700 root/var/lib/muster
  : >log
  MUSTER_OPTIONS='--listen 127.0.0.1:0' sh -c "exec $(get_unit_commands ExecStart)" 2>>log &
  backend_pid=$!
  wait_until backend_is_listening
  wait_until curl -sf -o /dev/null "$MUSTER_URL/healthz"
  MUSTER_KEY_FILE=root/var/lib/muster/keys/default.key load_connector
  has_queue duel || fail "the packaged config is not active"
  curl -sf -o /dev/null "$MUSTER_URL/dashboard" || fail "there is no dashboard"

  printf '[queues.trio]\nplace_id = 1\nteams = 1\nteam_size = 3\n' >>$config
  reload_service
  wait_until has_queue trio
  echo 'no_such_key = 1' >>$config
  if reload_service; then fail "reloading an invalid config succeeded"; fi
  stop_backend TERM
}

check_commands() {
  "$muster" init game
  "$muster" check game/muster.toml
  expect "the match" "$(printf '{"id":"t%s","players":[{"id":%s}]}\n' 1 1 2 2 |
    "$muster" match --config game/muster.toml --queue duel - | jq -c '.teams | flatten | sort')" \
    '["t1","t2"]'
  "$muster" bench --servers 2 --players 20 --report report.html
  grep -q 'Chart.js' report.html || fail "the report lacks its charts"
}

check_contents
check_runtime
check_service_has_no_simulator
check_public_headers
check_unit
check_service
check_commands
