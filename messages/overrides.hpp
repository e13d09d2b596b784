#pragma once

// Operator overrides of a universe's behavior. Each stays in effect until it is removed.

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <muster/messages/ids.hpp>

namespace muster {

/// Stops the queue from forming matches and backfilling. Tickets keep their order and do not
/// expire.
struct queue_pause {
  std::string queue;

  friend bool operator==(const queue_pause&, const queue_pause&) = default;
};

/// Rejects new searches from the servers that match every field that is set.
struct server_drain {
  std::optional<std::string> version;
  std::optional<place_id> place;
  std::optional<server_id> server;

  [[nodiscard]] bool matches_server(const auto& candidate_server) const {
    return (!version || *version == candidate_server.version) &&
           (!place || *place == candidate_server.place) &&
           (!server || *server == candidate_server.id);
  }

  friend bool operator==(const server_drain&, const server_drain&) = default;
};

using operator_override = std::variant<queue_pause, server_drain>;

struct override_set {
  std::vector<queue_pause> pauses;
  std::vector<server_drain> drains;

  void add_override(queue_pause pause) { pauses.push_back(std::move(pause)); }
  void add_override(server_drain drain) { drains.push_back(std::move(drain)); }

  [[nodiscard]] bool is_paused(const std::string& queue) const {
    return std::ranges::contains(pauses, queue, &queue_pause::queue);
  }

  [[nodiscard]] bool is_draining(const auto& server) const {
    return std::ranges::any_of(drains,
                               [&](const auto& drain) { return drain.matches_server(server); });
  }

  friend bool operator==(const override_set&, const override_set&) = default;
};

}  // namespace muster
