#include <muster/messages/wire/enum_names.hpp>

#include <muster/messages/wire/commands.hpp>

namespace muster::wire {

std::string_view to_string(ticket_outcome outcome) {
  return codecs::ticket_outcome_codec.get_name(outcome);
}

std::string_view to_string(ticket_reason reason) {
  return codecs::ticket_reason_codec.get_name(reason);
}

std::string_view to_string(wait_reason_kind kind) {
  return codecs::wait_reason_kind_codec.get_name(kind);
}

std::string_view to_string(teleport_result result) {
  return lenient_result_codec::known_results.get_name(result);
}

std::string_view to_string(failure_reason reason) {
  return codecs::failure_reason_codec.get_name(reason);
}

std::string_view to_string(absence_reason reason) {
  return codecs::absence_reason_codec.get_name(reason);
}

std::string_view to_string(end_reason reason) {
  return codecs::end_reason_codec.get_name(reason);
}

}  // namespace muster::wire
