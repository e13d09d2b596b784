#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>

namespace muster::postgres {

using session_settings = std::map<std::string, std::string>;

/// Returns the server settings that durability and failover depend on, by name.
session_settings make_session_settings(std::chrono::milliseconds timeout);

/// The location and credentials of a PostgreSQL database. Only `make_connection_string` exposes the
/// password.
class address {
 public:
  /// Parses a libpq `url`; libpq's environment variables supply what it omits. The error for an
  /// invalid URL never quotes it. Unless `sslmode` is set, a host other than this machine must
  /// pass `verify-full`.
  explicit address(const std::string& url);

  /// Returns a libpq connection string that applies `timeout` to stalled statements, transactions
  /// and TCP transfers, on both client and server.
  [[nodiscard]] std::string make_connection_string(std::string_view session_name,
                                                   std::chrono::milliseconds timeout) const;

  /// True if `verify-full` applies because the user set no `sslmode`.
  [[nodiscard]] bool has_default_verification() const { return has_default_verification_; }

 private:
  std::string parameters_;
  std::string server_options_;
  bool has_default_verification_ = false;
};

}  // namespace muster::postgres
