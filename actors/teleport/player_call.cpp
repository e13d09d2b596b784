#include <muster/actors/teleport/player_call.hpp>

#include <utility>

namespace muster {

player_call::player_call(player_ref player, const teleport_call& call)
    : player_(player),
      token_(call.token),
      place_(call.order.place),
      target_(call.order.options.server),
      call_number_(call.number) {}

void player_call::record_event(const call_returned&) {
  has_returned_ = true;
}

void player_call::record_event(const call_threw& event) {
  has_returned_ = true;
  record_first_failure({.kind = failure_kind::thrown, .message = event.message, .server = target_});
}

void player_call::record_event(const call_refused& event) {
  has_returned_ = true;
  const bool is_vetoed = event.reason == call_rejection_reason::held_back;
  record_first_failure(
      {.kind = is_vetoed ? failure_kind::held_back : failure_kind::refused, .server = target_});
}

void player_call::record_event(const teleport_init_failed& event) {
  if (event.result == teleport_result::is_teleporting) return;
  // Retry to the exact server in the event. If the event has none, reuse the call's target.
  const bool has_target = event.server.kind != server_kind::any;
  record_first_failure({.kind = failure_kind::event,
                        .result = event.result,
                        .message = event.message,
                        .server = has_target ? event.server : target_});
}

std::optional<call_failure> player_call::get_failure() const {
  return has_returned_ ? failure_ : std::nullopt;
}

void player_call::record_first_failure(call_failure failure) {
  if (!failure_) failure_ = std::move(failure);
}

}  // namespace muster
