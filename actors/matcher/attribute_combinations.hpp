#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>

#include <muster/actors/matcher/compiled_rules.hpp>

namespace muster {

/// A 128-bit hash that identifies a sequence of strings, so that keys have a fixed size however
/// long the game's attribute values are.
struct fingerprint {
  std::size_t low = 0;
  std::size_t high = 0;

  void append(const fingerprint& other);
  friend auto operator<=>(const fingerprint&, const fingerprint&) = default;
  friend std::size_t hash_value(const fingerprint& key) { return key.low; }
};

fingerprint make_fingerprint(std::string_view text);
/// Covers the values in `ticket_attributes` that `rules` reads, and their order.
fingerprint make_fingerprint(const compiled_rules& rules, const attributes& ticket_attributes);

/// Returns an empty map if `details` is null.
const attributes& get_attributes(const party_details* details);

/// Returns the ticket's values for `rule`, or the rule's default values if the ticket has none.
std::span<const std::string> get_rule_values(const attribute_rule& rule,
                                             const attributes& ticket_attributes);

/// Returns the number of combinations of the ticket's values for the `common` rules, summed over
/// the distinct rule masks of the stages. Returns `std::nullopt` if the count for one mask exceeds
/// `limits::max_attribute_combinations`. Repeated values count.
std::optional<std::size_t> count_value_combinations(const compiled_rules& rules,
                                                    const attributes& ticket_attributes);

/// The ways to select one value of each `common` rule from a ticket's attributes. Each identifies
/// one partition.
class attribute_combinations {
 public:
  /// Both arguments must outlive this object.
  attribute_combinations(const compiled_rules& rules, const attributes& ticket_attributes);

  /// Returns the number of distinct combinations for the rules in `rule_mask`.
  std::size_t get_count(attribute_rule_mask rule_mask) const;
  /// `index` must be less than `get_count(rule_mask)`.
  fingerprint get_key(attribute_rule_mask rule_mask, std::size_t index) const;
  /// Returns the values of the combination with `key`, which must be one of this ticket's.
  attributes get_picks(attribute_rule_mask rule_mask, const fingerprint& key) const;

 private:
  /// One value of a `common` rule, or all values of an `equal` rule.
  struct rule_choice {
    fingerprint key;
    std::span<const std::string> values;
  };
  using choice_list = boost::container::small_vector<rule_choice, 2>;

  void visit_choices(attribute_rule_mask rule_mask, std::size_t index, const auto& visitor) const;

  const compiled_rules& rules_;
  boost::container::static_vector<choice_list, limits::max_attributes_per_ticket> choices_by_rule_;
};

}  // namespace muster
