#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <muster/app/auth/api_keys.hpp>

namespace muster {

/// An in-memory index of the valid API keys. Thread-safe.
class key_ring {
 public:
  void replace_keys(const std::vector<key_record>& keys);

  /// If `key` is valid and of `kind`, returns its universe, which is empty unless `kind` is `game`.
  /// Otherwise returns `nullopt`. Timing reveals nothing about a valid key except its id.
  [[nodiscard]] std::optional<universe_id> authenticate_key(std::string_view key,
                                                            key_kind kind) const;

 private:
  struct entry {
    key_record record;
    std::chrono::steady_clock::time_point expires_at;
  };
  using entry_map = std::unordered_map<key_id, entry>;

  std::atomic<std::shared_ptr<const entry_map>> entries_{std::make_shared<const entry_map>()};
};

}  // namespace muster
