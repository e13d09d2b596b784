#include <muster/app/config/toml_reader.hpp>

#include <algorithm>
#include <format>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <muster/app/config/place_id.hpp>
#include <muster/app/process/files.hpp>

// Floating-point values go through fmt, because `std::format` would print 100000 as 1e+05.

namespace muster {
namespace {

constexpr std::size_t max_file_bytes = 1 << 20;
constexpr std::size_t max_dots_per_line = 128;
constexpr std::size_t max_name_length = 64;
constexpr std::string_view name_characters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/// Returns false for NaN.
template <class T>
bool is_in_range(T value, bounds<T> allowed_range) {
  return allowed_range.min <= value && value <= allowed_range.max;
}

std::string describe_toml_node(const toml::node& node) {
  if (const auto* text = node.as_string()) return std::format("the string {:?}", text->get());
  if (const auto* integer = node.as_integer()) return std::format("{}", integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{:#}", number->get());
  if (const auto* boolean = node.as_boolean()) return std::format("{}", boolean->get());
  if (const auto* list = node.as_array()) return std::format("a list of {}", list->size());
  return node.is_table() ? "a table" : "a date or time";
}

/// toml++ limits the nesting of values, but a sufficiently long dotted key overflows its stack.
void reject_deep_keys(std::string_view text, std::string_view source_name) {
  std::size_t line_number = 1;
  std::size_t dot_count = 0;
  for (const char character : text) {
    if (character == '\n') {
      ++line_number;
      dot_count = 0;
    } else if (character == '.' && ++dot_count > max_dots_per_line) {
      throw config_error{std::format("{}:{}: a line can have at most {} dots", source_name,
                                     line_number, max_dots_per_line)};
    }
  }
}

/// Returns the likely fix for a toml++ error, or an empty string if `description` is sufficient.
std::string_view get_syntax_hint(std::string_view description) {
  if (description.contains("utf-8")) return "; save the file as UTF-8";
  if (description.contains(R"(after '\r')")) return "; lines must end in LF or CRLF";
  if (description.contains(R"(saw '\u00A0')")) return "; replace this no-break space with a space";
  const bool is_in_bare_value = description.contains("integer") ||
                                description.contains("floating-point") ||
                                description.contains("boolean");
  if (description.contains("value type") || (is_in_bare_value && description.contains("saw")))
    return R"(; a string or duration needs straight quotes, as in "30s")";
  return {};
}

toml::table parse_toml(std::string_view text, std::string_view source_name) {
  reject_deep_keys(text, source_name);
  try {
    return toml::parse(text, source_name);
  } catch (const toml::parse_error& error) {
    throw config_error{std::format("{}:{}: not valid TOML: {}{}", source_name,
                                   error.source().begin.line, error.description(),
                                   get_syntax_hint(error.description()))};
  }
}

}  // namespace

struct config_value::located_node {
  const toml::node& node;
  std::string_view file;
  std::string path;  ///< For example `queues.ranked.teams[2].size`. Empty for the root table.

  [[nodiscard]] located_node make_child(const toml::node& value, std::string_view key) const {
    return {value, file, path.empty() ? std::string{key} : std::format("{}.{}", path, key)};
  }

  [[noreturn]] void throw_error_at(const toml::source_region& region,
                                   std::string_view reason) const {
    throw config_error{std::format("{}:{}: {}{}{}", file, region.begin.line, path,
                                   path.empty() ? "" : ": ", reason)};
  }

  [[noreturn]] void throw_expected_error(std::string_view expected) const {
    throw_error_at(node.source(),
                   std::format("must be {}, not {}", expected, describe_toml_node(node)));
  }

  [[nodiscard]] const toml::table& get_table() const {
    if (!node.is_table()) throw_expected_error("a table");
    return *node.as_table();
  }

  /// toml++ keeps keys sorted by name.
  [[nodiscard]] std::vector<const toml::key*> get_keys_in_file_order() const {
    std::vector<const toml::key*> keys;
    for (const auto& [key, value] : get_table()) keys.push_back(&key);
    std::ranges::sort(keys, [](const toml::key* lhs, const toml::key* rhs) {
      return lhs->source().begin < rhs->source().begin;
    });
    return keys;
  }
};

void read_toml(std::string_view text, std::string_view source_name, const table_reader& reader) {
  const toml::table root_table = parse_toml(text, source_name);
  config_value{{root_table, source_name, ""}}.as_table(reader);
}

std::string read_toml_text(const std::filesystem::path& file) try {
  return read_small_file(file, max_file_bytes);
} catch (const std::runtime_error& error) {
  throw config_error{error.what()};
}

void read_toml_file(const std::filesystem::path& file, const table_reader& reader) {
  read_toml(read_toml_text(file), file.string(), reader);
}

config_value::config_value(located_node value)
    : value_{std::make_shared<located_node>(std::move(value))} {}

bool config_value::as_bool() const {
  const auto boolean = value_->node.value_exact<bool>();
  if (!boolean) value_->throw_expected_error("true or false");
  return *boolean;
}

std::int64_t config_value::as_integer(bounds<std::int64_t> allowed_range) const {
  const auto integer = value_->node.value_exact<std::int64_t>();
  if (!integer || !is_in_range(*integer, allowed_range))
    value_->throw_expected_error(
        std::format("a whole number from {} to {}", allowed_range.min, allowed_range.max));
  return *integer;
}

double config_value::as_number(bounds<double> allowed_range) const {
  const auto number = value_->node.value<double>();
  if (!number || !is_in_range(*number, allowed_range))
    value_->throw_expected_error(
        fmt::format("a number from {} to {}", allowed_range.min, allowed_range.max));
  return *number;
}

std::string config_value::as_string() const {
  if (!value_->node.is_string()) value_->throw_expected_error("a quoted string");
  return value_->node.as_string()->get();
}

duration config_value::as_duration(bounds<duration> allowed_range) const {
  const auto parsed_duration = parse_duration(value_->node.value_or(std::string_view{}));
  if (!parsed_duration)
    value_->throw_expected_error(R"(a duration such as "500ms", "30s", "1m30s", "2h" or "1d")");
  if (!is_in_range(parsed_duration->count(), {fractional_duration{allowed_range.min}.count(),
                                              fractional_duration{allowed_range.max}.count()}))
    throw_error(std::format("must be from {} to {}, not {}", format_duration(allowed_range.min),
                            format_duration(allowed_range.max), as_string()));
  return std::chrono::round<duration>(*parsed_duration);
}

place_id config_value::as_place_id() const {
  const auto* digits = value_->node.as_string();
  if (digits == nullptr) return place_id{as_integer({1, max_place_id})};
  const std::optional<place_id> place = parse_place_id(digits->get(), 1);
  if (!place)
    value_->throw_expected_error(std::format("a whole number from 1 to {}", max_place_id));
  return *place;
}

std::size_t config_value::find_choice_index(const std::vector<std::string_view>& names) const {
  const auto it = std::ranges::find(names, value_->node.value_or(std::string_view{}));
  if (it == names.end())
    value_->throw_expected_error(fmt::format("one of \"{}\"", fmt::join(names, "\", \"")));
  return static_cast<std::size_t>(it - names.begin());
}

bool config_value::is_list() const {
  return value_->node.is_array();
}

std::vector<config_value> config_value::as_list(bounds<std::size_t> allowed_length) const {
  const toml::array* list = value_->node.as_array();
  if (!list || !is_in_range(list->size(), allowed_length))
    value_->throw_expected_error(
        std::format("a list of {} to {} items", allowed_length.min, allowed_length.max));
  std::vector<config_value> items;
  for (const toml::node& item : *list)
    items.push_back(
        config_value{{item, value_->file, std::format("{}[{}]", value_->path, items.size() + 1)}});
  return items;
}

bool config_value::is_table() const {
  return value_->node.is_table();
}

void config_value::as_table(const table_reader& reader) const {
  config_table table{*this};
  reader(table);
  table.reject_unknown_keys();
}

std::vector<std::pair<std::string, config_value>> config_value::as_named_entries(
    std::size_t max_count) const {
  std::vector<std::pair<std::string, config_value>> entries;
  for (const toml::key* key : value_->get_keys_in_file_order()) {
    const std::string_view name = key->str();
    if (entries.size() == max_count)
      value_->throw_error_at(key->source(), std::format("there can be at most {}", max_count));
    if (name.empty() || name.size() > max_name_length ||
        name.find_first_not_of(name_characters) != std::string_view::npos)
      value_->throw_error_at(
          key->source(), std::format("{:?} cannot be a name: use 1 to {} letters, digits, _ and -",
                                     name, max_name_length));
    entries.emplace_back(name,
                         config_value{value_->make_child(value_->get_table().at(name), name)});
  }
  return entries;
}

void config_value::throw_error(std::string_view reason) const {
  value_->throw_error_at(value_->node.source(), reason);
}

bool config_table::is_empty() const {
  return table_.value_->get_table().empty();
}

std::optional<config_value> config_table::find(std::string_view key) {
  known_keys_.emplace_back(key);
  const toml::node* value = table_.value_->get_table().get(key);
  if (!value) return std::nullopt;
  return config_value{table_.value_->make_child(*value, key)};
}

void config_table::read_setting(std::string_view key, bool& setting) {
  if (const auto value = find(key)) setting = value->as_bool();
}

void config_table::read_setting(std::string_view key, int& setting, bounds<int> allowed_range) {
  if (const auto value = find(key))
    setting = static_cast<int>(value->as_integer({allowed_range.min, allowed_range.max}));
}

void config_table::read_setting(std::string_view key, duration& setting,
                                bounds<duration> allowed_range) {
  if (const auto value = find(key)) setting = value->as_duration(allowed_range);
}

void config_table::read_table(std::string_view key, const table_reader& reader) {
  if (const auto value = find(key)) value->as_table(reader);
}

void config_table::reject_unknown_keys() const {
  for (const toml::key* key : table_.value_->get_keys_in_file_order())
    if (!std::ranges::contains(known_keys_, key->str()))
      table_.value_->throw_error_at(
          key->source(), fmt::format("unknown key {:?}; the keys here are {}", key->str(),
                                     fmt::join(known_keys_, ", ")));
}

void config_table::throw_error(std::string_view key, std::string_view reason) const {
  const auto& table = *table_.value_;
  const toml::node* value = table.get_table().get(key);
  config_value{table.make_child(value ? *value : table.node, key)}.throw_error(reason);
}

}  // namespace muster
