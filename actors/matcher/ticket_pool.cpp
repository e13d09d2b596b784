#include <muster/actors/matcher/ticket_pool.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

constexpr std::size_t details_free_batch_size = 64;
constexpr std::size_t max_partitions_to_remove_at_once = 8;
// The bucket budget.
constexpr std::size_t base_bucket_count = 512;
constexpr std::size_t buckets_per_ticket = 2;
/// The work of updating a partition that is probably not in the cache.
constexpr std::size_t work_per_partition = 4;
constexpr std::size_t work_per_listed_ticket = 2;
constexpr std::size_t buckets_moved_per_work_unit = 16;

/// A larger partition has a table regardless of the budget, which bounds the cost of building one.
/// The limit varies, so that one ticket does not take all its partitions across it.
std::size_t get_max_listed_tickets(const attribute_partition& partition) {
  constexpr std::size_t min_limit = 128;
  constexpr std::size_t limit_range = 128;
  return min_limit + partition.key.high % limit_range;
}

std::size_t get_update_work(const waiting_ticket& ticket) {
  return work_per_partition * (ticket.get_partitions().size() - 1);
}

}  // namespace

ticket_pool::ticket_pool(const compiled_rules& rules, partition_index& partitions)
    : rules_(rules), partitions_(partitions) {
  if (rules.role_names.empty() && rules.attribute_rules.empty())
    default_profile_ = acquire_profile({});
}

void ticket_pool::add(const candidate& ticket) {
  if (!std::isfinite(ticket.skill)) throw std::invalid_argument{"candidate::skill must be finite"};
  if (ticket.size < 1) throw std::invalid_argument{"candidate::size must be at least 1"};
  if (find(ticket.key)) throw std::invalid_argument{"candidate::key is already in the pool"};
  const ticket_slot slot = allocate_slot(ticket.key);
  waiting_ticket& stored_ticket = tickets_[slot];
  stored_ticket.entry = {ticket.skill, ticket.since, ticket.key, slot, ticket.size};
  stored_ticket.details = ticket.details;
  avoid_filters_[slot] = ticket.details ? avoid_filter{*ticket.details} : avoid_filter{};
  stored_ticket.has_avoid_list = avoid_filters_[slot].has_avoid_list();
  stored_ticket.profile = acquire_profile(ticket);
  stored_ticket.state = stored_ticket.profile ? ticket_state::unindexed : ticket_state::unmatchable;
  if (!stored_ticket.profile) return;
  stored_ticket.bucket_id = {.party_size = static_cast<std::uint16_t>(ticket.size)};
  for (const role_set player_roles : stored_ticket.get_roles())
    stored_ticket.bucket_id.roles |= player_roles;
  if (!std::exchange(stored_ticket.is_slot_listed, true)) unindexed_slots_.push_back(slot);
}

ticket_slot ticket_pool::allocate_slot(ticket_key key) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<ticket_slot>(tickets_.size()));
    tickets_.emplace_back();
    avoid_filters_.emplace_back();
  } else {
    const ticket_key previous_key = tickets_[free_slots_.back()].entry.key;
    auto& slots = slots_by_key_.get_shard(previous_key);
    if (const auto it = slots.find(previous_key);
        it != slots.end() && it->second == free_slots_.back())
      slots.erase(it);
  }
  const ticket_slot slot = slots_by_key_.get_shard(key)[key] = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

ticket_profile* ticket_pool::acquire_profile(const candidate& ticket) {
  if (ticket.size > rules_.stages.back().format.get_max_team_size()) return nullptr;
  if (default_profile_) return default_profile_;
  const attributes& ticket_attributes = get_attributes(ticket.details.get());
  role_sets roles = rules_.get_role_sets(ticket);
  fingerprint key = make_fingerprint(rules_, ticket_attributes);
  key.append(make_fingerprint({reinterpret_cast<const char*>(roles.data()), roles.size()}));
  auto& profiles = profiles_.get_shard(key);
  auto it = profiles.find(key);
  if (it == profiles.end()) {
    if (!rules_.can_assign_roles(roles) ||
        count_value_combinations(rules_, ticket_attributes).value_or(0) == 0)
      return nullptr;
    it = profiles.emplace(key, std::make_unique<ticket_profile>(std::move(roles))).first;
    it->second->key = key;
  }
  ++it->second->reference_count;
  return it->second.get();
}

void ticket_pool::release_profile(ticket_profile& profile) {
  if (&profile == default_profile_ || --profile.reference_count > 0) return;
  partitions_.release(profile.partitions);
  auto& profiles = profiles_.get_shard(profile.key);
  profiles.erase(find_existing(profiles, profile.key));
}

// -- Indexing -------------------------------------------------------------------------------------

std::span<const ticket_slot> ticket_pool::index_new_tickets(time_point now,
                                                            std::size_t work_limit) {
  newly_indexed_slots_.clear();
  if (batch_slots_.empty()) {
    batch_slots_.swap(unindexed_slots_);
    std::ranges::reverse(batch_slots_);
  }
  for (const auto initial_work = work_count_;
       !batch_slots_.empty() &&
       work_count_ - initial_work + work_per_partition * newly_indexed_slots_.size() < work_limit;
       batch_slots_.pop_back()) {
    waiting_ticket& ticket = tickets_[batch_slots_.back()];
    ticket.is_slot_listed = false;
    if (ticket.state != ticket_state::unindexed) continue;
    index_ticket(ticket, now);
    newly_indexed_slots_.push_back(ticket.entry.slot);
  }
  flush_dirty_partitions(true);
  return newly_indexed_slots_;
}

void ticket_pool::index_ticket(waiting_ticket& ticket, time_point now) {
  if (ticket.profile->partitions.empty()) {
    ticket.profile->partitions = partitions_.acquire(get_attributes(ticket.details.get()));
    work_count_ += 2 * get_update_work(ticket);
  }
  ticket.state = ticket_state::below_min_wait;
  ticket.bucket_id.stage_index =
      static_cast<std::uint8_t>(rules_.get_stage_index(now - ticket.entry.wait_start));
  player_count_ += ticket.entry.party_size;
  work_count_ += get_update_work(ticket);
  for (attribute_partition* partition : ticket.get_partitions()) {
    partition->player_count += ticket.entry.party_size;
    if (partition->listed_tickets.size() == get_max_listed_tickets(*partition))
      build_table(*partition);
    if (partition->table) {
      add_to_table(ticket, *partition);
    } else {
      partition->listed_tickets.push_back(ticket.entry.slot);
    }
  }
}

/// Searches find `ticket` after the next `flush_dirty_partitions`.
void ticket_pool::add_to_table(const waiting_ticket& ticket, attribute_partition& partition) {
  bucket_table& table = *partition.table;
  ticket_bucket& bucket = get_or_create_bucket(table, ticket.bucket_id);
  bucket.unindexed_tickets.push_back(ticket.entry);
  if (ticket.state == ticket_state::inactive) bucket.inactive_tickets.insert(ticket.entry);
  ++table.ticket_count;
  table.avoid_list_count += ticket.has_avoid_list ? 1 : 0;
  if (!std::exchange(table.has_unindexed_tickets, true)) dirty_partitions_.push_back(&partition);
}

void ticket_pool::build_table(attribute_partition& partition) {
  partition.table = std::make_unique<bucket_table>();
  for (const ticket_slot slot : partition.listed_tickets) add_to_table(tickets_[slot], partition);
  work_count_ += work_per_listed_ticket * partition.listed_tickets.size() +
                 work_per_partition * partition.table->buckets.size();
  partition.listed_tickets.clear();
  partition.listed_tickets.shrink_to_fit();
}

/// Replaces the table of a small `partition` with a list if the pool has too many buckets.
void ticket_pool::enforce_bucket_budget(attribute_partition& partition) {
  const std::size_t pool_size = tickets_.size() - free_slots_.size();
  if (bucket_count_ <= base_bucket_count + buckets_per_ticket * pool_size ||
      partition.table->ticket_count > get_max_listed_tickets(partition))
    return;
  const auto table = std::move(partition.table);
  partition.listed_tickets.reserve(table->ticket_count);
  for (const auto& [key, bucket] : table->buckets) {
    auto ticket_cursor =
        bucket.tickets.make_cursors(-std::numeric_limits<double>::infinity()).second;
    for (; ticket_cursor.peek(); ticket_cursor.advance())
      partition.listed_tickets.push_back(ticket_cursor.peek()->slot);
  }
  bucket_count_ -= table->buckets.size();
  work_count_ += work_per_partition * table->buckets.size();
}

void ticket_pool::flush_dirty_partitions(bool enforces_budget) {
  for (attribute_partition* partition : dirty_partitions_) {
    partition->table->has_unindexed_tickets = false;
    for (auto& [key, bucket] : partition->table->buckets) {
      if (bucket.unindexed_tickets.empty()) continue;
      auto new_entries = std::move(bucket.unindexed_tickets);
      bucket.tickets.insert_all(new_entries);
    }
    if (enforces_budget) enforce_bucket_budget(*partition);
  }
  dirty_partitions_.clear();
}

ticket_bucket& ticket_pool::get_or_create_bucket(bucket_table& table, const bucket_key& key) {
  const auto [it, is_new] = table.buckets.try_emplace(key);
  if (is_new) {
    ++bucket_count_;
    work_count_ += table.buckets.size() / buckets_moved_per_work_unit;
  }
  return it->second;
}

// -- Removal --------------------------------------------------------------------------------------

void ticket_pool::remove(ticket_slot slot) {
  waiting_ticket& ticket = tickets_[slot];
  if (ticket.is_indexed()) {
    set_state(slot, ticket_state::pending_search);
    player_count_ -= ticket.entry.party_size;
    work_count_ += get_update_work(ticket);
    for (attribute_partition* partition : ticket.get_partitions())
      erase_from_partition(ticket, *partition);
  }
  if (ticket.profile) release_profile(*ticket.profile);
  ticket = {.entry = {.key = ticket.entry.key}, .is_slot_listed = ticket.is_slot_listed};
  free_slots_.push_back(slot);
}

void ticket_pool::remove(std::span<const party> match) {
  for (const party& match_party : match) {
    waiting_ticket& ticket = tickets_[match_party.ticket.slot];
    ticket.is_matched = ticket.get_partitions().size() > max_partitions_to_remove_at_once;
    // With one partition, the search has just loaded the ticket's leaf into the cache.
    if (ticket.is_matched || ticket.get_partitions().size() == 1) continue;
    for (const attribute_partition* partition : ticket.get_partitions())
      if (partition->table)
        partition->table->buckets.at(ticket.bucket_id).tickets.prefetch(ticket.entry);
  }
  for (const party& match_party : match) {
    waiting_ticket& ticket = tickets_[match_party.ticket.slot];
    if (ticket.details) details_to_free_.push_back(std::move(ticket.details));
    if (ticket.is_matched) {
      matched_slots_.push_back(match_party.ticket.slot);
    } else {
      remove(match_party.ticket.slot);
    }
  }
  if (details_to_free_.size() >= details_free_batch_size) free_matched_details();
}

void ticket_pool::remove_next_deferred() {
  remove(matched_slots_.back());
  matched_slots_.pop_back();
}

void ticket_pool::erase_from_partition(const waiting_ticket& ticket,
                                       attribute_partition& partition) {
  partition.player_count -= ticket.entry.party_size;
  if (!partition.table) {
    auto& slots = partition.listed_tickets;
    *std::ranges::find(slots, ticket.entry.slot) = slots.back();
    slots.pop_back();
    return;
  }
  erase_from_bucket(ticket, *partition.table);
  --partition.table->ticket_count;
  partition.table->avoid_list_count -= ticket.has_avoid_list ? 1 : 0;
  enforce_bucket_budget(partition);
}

void ticket_pool::erase_from_bucket(const waiting_ticket& ticket, bucket_table& table) {
  const auto bucket_it = find_existing(table.buckets, ticket.bucket_id);
  bucket_it->second.tickets.erase(ticket.entry);
  if (!bucket_it->second.tickets.empty()) return;
  table.buckets.erase(bucket_it);
  --bucket_count_;
  work_count_ += table.buckets.size() / buckets_moved_per_work_unit;
}

// -- Updates and lookup ---------------------------------------------------------------------------

void ticket_pool::set_state(ticket_slot slot, ticket_state state) {
  waiting_ticket& ticket = tickets_[slot];
  const bool is_inactive = state == ticket_state::inactive;
  const bool was_inactive = std::exchange(ticket.state, state) == ticket_state::inactive;
  if (is_inactive == was_inactive) return;
  work_count_ += get_update_work(ticket);
  for (attribute_partition* partition : ticket.get_partitions()) {
    partition->inactive_count += is_inactive ? 1 : -1;
    if (!partition->table) continue;
    skill_index& inactive_tickets = partition->table->buckets.at(ticket.bucket_id).inactive_tickets;
    if (is_inactive) {
      inactive_tickets.insert(ticket.entry);
    } else {
      inactive_tickets.erase(ticket.entry);
    }
  }
}

void ticket_pool::set_stage(ticket_slot slot, std::size_t stage_index) {
  waiting_ticket& ticket = tickets_[slot];
  if (ticket.bucket_id.stage_index == stage_index) return;
  work_count_ += 2 * get_update_work(ticket);
  for (const attribute_partition* partition : ticket.get_partitions())
    if (partition->table) erase_from_bucket(ticket, *partition->table);
  ticket.bucket_id.stage_index = static_cast<std::uint8_t>(stage_index);
  for (attribute_partition* partition : ticket.get_partitions()) {
    if (!partition->table) continue;
    get_or_create_bucket(*partition->table, ticket.bucket_id).tickets.insert(ticket.entry);
    enforce_bucket_budget(*partition);
  }
}

std::optional<ticket_slot> ticket_pool::find(ticket_key key) const {
  const auto& slots = slots_by_key_.get_shard(key);
  const auto it = slots.find(key);
  if (it == slots.end()) return std::nullopt;
  const waiting_ticket& ticket = tickets_[it->second];
  if (ticket.state == ticket_state::removed || ticket.is_matched || ticket.entry.key != key)
    return std::nullopt;
  return it->second;
}

}  // namespace muster
