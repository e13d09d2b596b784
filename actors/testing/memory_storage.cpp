#include <muster/actors/testing/memory_storage.hpp>

#include <algorithm>
#include <stdexcept>

#include <muster/actors/store/live_players.hpp>

namespace muster::testing {

bool memory_storage::universe_tables::are_players_available(const match_record& record) const {
  const auto players = get_live_players(record);
  return players && std::ranges::all_of(*players, [&](user_id player) {
           const auto it = live_seats.find(player);
           return it == live_seats.end() || it->second == record.id;
         });
}

void memory_storage::universe_tables::erase_match(const match_id& match) {
  const auto it = matches.find(match);
  if (it == matches.end()) return;
  for (const seat& match_seat : it->second->seats)
    if (it->second->is_live(match_seat)) live_seats.erase(match_seat.user);
  matches.erase(it);
}

bool memory_storage::universe_tables::apply_write(const match_write& write) {
  const match_record& record = *write.record;
  if (!write.erase && !are_players_available(record)) return false;
  erase_match(record.id);
  if (write.erase) return true;
  matches.emplace(record.id, write.record);
  for (const seat& match_seat : record.seats)
    if (record.is_live(match_seat)) live_seats.emplace(match_seat.user, record.id);
  return true;
}

std::vector<bool> memory_storage::commit_writes(std::span<const match_write> writes) {
  const std::scoped_lock lock{mutex_};
  const bool should_fail = remaining_commit_faults_ > 0;
  if (should_fail) --remaining_commit_faults_;
  if (should_fail && fault_ == commit_fault::before_effect)
    throw std::runtime_error{"injected fault: the commit failed before taking effect"};

  std::vector<bool> accepted;
  accepted.reserve(writes.size());
  for (const match_write& write : writes)
    accepted.push_back(universes_[write.universe].apply_write(write));
  ++commit_count_;

  if (should_fail)
    throw std::runtime_error{"injected fault: the commit failed after taking effect"};
  return accepted;
}

stored_revisions memory_storage::get_revisions(std::span<const match_write> writes) {
  throw_if_read_fault();
  stored_revisions result;
  for (const match_write& write : writes) {
    const auto stored_record = find_record(write.universe, write.record->id);
    result.push_back(stored_record ? std::optional{stored_record->revision} : std::nullopt);
  }
  return result;
}

std::vector<match_record> memory_storage::load_matches(const universe_id& universe) {
  throw_if_read_fault();
  return get_records(universe);
}

void memory_storage::fail_commits(std::size_t count, commit_fault fault) {
  const std::scoped_lock lock{mutex_};
  remaining_commit_faults_ = count;
  fault_ = fault;
}

void memory_storage::fail_reads(std::size_t count) {
  const std::scoped_lock lock{mutex_};
  remaining_read_faults_ = count;
}

std::vector<match_record> memory_storage::get_records(const universe_id& universe) const {
  const std::scoped_lock lock{mutex_};
  std::vector<match_record> result;
  if (const auto tables = universes_.find(universe); tables != universes_.end())
    for (const auto& [id, stored_record] : tables->second.matches) result.push_back(*stored_record);
  std::ranges::sort(result, {}, &match_record::id);
  return result;
}

std::optional<match_record> memory_storage::find_record(const universe_id& universe,
                                                        const match_id& match) const {
  const std::scoped_lock lock{mutex_};
  const auto tables = universes_.find(universe);
  if (tables == universes_.end()) return std::nullopt;
  const auto it = tables->second.matches.find(match);
  if (it == tables->second.matches.end()) return std::nullopt;
  return *it->second;
}

std::size_t memory_storage::get_commit_count() const {
  const std::scoped_lock lock{mutex_};
  return commit_count_;
}

void memory_storage::throw_if_read_fault() {
  const std::scoped_lock lock{mutex_};
  if (remaining_read_faults_ == 0) return;
  --remaining_read_faults_;
  throw std::runtime_error{"injected fault: the read failed"};
}

}  // namespace muster::testing
