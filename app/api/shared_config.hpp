#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/app/config/config_source.hpp>

namespace muster {

struct stored_config {
  std::int64_t revision = 0;  ///< Starts at 1. 0 denotes a config that is not stored.
  config_source source;
};

/// A node's relation to the cluster's config.
struct config_status {
  std::string file_digest;  ///< The digest of the file that the node loaded last.
  std::int64_t applied_revision = 0;
  bool has_error = false;  ///< The node cannot parse the latest revision.
};

/// The one config that all nodes of a cluster apply. Thread-safe. Calls may block on the database,
/// and throw on failure.
class shared_config {
 public:
  virtual ~shared_config() = default;

  /// Stores `file` as the latest revision, and returns that revision.
  virtual stored_config store_config(const config_source& file) = 0;

  /// Stores the `file` of a starting node unless it is stale. Returns the latest revision.
  virtual stored_config offer_startup_config(const config_source& file) = 0;

  /// Returns the latest revision, or `nullopt` if that is `known_revision`.
  virtual std::optional<stored_config> fetch_changed_config(std::int64_t known_revision) = 0;

  /// Publishes `status` to the other nodes. This node joins the cluster after the first call.
  virtual void set_config_status(const config_status& status) = 0;

  /// Waits a few seconds at most for every active node to apply `revision` or a later one. Returns
  /// a description of each node that has not.
  [[nodiscard]] virtual std::vector<std::string> wait_until_applied(
      std::int64_t revision) const = 0;
};

}  // namespace muster
