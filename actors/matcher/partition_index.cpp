#include <muster/actors/matcher/partition_index.hpp>

#include <algorithm>
#include <functional>

namespace muster {

partition_span select_partitions(partition_span partitions, attribute_rule_mask rule_mask) {
  return std::ranges::equal_range(partitions, rule_mask, std::greater{},
                                  &attribute_partition::rule_mask);
}

partition_index::~partition_index() {
  partitions_.clear_and_dispose(std::default_delete<attribute_partition>{});
}

partition_list partition_index::acquire(const attributes& ticket_attributes) {
  partition_list partitions;
  const auto max_count = count_value_combinations(rules_, ticket_attributes);
  if (!max_count) return partitions;
  partitions.reserve(*max_count);
  const attribute_combinations combinations{rules_, ticket_attributes};
  for (const attribute_rule_mask rule_mask : rules_.rule_masks) {
    for (std::size_t index = 0, count = combinations.get_count(rule_mask); index < count; ++index) {
      partitions.push_back(
          &get_or_create_partition(rule_mask, combinations.get_key(rule_mask, index)));
      ++partitions.back()->reference_count;
    }
  }
  return partitions;
}

attribute_partition& partition_index::get_or_create_partition(attribute_rule_mask rule_mask,
                                                              const fingerprint& key) {
  const auto next_it = partitions_.lower_bound(key);
  if (next_it != partitions_.end() && next_it->key == key) return *next_it;
  auto partition = std::make_unique<attribute_partition>();
  partition->key = key;
  partition->rule_mask = rule_mask;
  return *partitions_.insert_before(next_it, *partition.release());
}

void partition_index::release(const partition_list& partitions) {
  for (attribute_partition* partition : partitions)
    if (--partition->reference_count == 0)
      partitions_.erase_and_dispose(partitions_.iterator_to(*partition),
                                    std::default_delete<attribute_partition>{});
}

}  // namespace muster
