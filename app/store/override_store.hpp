#pragma once

#include <string>
#include <vector>

#include <muster/messages/ids.hpp>

namespace muster {

struct stored_override {
  universe_id universe;
  std::string json;  ///< The JSON encoding of an `operator_override`.

  friend bool operator==(const stored_override&, const stored_override&) = default;
};

/// Persistent storage for operator overrides (queue pauses and server drains). Calls block, must
/// not be concurrent, and throw on failure.
class override_store {
 public:
  virtual ~override_store() = default;

  /// Returns all overrides that this version can decode, sorted by `universe` and then by `json`.
  virtual std::vector<stored_override> list_overrides() = 0;

  // Both functions are idempotent.
  virtual void add_override(const stored_override& entry) = 0;
  virtual void remove_override(const stored_override& entry) = 0;
};

}  // namespace muster
