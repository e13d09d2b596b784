#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <muster/messages/events.hpp>
#include <muster/messages/settings.hpp>

namespace muster::bench {

/// Any this many consecutive seeds generate every kind of costly queue.
inline constexpr std::uint64_t costly_queue_kind_count = 8;

/// Rules and searches that are within every limit, but expensive to match.
struct costly_queue {
  std::string kind;  ///< The source of the cost, such as "avoid lists".
  queue_rules rules;
  /// Ticket ids and user ids are unique. User ids are consecutive from 1, and every visit is 1.
  std::vector<search_request> searches;
};

/// The rules and the distribution of the searches depend on `seed` alone. The searches for a
/// smaller `ticket_count` are a prefix of those for a larger one.
costly_queue generate_costly_queue(std::uint64_t seed, std::size_t ticket_count);

}  // namespace muster::bench
