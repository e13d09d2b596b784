#include <muster/app/auth/key_ring.hpp>

#include <utility>

#include <sodium.h>

namespace muster {

void key_ring::replace_keys(const std::vector<key_record>& keys) {
  using clock = std::chrono::steady_clock;
  const clock::time_point now = clock::now();
  auto updated_entries = std::make_shared<entry_map>();
  for (const key_record& key : keys) {
    if (key.is_expired()) continue;
    (*updated_entries)[key.id] = {
        key, key.time_to_expiry ? now + *key.time_to_expiry : clock::time_point::max()};
  }
  entries_.store(std::move(updated_entries));
}

std::optional<universe_id> key_ring::authenticate_key(std::string_view key, key_kind kind) const {
  const key_record presented = make_key_record(key, kind);
  const auto keys = entries_.load();
  const auto it = keys->find(presented.id);
  if (it == keys->end()) return std::nullopt;

  const auto& [record, expires_at] = it->second;
  const bool hashes_match =
      record.hash.size() == presented.hash.size() &&
      sodium_memcmp(record.hash.data(), presented.hash.data(), record.hash.size()) == 0;
  if (!hashes_match || record.kind != kind || std::chrono::steady_clock::now() >= expires_at)
    return std::nullopt;
  return record.universe;
}

}  // namespace muster
