#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/messages/ids.hpp>
#include <muster/messages/time.hpp>

namespace muster {

/// The key in a call's teleport data that holds its token.
inline constexpr std::string_view token_key = "__ChloeKernelTeleportAttempt";

/// Which destination field of Roblox's `TeleportOptions` is set. The fields are mutually exclusive.
enum class server_kind {
  any,           ///< None: Roblox picks a public server.
  new_reserved,  ///< `ShouldReserveServer`
  reserved,      ///< `ReservedServerId`
  access_code,   ///< `ReservedServerAccessCode`
  instance,      ///< `ServerInstanceId`
  vip,           ///< `VipServerId`
  force_public,  ///< `ForcePublicServer`: like `any`, but never the player's VIP server.
};

struct teleport_target {
  server_kind kind = server_kind::any;
  small_string value;  ///< The id or code; empty for the kinds that name no server.

  friend auto operator<=>(const teleport_target&, const teleport_target&) = default;
};

struct teleport_options {
  teleport_target server;
  std::string data;  ///< The caller's JSON object, serialized without the token; empty for none.

  friend bool operator==(const teleport_options&, const teleport_options&) = default;
};

/// Roblox's `Enum.TeleportResult`. Any other result counts as `failure`.
enum class teleport_result {
  failure,
  game_not_found,
  game_ended,
  game_full,
  unauthorized,
  flooded,
  is_teleporting,
};

enum class policy_name {
  standard,
  guide,  ///< The retry preset of the match handoff guide.
  once,   ///< One call and no retry.
};

/// The parameters shared by all engine calls of one send request.
struct teleport_params {
  tracker_id tracker;
  send_id send;
  policy_name policy = policy_name::standard;
  place_id place{};
  teleport_options options;
  time_point deadline;  ///< Not serialized.
  /// The deadline on the game server's clock. A value that the server supplied is returned
  /// unchanged, so that link latency cannot extend it. Always set in commands sent over a link.
  std::optional<server_time> expires;
  /// How long the game may take to prepare its players before the first call.
  duration prepare{};
};

/// One teleport call to the engine.
struct teleport_call {
  /// The parameters shared by all calls of the same send.
  teleport_params order;
  std::vector<player_ref> players;
  int number = 1;  ///< The attempt number for these players, counted from 1.
  token_id token;
};

enum class send_answer {
  sent,
  sent_some,  ///< Players who were already pending were skipped.
  teleport_pending,
  no_players,
  destroyed,
  teleport_timed_out,
};

enum class failure_reason {
  game_not_found,
  game_ended,
  game_full,
  unauthorized,
  teleport_failed,
  teleport_timed_out,
  held_back,  ///< The game vetoed the teleport while preparing the player.
};

enum class failure_kind {
  event,      ///< `TeleportInitFailed` fired.
  thrown,     ///< The call threw.
  refused,    ///< The connector skipped the call.
  held_back,  ///< The game vetoed the teleport, so a retry would be skipped too.
};

/// How one call failed for one player.
struct call_failure {
  failure_kind kind = failure_kind::event;
  std::optional<teleport_result> result;  ///< Set only for `failure_kind::event`.
  std::string message;
  teleport_target server;  ///< The target of a retry.
};

}  // namespace muster
