#pragma once

// Codecs for the three uses of Roblox's `TeleportOptions`. Private to wire/.

#include <muster/messages/events.hpp>
#include <muster/messages/teleport.hpp>
#include <muster/messages/wire/json.hpp>

namespace muster::wire {

/// The options in a game's request. A token in the data, as in forwarded join data, is dropped.
struct send_options_codec {
  static void read(const json_cursor& input, teleport_options& options);
  static void write(json::value& output, const teleport_options& options);
};

/// The options of a teleport call: those of its `teleport_params`, with the call's token in the
/// data.
struct call_options_codec {
  static void read(const json_cursor& input, teleport_call& call);
  static void write(json::value& output, const teleport_call& call);
};

/// The options in a `TeleportInitFailed` event. They may belong to a teleport that Muster did not
/// start, so they may lack a token, hold any data and set several destination fields.
struct failure_options_codec {
  static void read(const json_cursor& input, teleport_init_failed& failure);
  static void write(json::value& output, const teleport_init_failed& failure);
};

}  // namespace muster::wire
