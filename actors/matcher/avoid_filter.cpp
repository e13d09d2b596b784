#include <muster/actors/matcher/avoid_filter.hpp>

#include <algorithm>

namespace muster {
namespace {

void add_to_bloom_filter(auto& filter, user_id user) {
  const std::uint64_t hash = static_cast<std::uint64_t>(user) * fibonacci_hash_multiplier;
  filter[0] |= std::uint64_t{1} << (hash >> 58U);
  filter[1] |= std::uint64_t{1} << (hash >> 52U & 63U);
}

bool bloom_filters_may_intersect(const auto& lhs, const auto& rhs) {
  return (lhs[0] & rhs[0]) != 0 && (lhs[1] & rhs[1]) != 0;
}

}  // namespace

void avoid_set::clear() {
  players_.clear();
  avoided_.clear();
}

void avoid_set::add(const party_details& party) {
  for (const auto& member : party.members) {
    players_.insert(member.user);
    avoided_.insert(member.avoid.begin(), member.avoid.end());
    lookup_count_ += 1 + member.avoid.size();
  }
}

bool avoid_set::has_conflict(const party_details& party) {
  return std::ranges::any_of(party.members, [&](const party_details::member& member) {
    lookup_count_ += 1 + member.avoid.size();
    return avoided_.contains(member.user) ||
           std::ranges::any_of(member.avoid, [&](user_id user) { return players_.contains(user); });
  });
}

avoid_filter::avoid_filter(const party_details& party) {
  for (const auto& member : party.members) {
    add_to_bloom_filter(players_, member.user);
    for (const user_id avoided_user : member.avoid) add_to_bloom_filter(avoided_, avoided_user);
  }
}

bool avoid_filter::may_conflict(const avoid_filter& other) const {
  return bloom_filters_may_intersect(avoided_, other.players_) ||
         bloom_filters_may_intersect(other.avoided_, players_);
}

void avoid_filter::merge(const avoid_filter& other) {
  for (std::size_t word = 0; word < players_.size(); ++word) {
    players_[word] |= other.players_[word];
    avoided_[word] |= other.avoided_[word];
  }
}

}  // namespace muster
