#include <muster/messages/wire/error.hpp>

#include <utility>

namespace muster::wire {

std::string_view to_string(error_code code) {
  switch (code) {
    case error_code::malformed_json:
      return "malformed_json";
    case error_code::missing_field:
      return "missing_field";
    case error_code::unknown_field:
      return "unknown_field";
    case error_code::wrong_type:
      return "wrong_type";
    case error_code::bad_value:
      return "bad_value";
    case error_code::over_limit:
      return "over_limit";
    case error_code::protocol_mismatch:
      return "protocol_mismatch";
  }
  return {};
}

decode_error::decode_error(error_code code, std::string field, const std::string& description)
    : std::runtime_error{(field.empty() ? "the body" : field) + ' ' + description},
      code_{code},
      field_{std::move(field)} {}

}  // namespace muster::wire
