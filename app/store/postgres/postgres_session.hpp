#pragma once

#include <chrono>
#include <functional>
#include <iomanip>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>

#include <muster/app/store/postgres/postgres_address.hpp>

namespace pqxx {
class transaction_base;
}

namespace muster::postgres {

using transaction = pqxx::transaction_base;

/// One PostgreSQL connection, opened lazily and reopened after a failure. Calls block, must not be
/// concurrent, and throw a `std::runtime_error` that contains no password or stored value. The
/// client aborts a call that is still pending a few seconds after `timeout`. A connection that
/// lacks Muster's session settings, as behind a pooler, is rejected.
class session {
 public:
  using transaction_body = std::function<void(transaction&)>;

  /// See `address::make_connection_string` for `name` and `timeout`.
  explicit session(const address& database_address, std::string_view name = "muster",
                   std::chrono::milliseconds timeout = std::chrono::seconds{5});
  ~session();
  session(const session&) = delete;
  session& operator=(const session&) = delete;

  /// Runs each statement in its own transaction, so that no lock is held while waiting for this
  /// process.
  void run_autocommit(const transaction_body& statements);

  /// Runs `statements` in one transaction. If this throws, the transaction may or may not have
  /// committed.
  void run_transaction(const transaction_body& statements,
                       std::chrono::milliseconds extra_timeout = {});

 private:
  struct monitored_connection;

  template <class Transaction>
  void execute_statements(const transaction_body& statements, std::chrono::milliseconds timeout);
  void open_connection();
  void ensure_connected();

  std::string connection_string_;
  bool has_default_verification_;
  std::chrono::milliseconds timeout_;
  std::unique_ptr<monitored_connection> connection_;
  std::chrono::steady_clock::time_point next_connect_at_;
};

/// Formats `values` as a PostgreSQL array literal, to pass as one query parameter.
template <class Values, class Projection = std::identity>
std::string to_array_literal(const Values& values, Projection projection = {}) {
  std::ostringstream text;
  const char* separator = "";
  for (const auto& value : values) {
    text << separator;
    const auto& element = std::invoke(projection, value);
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(element)>>)
      text << element;
    else
      text << std::quoted(element);
    separator = ",";
  }
  return '{' + std::move(text).str() + '}';
}

}  // namespace muster::postgres
