#pragma once

// JSON parsing, and typed access whose errors include the field's path. Private to wire/.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value.hpp>

#include <muster/messages/wire/error.hpp>

namespace muster::wire {

namespace json = boost::json;

/// Throws `decode_error` if `text` is malformed or nested too deeply.
json::value parse_json(std::string_view text, json::storage_ptr storage);

/// The memory of one JSON document. Only documents larger than the inline buffer use the heap.
class arena {
 public:
  json::storage_ptr get_storage() { return &resource_; }

 private:
  std::array<unsigned char, 16'384> bytes_;
  json::monotonic_resource resource_{bytes_.data(), bytes_.size()};
};

/// A JSON value and its path from the root. The path is a chain of parent cursors on the stack,
/// formatted only for an error, so a cursor must not outlive its parent.
class json_cursor {
 public:
  explicit json_cursor(const json::value& root) : value_{&root} {}

  [[nodiscard]] json_cursor get_member(std::string_view key, const json::value& value) const {
    return {value, *this, key, no_index};
  }
  [[nodiscard]] json_cursor get_element(std::size_t index) const {
    return {as_array()[index], *this, {}, index};
  }

  /// Returns a cursor with the same path that points to `value`.
  [[nodiscard]] json_cursor with_value(const json::value& value) const {
    json_cursor cursor = *this;
    cursor.value_ = &value;
    return cursor;
  }

  /// Returns a copy under which codecs accept what a later release may add: they ignore unknown
  /// fields, and substitute a default for an unknown enumerator where one is safe.
  [[nodiscard]] json_cursor make_lenient() const {
    json_cursor cursor = *this;
    cursor.is_lenient_ = true;
    return cursor;
  }
  [[nodiscard]] bool is_lenient() const { return is_lenient_; }

  [[nodiscard]] const json::value& get_value() const { return *value_; }

  // Each of these throws `decode_error` if the value is of another type.
  [[nodiscard]] const json::object& as_object() const;
  [[nodiscard]] const json::array& as_array() const;
  [[nodiscard]] std::string_view as_string() const;
  [[nodiscard]] bool as_bool() const;
  [[nodiscard]] double as_double() const;  ///< Always finite.
  [[nodiscard]] std::int64_t as_int64() const;

  /// Returns true for an infinity or NaN, either as a number or as Roblox's tagged-object encoding.
  [[nodiscard]] bool is_non_finite() const;

  /// Throws `decode_error`. `description` follows the field's path, as in "must be a string".
  [[noreturn]] void throw_error(error_code code, const std::string& description) const;

 private:
  static constexpr std::size_t no_index = -1;

  json_cursor(const json::value& value, const json_cursor& parent, std::string_view key,
              std::size_t index)
      : value_{&value},
        parent_{&parent},
        key_{key},
        index_{index},
        is_lenient_{parent.is_lenient_} {}

  [[nodiscard]] std::string get_path() const;

  const json::value* value_;
  const json_cursor* parent_ = nullptr;
  std::string_view key_;
  std::size_t index_ = no_index;
  bool is_lenient_ = false;
};

}  // namespace muster::wire
