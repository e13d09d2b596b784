#!/usr/bin/env bash
# shellcheck source=tests/package/harness.sh
source "$(dirname "$0")/harness.sh"

build_example engine

timeout 120 built/rooms >output
for user in 1 2; do
  expect "the events of player $user" \
    "$(grep -E "^(lobby|room.*): (player $user|the match)" output)" \
    "lobby: player $user enters
lobby: player $user fails to teleport
room 1: player $user enters
room 1: the match starts with 2"
done
