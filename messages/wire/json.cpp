#include <muster/messages/wire/json.hpp>

#include <charconv>
#include <cmath>
#include <format>
#include <utility>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>

#include <muster/messages/limits.hpp>
#include <muster/messages/support/utf8.hpp>

namespace muster::wire {
namespace {

/// Builds a value as `json::parse` does, but rounds fractions correctly. Boost 1.81 can be off in
/// the last digit, which would change stored skills and a game's teleport data.
class exact_number_handler {
 public:
  static constexpr std::size_t max_object_size = json::object::max_size();
  static constexpr std::size_t max_array_size = json::array::max_size();
  static constexpr std::size_t max_key_size = json::string::max_size();
  static constexpr std::size_t max_string_size = json::string::max_size();

  explicit exact_number_handler(json::storage_ptr storage) { stack_.reset(std::move(storage)); }

  json::value release() { return stack_.release(); }

  bool on_double(double number, std::string_view text, json::error_code&) {
    std::from_chars(text.data(), text.data() + text.size(), number);
    return stack_.push_double(number), true;
  }

  // clang-format off
  using text = json::string_view;
  using error = json::error_code;
  bool on_object_end(std::size_t size, error&)        { return stack_.push_object(size), true; }
  bool on_array_end(std::size_t size, error&)         { return stack_.push_array(size), true; }
  bool on_key_part(text part, std::size_t, error&)    { return stack_.push_chars(part), true; }
  bool on_key(text tail, std::size_t, error&)         { return stack_.push_key(tail), true; }
  bool on_string_part(text part, std::size_t, error&) { return stack_.push_chars(part), true; }
  bool on_string(text tail, std::size_t, error&)      { return stack_.push_string(tail), true; }
  bool on_int64(std::int64_t number, text, error&)    { return stack_.push_int64(number), true; }
  bool on_uint64(std::uint64_t number, text, error&)  { return stack_.push_uint64(number), true; }
  bool on_bool(bool value, error&)                    { return stack_.push_bool(value), true; }
  bool on_null(error&)                                { return stack_.push_null(), true; }
  static bool on_document_begin(error&)               { return true; }
  static bool on_document_end(error&)                 { return true; }
  static bool on_object_begin(error&)                 { return true; }
  static bool on_array_begin(error&)                  { return true; }
  static bool on_number_part(text, error&)            { return true; }
  static bool on_comment_part(text, error&)           { return true; }
  static bool on_comment(text, error&)                { return true; }
  // clang-format on

 private:
  alignas(json::value) std::array<unsigned char, 2'048> bytes_;
  json::value_stack stack_{{}, bytes_.data(), bytes_.size()};
};

}  // namespace

json::value parse_json(std::string_view text, json::storage_ptr storage) {
  json::parse_options options;
  options.max_depth = limits::max_json_depth;
  json::basic_parser<exact_number_handler> parser{options, std::move(storage)};
  json::error_code error;
  const std::size_t consumed_bytes = parser.write_some(false, text.data(), text.size(), error);
  if (error == json::error::too_deep)
    throw decode_error{error_code::over_limit, "",
                       std::format("nests deeper than {} levels", limits::max_json_depth)};
  if (error || consumed_bytes != text.size())
    throw decode_error{error_code::malformed_json, "",
                       std::format("is not valid JSON at byte {}", consumed_bytes)};
  return parser.handler().release();
}

const json::object& json_cursor::as_object() const {
  if (const auto* object = value_->if_object()) return *object;
  // Luau has a single table type, and Roblox encodes an empty table as an array.
  static const json::object empty_object;
  if (const auto* list = value_->if_array(); list && list->empty()) return empty_object;
  throw_error(error_code::wrong_type, "must be an object");
}

const json::array& json_cursor::as_array() const {
  if (const auto* array = value_->if_array()) return *array;
  throw_error(error_code::wrong_type, "must be a list");
}

std::string_view json_cursor::as_string() const {
  if (const auto* string = value_->if_string()) return *string;
  throw_error(error_code::wrong_type, "must be a string");
}

bool json_cursor::as_bool() const {
  if (const auto* boolean = value_->if_bool()) return *boolean;
  throw_error(error_code::wrong_type, "must be true or false");
}

double json_cursor::as_double() const {
  if (is_non_finite()) throw_error(error_code::bad_value, "must be a finite number");
  if (!value_->is_number()) throw_error(error_code::wrong_type, "must be a number");
  return value_->to_number<double>();
}

std::int64_t json_cursor::as_int64() const {
  if (const auto* integer = value_->if_int64()) return *integer;
  const double double_value = as_double();
  if (double_value != std::trunc(double_value) || std::abs(double_value) > 0x1p53)
    throw_error(error_code::bad_value, "must be an integer that can be represented exactly");
  return static_cast<std::int64_t>(double_value);
}

bool json_cursor::is_non_finite() const {
  if (const auto* double_value = value_->if_double()) return !std::isfinite(*double_value);
  const auto* object = value_->if_object();
  const auto* tag = object ? object->if_contains("t") : nullptr;
  return tag && tag->is_string() && tag->get_string() == "numeric" && object->contains("v");
}

void json_cursor::throw_error(error_code code, const std::string& description) const {
  throw decode_error{code, get_path(), description};
}

std::string json_cursor::get_path() const {
  std::string path;
  for (const json_cursor* cursor = this; cursor->parent_; cursor = cursor->parent_) {
    if (cursor->index_ != no_index) {
      path.insert(0, std::format("[{}]", cursor->index_));
    } else {
      path.insert(0, truncate_utf8(cursor->key_, limits::max_id_bytes));
      if (cursor->parent_->parent_) path.insert(0, 1, '.');
    }
  }
  return path;
}

}  // namespace muster::wire
