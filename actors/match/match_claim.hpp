#pragma once

#include <muster/actors/universe.hpp>

namespace muster {

/// Spawns the actor that picks the reserved server for one match id, commits the match, and then
/// forwards requests to its destination. `entry` is the actor's registry entry, if it has one.
match_claim_actor spawn_match_claim(universe_ptr universe, registry_entry entry = {});

/// Sends a stored match to its destination, and each of its live seats to that player's actor.
void publish_match(const universe& universe, const match_stored& message);

/// Builds the message that tells a player actor about `player_seat` in the stored `record`.
seat_assigned make_seat_assigned(const match_record& record, const seat& player_seat);

}  // namespace muster
