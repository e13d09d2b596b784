#pragma once

// Decides why a player leaves a match server, and whether they search again.

#include <muster/messages/returns.hpp>

namespace muster {

return_reason to_return_reason(end_reason reason);

/// Returns why the player of `player_seat`, which may be null, cannot be admitted to `match`.
/// `is_host` is false for another server under the match's reserved id.
return_reason get_rejection_reason(const match_record& match, const seat* player_seat,
                                   bool is_host);

/// Returns what the next lobby learns about the player of `player_seat`, or nullopt if the player
/// lost nothing.
std::optional<match_return> make_match_return(const match_record& match, const seat& player_seat,
                                              return_reason reason);

}  // namespace muster
