#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/messages/ids.hpp>

namespace muster {

/// The scope of an API key. A key is valid only for its own kind.
enum class key_kind {
  game,     ///< Authorizes the link endpoints of one universe.
  admin,    ///< Authorizes the admin API.
  node,     ///< Authorizes a cluster node to forward requests.
  metrics,  ///< Authorizes only `/metrics`.
};

std::string_view to_string(key_kind kind);
key_kind parse_key_kind(std::string_view name);

/// A prefix of the key's hash. Identifies the key and is not secret.
using key_id = string_id<struct key_tag, std::string>;

/// The stored form of an API key. It does not contain the key itself.
struct key_record {
  key_id id;
  std::string hash;
  key_kind kind = key_kind::game;
  universe_id universe;     ///< Empty unless `kind` is `game`.
  bool is_initial = false;  ///< The first key issued for its universe or for the operator.
  std::chrono::sys_seconds created_at;
  std::optional<std::chrono::milliseconds> time_to_expiry;  ///< `nullopt` if the key never expires.

  [[nodiscard]] bool is_expired() const { return time_to_expiry && time_to_expiry->count() <= 0; }
};

/// Returns the SHA-256 of `text` in hexadecimal.
std::string compute_sha256(std::string_view text);

/// Returns 256 random bits in hexadecimal.
std::string generate_key();

/// Returns an error message if `key` is malformed. The message never quotes `key`.
std::optional<std::string> validate_key(std::string_view key);

/// Returns the record of `key`, with its hash and id.
key_record make_key_record(std::string_view key, key_kind kind, universe_id universe = {});

/// Persistent storage for API keys. Calls block, must not be concurrent, and throw on failure.
class key_store {
 public:
  virtual ~key_store() = default;

  /// Returns all keys, oldest first. Expired keys are retained, so that an old key file cannot
  /// restore one.
  virtual std::vector<key_record> list_keys() = 0;

  /// Returns false if `key` already exists, or if it would be the second initial key of its
  /// universe.
  virtual bool add_key(const key_record& key) = 0;

  /// Makes `key` expire after `overlap`, unless it already expires sooner. With a zero `overlap`
  /// the key is revoked permanently, even if the clock later moves backwards.
  virtual void expire_key(const key_id& key, std::chrono::seconds overlap) = 0;
};

}  // namespace muster
