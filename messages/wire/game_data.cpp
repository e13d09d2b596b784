#include <muster/messages/wire/game_data.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>

#include <muster/messages/limits.hpp>
#include <muster/messages/wire/values.hpp>

namespace muster::wire {
namespace {

/// Rejects values that Roblox's JSON decoder would not reproduce exactly.
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
void validate_game_data(const json_cursor& input, std::size_t depth) {
  if (input.get_value().is_null()) input.throw_error(error_code::bad_value, "must not be null");
  if (input.is_non_finite()) input.throw_error(error_code::bad_value, "must be a finite number");
  if (!input.get_value().is_structured()) return;
  if (depth > limits::max_teleport_data_depth)
    input.throw_error(error_code::over_limit,
                      std::format("nests deeper than the game data limit of {} levels",
                                  limits::max_teleport_data_depth));
  if (const auto* object = input.get_value().if_object()) {
    for (const auto& field : *object)
      validate_game_data(input.get_member(field.key(), field.value()), depth + 1);
  } else {
    for (std::size_t i = 0; i < input.as_array().size(); ++i)
      validate_game_data(input.get_element(i), depth + 1);
  }
}

std::string read_attribute_value(const json_cursor& input) {
  if (input.get_value().is_bool()) return input.as_bool() ? "true" : "false";
  if (!input.get_value().is_number() && !input.is_non_finite())
    return std::string{read_id_string(input)};
  if (input.get_value().is_int64()) return std::to_string(input.as_int64());
  // Use the shortest exact representation, so that `3.0` becomes `3`.
  std::array<char, 400> digits{};
  const double number = input.as_double() == 0 ? 0 : input.as_double();  // Normalizes -0 to 0.
  const auto conversion =
      std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed);
  const json::value text(std::string_view{digits.begin(), conversion.ptr},
                         input.get_value().storage());
  return std::string{read_id_string(input.with_value(text))};
}

// A placeholder is an array of the text between two of these. The protocol has no nulls, and a JSON
// string cannot contain two adjacent unescaped quotes.
constexpr std::string_view placeholder_start = R"([{"":null},)";
constexpr std::string_view placeholder_end = R"(,{"":null}])";

}  // namespace

void write_verbatim_json(json::value& output, std::string_view text) {
  json::array& placeholder = output.emplace_array();
  placeholder.resize(3);
  placeholder[0].emplace_object()[""] = nullptr;
  placeholder[1] = text;
  placeholder[2] = placeholder[0];
}

std::string expand_verbatim_json(std::string document) {
  std::string_view rest = document;
  std::string expanded;
  for (std::size_t start = 0; (start = rest.find(placeholder_start)) != std::string_view::npos;) {
    expanded += rest.substr(0, start);
    rest.remove_prefix(start + placeholder_start.size());
    const std::size_t end = rest.find(placeholder_end);
    expanded += std::string_view{parse_json(rest.substr(0, end), {}).as_string()};
    rest.remove_prefix(end + placeholder_end.size());
  }
  if (expanded.empty()) return document;
  expanded += rest;
  return expanded;
}

void game_data_codec::read(const json_cursor& input, std::string& text) const {
  if (input.as_object().empty()) return;
  validate_game_data(input, 1);
  text = json::serialize(input.get_value());
  if (text.size() > max_bytes)
    input.throw_error(error_code::over_limit, std::format("is longer than {} bytes", max_bytes));
}

void game_data_codec::write(json::value& output, const std::string& text) {
  write_verbatim_json(output, text);
}

void attributes_codec::read(const json_cursor& input, attributes& values) {
  validate_entry_count(input, input.as_object().size(), limits::max_attributes_per_ticket);
  for (const auto& field : input.as_object()) {
    const json_cursor entry = input.get_member(field.key(), field.value());
    const json::value name(field.key(), input.get_value().storage());
    auto& attribute_values = values[std::string{read_id_string(entry.with_value(name))}];
    if (!field.value().is_array()) {
      attribute_values = {read_attribute_value(entry)};
      continue;
    }
    validate_entry_count(entry, entry.as_array().size(), limits::max_values_per_attribute);
    for (std::size_t i = 0; i < entry.as_array().size(); ++i) {
      std::string text = read_attribute_value(entry.get_element(i));
      if (!std::ranges::contains(attribute_values, text))
        attribute_values.push_back(std::move(text));
    }
  }
}

void attributes_codec::write(json::value& output, const attributes& values) {
  json::object& object = output.emplace_object();
  for (const auto& [name, attribute_values] : values)
    list_codec{string_codec<read_any_string>{}, unlimited}.write(object[name], attribute_values);
}

}  // namespace muster::wire
