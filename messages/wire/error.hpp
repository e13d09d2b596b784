#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace muster::wire {

/// Why decoding failed. The enumerator names are part of the protocol.
enum class error_code {
  malformed_json,
  missing_field,
  unknown_field,
  wrong_type,
  bad_value,
  over_limit,
  protocol_mismatch,
};

[[nodiscard]] std::string_view to_string(error_code code);

/// `what()` is a sentence that starts with the field's path. It never includes the field's value.
class decode_error : public std::runtime_error {
 public:
  decode_error(error_code code, std::string field, const std::string& description);

  [[nodiscard]] error_code get_code() const { return code_; }
  /// Returns a path such as `events[2].players[0].skill`, or "" for an error in the whole document.
  [[nodiscard]] const std::string& get_field() const { return field_; }

 private:
  error_code code_;
  std::string field_;
};

}  // namespace muster::wire
