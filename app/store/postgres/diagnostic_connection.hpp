#pragma once

#include <string>

#include <libpq-fe.h>

#include <muster/app/store/postgres/pqxx.hpp>

namespace muster::postgres {

// Debian 12 has libpqxx 6.4. Later releases have version 7, whose errors name the cause.
#if PQXX_VERSION_MAJOR >= 7

class diagnostic_connection : public pqxx::connection {
 public:
  using connection::connection;

  [[nodiscard]] static std::string get_loss_cause(const pqxx::failure& error) {
    return error.what();
  }
};

#else

/// A connection that keeps the cause of its loss. libpqxx 6.4 replaces that with the failure of its
/// next step, such as "Could not obtain client encoding".
class diagnostic_connection : public pqxx::connection_base {
 public:
  explicit diagnostic_connection(const std::string& connection_string)
      : connection_base{policy_}, policy_{connection_string} {
    init();
    // libpq reports the server's final error as a notice if it arrives between two statements.
    PQsetNoticeProcessor(policy_.native_handle, record_notice, this);
  }
  ~diagnostic_connection() { close(); }
  diagnostic_connection(const diagnostic_connection&) = delete;
  diagnostic_connection& operator=(const diagnostic_connection&) = delete;

  [[nodiscard]] std::string get_loss_cause(const pqxx::failure& /*error*/) const {
    return last_notice_.empty() ? policy_.get_error_message() : last_notice_;
  }

 private:
  static void record_notice(void* connection, const char* message) noexcept {
    static_cast<diagnostic_connection*>(connection)->last_notice_ = message;
  }

  struct handle_policy : pqxx::connect_direct {
    using connect_direct::connect_direct;

    handle do_startconnect(handle current) override {
      return native_handle = connect_direct::do_startconnect(current);
    }
    handle do_disconnect(handle current) noexcept override {
      final_error_message = get_error_message();
      return native_handle = connect_direct::do_disconnect(current);
    }
    [[nodiscard]] std::string get_error_message() const {
      return native_handle == nullptr ? final_error_message : PQerrorMessage(native_handle);
    }

    handle native_handle = nullptr;
    std::string final_error_message;
  };

  handle_policy policy_;
  std::string last_notice_;
};

#endif

}  // namespace muster::postgres
