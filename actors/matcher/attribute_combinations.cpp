#include <muster/actors/matcher/attribute_combinations.hpp>

#include <algorithm>
#include <functional>

#include <boost/container_hash/hash.hpp>

#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

/// Sums the values' fingerprints, so that their order does not affect the result.
fingerprint make_unordered_fingerprint(std::span<const std::string> values) {
  fingerprint sum;
  for (const std::string& value : values) {
    const auto [low, high] = make_fingerprint(value);
    sum = {sum.low + low, sum.high + high};
  }
  return sum;
}

}  // namespace

void fingerprint::append(const fingerprint& other) {
  boost::hash_combine(low, other.low);
  boost::hash_combine(high, other.high);
}

fingerprint make_fingerprint(std::string_view text) {
  static_assert(sizeof(fingerprint) == 16);
  return {std::hash<std::string_view>{}(text), boost::hash<std::string_view>{}(text)};
}

fingerprint make_fingerprint(const compiled_rules& rules, const attributes& ticket_attributes) {
  fingerprint result;
  for (const attribute_rule& rule : rules.attribute_rules) {
    const auto values = get_rule_values(rule, ticket_attributes);
    result.append({values.size(), values.size()});
    for (const std::string& value : values) result.append(make_fingerprint(value));
  }
  return result;
}

const attributes& get_attributes(const party_details* details) {
  static const attributes empty_attributes;
  return details ? details->attributes : empty_attributes;
}

std::span<const std::string> get_rule_values(const attribute_rule& rule,
                                             const attributes& ticket_attributes) {
  const auto it = ticket_attributes.find(rule.name);
  return it == ticket_attributes.end() || it->second.empty() ? rule.default_values : it->second;
}

std::optional<std::size_t> count_value_combinations(const compiled_rules& rules,
                                                    const attributes& ticket_attributes) {
  boost::container::static_vector<std::size_t, limits::max_attributes_per_ticket> choice_counts;
  for (const attribute_rule& rule : rules.attribute_rules)
    choice_counts.push_back(rule.kind == attribute_rule::test::common
                                ? get_rule_values(rule, ticket_attributes).size()
                                : 1);
  std::size_t total_count = 0;
  for (const attribute_rule_mask rule_mask : rules.rule_masks) {
    std::size_t count = 1;
    for (std::size_t rule_index = 0; rule_index < choice_counts.size(); ++rule_index)
      if (contains_rule(rule_mask, rule_index))
        count = std::min(count * choice_counts[rule_index], limits::max_attribute_combinations + 1);
    if (count > limits::max_attribute_combinations) return std::nullopt;
    total_count += count;
  }
  return total_count;
}

attribute_combinations::attribute_combinations(const compiled_rules& rules,
                                               const attributes& ticket_attributes)
    : rules_(rules) {
  for (const attribute_rule& rule : rules.attribute_rules) {
    const auto values = get_rule_values(rule, ticket_attributes);
    choice_list& choices = choices_by_rule_.emplace_back();
    if (rule.kind == attribute_rule::test::equal) {
      choices.push_back({make_unordered_fingerprint(values), values});
      continue;
    }
    for (const std::string& value : values)
      if (const fingerprint key = make_fingerprint(value);
          !std::ranges::contains(choices, key, &rule_choice::key))
        choices.push_back({key, {&value, 1}});
  }
}

std::size_t attribute_combinations::get_count(attribute_rule_mask rule_mask) const {
  std::size_t count = 1;
  for (std::size_t rule_index = 0; rule_index < choices_by_rule_.size(); ++rule_index)
    if (contains_rule(rule_mask, rule_index)) count *= choices_by_rule_[rule_index].size();
  return count;
}

/// Calls `visitor` with each rule in `rule_mask` and its choice. `index` is a mixed-radix number
/// with one digit per rule.
void attribute_combinations::visit_choices(attribute_rule_mask rule_mask, std::size_t index,
                                           const auto& visitor) const {
  for (std::size_t rule_index = 0; rule_index < choices_by_rule_.size(); ++rule_index) {
    if (!contains_rule(rule_mask, rule_index)) continue;
    const choice_list& choices = choices_by_rule_[rule_index];
    visitor(rules_.attribute_rules[rule_index], choices[index % choices.size()]);
    index /= choices.size();
  }
}

fingerprint attribute_combinations::get_key(attribute_rule_mask rule_mask,
                                            std::size_t index) const {
  fingerprint key;
  key.append({rule_mask, rule_mask});
  visit_choices(rule_mask, index, [&](const attribute_rule& /*rule*/, const rule_choice& choice) {
    key.append(choice.key);
  });
  return key;
}

attributes attribute_combinations::get_picks(attribute_rule_mask rule_mask,
                                             const fingerprint& key) const {
  const std::size_t count = get_count(rule_mask);
  std::size_t index = 0;
  while (index < count && get_key(rule_mask, index) != key) ++index;
  check_invariant(index < count, "key identifies one of the ticket's combinations");
  attributes picks;
  visit_choices(rule_mask, index, [&](const attribute_rule& rule, const rule_choice& choice) {
    if (!choice.values.empty()) picks[rule.name].assign_range(choice.values);
  });
  return picks;
}

}  // namespace muster
