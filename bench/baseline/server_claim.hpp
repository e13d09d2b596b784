#pragma once

#include <functional>
#include <optional>
#include <string>

#include <muster/bench/baseline/script_context.hpp>

namespace muster::bench::baseline {

/// Receives the access code that all source servers of a match agree on, or `nullopt` if every
/// attempt failed.
using claim_handler = std::function<void(std::optional<std::string> access_code)>;

/// Reads the match's claim from the memory store. If there is none, reserves a server, stores the
/// roster under that server's id, and writes the claim unless another game server wrote one first.
void claim_server(script_context& server, published_match match, claim_handler on_complete);

}  // namespace muster::bench::baseline
