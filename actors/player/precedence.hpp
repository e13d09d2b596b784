#pragma once

#include <muster/messages/ownership.hpp>

namespace muster {

/// Returns true if `requester` preempts `owner`, which owns the player or has already requested it.
inline bool takes_precedence(const ticket_origin& requester, const ticket_origin& owner) {
  // An external match has no server or join time to compare, so the latest request wins.
  if (requester.server.empty() || owner.server.empty()) return true;
  // A session allows one ticket per player, so two from one server come from different links.
  if (requester.server == owner.server) return requester.link >= owner.link;
  return requester.joined >= owner.joined;
}

inline bool is_same_ticket(const ticket_origin& lhs, const ticket_origin& rhs) {
  return !lhs.server.empty() && lhs.server == rhs.server && lhs.ticket == rhs.ticket;
}

}  // namespace muster
