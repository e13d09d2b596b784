#include <muster/actors/runtime/caf_adapter.hpp>

#include <caf/detail/sync_request_bouncer.hpp>

namespace muster {

void mailbox::bounce_request(const caf::strong_actor_ptr& requester, caf::message_id id) {
  caf::detail::sync_request_bouncer{caf::error{}}(requester, id);
}

}  // namespace muster
