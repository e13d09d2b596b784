#include <muster/bench/baseline/memory_store.hpp>

#include <algorithm>

namespace muster::bench::baseline {
namespace {

constexpr std::ptrdiff_t base_units = 1'000;
constexpr std::ptrdiff_t units_per_user = 120;
constexpr std::ptrdiff_t base_bytes = 64'000;
constexpr std::ptrdiff_t bytes_per_user = 1'200;

// Estimates the size of the key and the value when encoded as JSON.
std::ptrdiff_t estimate_entry_bytes(const std::string& key,
                                    const memory_store::value& stored_value) {
  constexpr std::ptrdiff_t field_name_bytes = 25;
  constexpr std::ptrdiff_t user_id_bytes = 13;
  const std::ptrdiff_t overhead_bytes = std::ssize(key) + field_name_bytes;
  if (const auto* access_code = std::get_if<std::string>(&stored_value))
    return overhead_bytes + std::ssize(*access_code);
  const auto& match = std::get<published_match>(stored_value);
  std::ptrdiff_t size = overhead_bytes + std::ssize(match.id.text);
  for (const auto& team : match.teams) size += user_id_bytes * std::ssize(team);
  return size;
}

}  // namespace

void memory_store::get(script_host& caller, std::string key, completion_handler on_complete) {
  const auto no_operation = [](const std::string&) { return true; };
  start_call(caller, std::move(key), 1, no_operation, std::move(on_complete));
}

void memory_store::set(script_host& caller, std::string key, value new_value,
                       completion_handler on_complete) {
  auto write_value = [this, new_value = std::move(new_value)](const std::string& entry_key) {
    return try_write(entry_key, new_value);
  };
  start_call(caller, std::move(key), 1, std::move(write_value), std::move(on_complete));
}

void memory_store::set_if_absent(script_host& caller, std::string key, value new_value,
                                 completion_handler on_complete) {
  auto write_value = [this, new_value = std::move(new_value)](const std::string& entry_key) {
    return entries_.contains(entry_key) || try_write(entry_key, new_value);
  };
  start_call(caller, std::move(key), 2, std::move(write_value), std::move(on_complete));
}

void memory_store::remove(script_host& caller, std::string key, completion_handler on_complete) {
  const auto erase_value = [this](const std::string& entry_key) {
    erase(entry_key);
    return true;
  };
  start_call(caller, std::move(key), 1, erase_value, std::move(on_complete));
}

void memory_store::add_users(std::ptrdiff_t delta) {
  user_count_ += delta;
  peak_user_count_ = std::max(peak_user_count_, user_count_);
}

void memory_store::start_call(script_host& caller, std::string key, int units, operation apply,
                              completion_handler on_complete) {
  ++call_count_;
  const duration one_way_latency = context_.rng.next_latency(context_.model.memory_store_time) / 2;
  caller.schedule_after(one_way_latency, [this, &caller, key = std::move(key), units,
                                          apply = std::move(apply),
                                          on_complete = std::move(on_complete), one_way_latency] {
    caller.schedule_after(one_way_latency, [on_complete, result = execute_call(key, units, apply)] {
      on_complete(result);
    });
  });
}

memory_store::reply memory_store::execute_call(const std::string& key, int units,
                                               const operation& apply) {
  // Half of the calls that throw still take effect.
  const bool should_throw = context_.should_inject_fault(context_.model.memory_store_fails);
  if (should_throw && context_.rng.next_bool(0.5)) return {.threw = true};
  if (!try_consume_units(units) || !apply(key)) {
    ++over_quota_count_;
    return {.threw = true};
  }
  const auto it = entries_.find(key);
  if (should_throw || it == entries_.end()) return {.threw = should_throw};
  return {.stored_value = it->second.stored_value};
}

bool memory_store::try_consume_units(int units) {
  if (context_.task_scheduler.now() >= quota_window_end_) {
    quota_window_end_ = context_.task_scheduler.now() + 1min;
    units_used_ = 0;
  }
  if (units_used_ + units > base_units + units_per_user * user_count_) return false;
  units_used_ += units;
  return true;
}

// The size quota uses the peak user count, so that no write fails merely because users went
// offline.
bool memory_store::try_write(const std::string& key, const value& new_value) {
  const std::ptrdiff_t size = estimate_entry_bytes(key, new_value);
  if (used_bytes_ + size > base_bytes + bytes_per_user * peak_user_count_) return false;
  erase(key);
  used_bytes_ += size;
  entries_.emplace(key, entry{new_value, context_.task_scheduler.now() + lifetime_});
  context_.task_scheduler.schedule_after(lifetime_, [this, key] {
    const auto it = entries_.find(key);
    if (it != entries_.end() && it->second.expiry_time <= context_.task_scheduler.now()) erase(key);
  });
  return true;
}

void memory_store::erase(const std::string& key) {
  if (const auto removed = entries_.extract(key))
    used_bytes_ -= estimate_entry_bytes(key, removed.mapped().stored_value);
}

}  // namespace muster::bench::baseline
