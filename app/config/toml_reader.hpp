#pragma once

// Strict TOML reading. Invalid input throws a `config_error` with the file, line, key and reason. A
// key that no code reads is also an error, so a typo is never ignored.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <muster/app/config/config_error.hpp>
#include <muster/app/config/duration.hpp>
#include <muster/messages/ids.hpp>
#include <muster/messages/time.hpp>

namespace muster {

/// An inclusive range.
template <class T>
struct bounds {
  T min;
  T max;
};

class config_table;
using table_reader = std::function<void(config_table&)>;

/// Parses `text` and passes the root table to `reader`. Tables and values are valid only until
/// `reader` returns.
void read_toml(std::string_view text, std::string_view source_name, const table_reader& reader);
void read_toml_file(const std::filesystem::path& file, const table_reader& reader);

/// Returns the content of `file`. Throws `config_error` if it is unreadable or too large.
std::string read_toml_text(const std::filesystem::path& file);

/// A TOML value with its source location. The `as_*` functions throw `config_error` if the type or
/// range is wrong.
class config_value {
 public:
  [[nodiscard]] bool as_bool() const;
  [[nodiscard]] std::int64_t as_integer(bounds<std::int64_t> allowed_range) const;
  [[nodiscard]] double as_number(bounds<double> allowed_range) const;
  [[nodiscard]] std::string as_string() const;
  /// Parses a string with `parse_duration`.
  [[nodiscard]] duration as_duration(bounds<duration> allowed_range) const;
  /// Accepts an integer or a string of digits.
  [[nodiscard]] place_id as_place_id() const;

  template <class T>
  [[nodiscard]] T as_choice(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::vector<std::string_view> names;
    for (const auto& choice : choices) names.push_back(choice.first);
    return choices.begin()[find_choice_index(names)].second;
  }

  [[nodiscard]] bool is_list() const;
  [[nodiscard]] std::vector<config_value> as_list(bounds<std::size_t> allowed_length) const;

  [[nodiscard]] bool is_table() const;
  /// Reads a table with fixed keys. Keys that `reader` does not look up are rejected.
  void as_table(const table_reader& reader) const;
  /// Reads a table whose keys are user-chosen names, in file order. A name consists of letters,
  /// digits, `_` and `-`.
  [[nodiscard]] std::vector<std::pair<std::string, config_value>> as_named_entries(
      std::size_t max_count) const;

  [[noreturn]] void throw_error(std::string_view reason) const;

 private:
  friend class config_table;
  friend void read_toml(std::string_view text, std::string_view source_name,
                        const table_reader& reader);

  struct located_node;  // Keeps toml++ out of this header.
  explicit config_value(located_node value);

  [[nodiscard]] std::size_t find_choice_index(const std::vector<std::string_view>& names) const;

  std::shared_ptr<const located_node> value_;
};

/// A TOML table that records which keys were looked up, in order to reject unknown keys.
class config_table {
 public:
  [[nodiscard]] bool is_empty() const;
  std::optional<config_value> find(std::string_view key);

  // These functions leave `setting` unchanged if `key` is absent.
  void read_setting(std::string_view key, bool& setting);
  void read_setting(std::string_view key, int& setting, bounds<int> allowed_range);
  void read_setting(std::string_view key, duration& setting, bounds<duration> allowed_range);
  void read_table(std::string_view key, const table_reader& reader);

  /// Runs automatically when the table's reader returns. Call it earlier, after all lookups and
  /// before cross-field validation, so that a misspelled key is reported as unknown rather than
  /// missing.
  void reject_unknown_keys() const;

  /// Throws a `config_error` at the line of `key`, or at the table's line if `key` is absent.
  [[noreturn]] void throw_error(std::string_view key, std::string_view reason) const;

 private:
  friend class config_value;
  explicit config_table(config_value table) : table_{std::move(table)} {}

  config_value table_;
  std::vector<std::string> known_keys_;
};

}  // namespace muster
