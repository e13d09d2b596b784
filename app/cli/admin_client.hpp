#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include <boost/json/value.hpp>

namespace muster::cli {

/// The values are the exit codes of the admin subcommands.
enum class admin_failure { rejected = 1, unavailable = 2, unauthorized = 3 };

class admin_error : public std::runtime_error {
 public:
  admin_error(admin_failure failure, const std::string& message)
      : std::runtime_error{message}, failure_{failure} {}

  [[nodiscard]] admin_failure get_failure() const { return failure_; }

 private:
  admin_failure failure_;
};

struct operator_credential {
  std::string key;
  std::string source;  ///< The file or variable that held `key`, for error messages.
};

/// A blocking client of a running backend's admin API.
class admin_client {
 public:
  /// Throws unless `base_url` is an HTTP or HTTPS URL with no credentials, query or fragment.
  admin_client(std::string base_url, operator_credential credential);

  /// Sends a POST if there is a `body`, and otherwise a GET. `path` must be percent-encoded.
  /// Returns the JSON of a 200 response, and throws `admin_error` for any other outcome.
  [[nodiscard]] boost::json::value send_request(const std::string& path,
                                                const std::optional<std::string>& body = {}) const;

 private:
  std::string base_url_;
  operator_credential credential_;
};

}  // namespace muster::cli
