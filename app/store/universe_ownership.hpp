#pragma once

#include <cstdint>
#include <map>

#include <muster/messages/ids.hpp>

namespace muster {

/// Identifies one process of a cluster. A restarted process gets a new id.
using node_id = string_id<struct node_tag, std::string>;

/// One uninterrupted period in which `node` owns a universe. `fence` is the fencing token, which
/// increases with each acquisition.
struct universe_ownership {
  node_id node;
  std::int64_t fence = 0;

  friend bool operator==(const universe_ownership&, const universe_ownership&) = default;
};

using ownership_map = std::map<universe_id, universe_ownership>;

}  // namespace muster
