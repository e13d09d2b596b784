#include <muster/app/store/postgres/postgres_session.hpp>

#include <atomic>
#include <format>
#include <optional>
#include <ranges>
#include <stdexcept>

#include <fcntl.h>
#include <sys/socket.h>

#include <muster/app/process/files.hpp>
#include <muster/app/process/periodic_task.hpp>
#include <muster/app/store/postgres/diagnostic_connection.hpp>

namespace muster::postgres {
namespace {

/// Prevents queued calls from each waiting for a connect timeout while the database is unreachable.
constexpr std::chrono::milliseconds reconnect_delay{100};
/// Lets the server-side timeout fire first, since it keeps the connection open and reports the
/// cause.
constexpr std::chrono::seconds client_timeout_margin{3};
constexpr std::chrono::milliseconds deadline_check_interval{250};

constexpr std::string_view pooler_advice =
    "Muster needs its session settings: connect to PostgreSQL directly, not through a pooler";
constexpr std::string_view verification_advice =
    "A remote database must pass sslmode=verify-full by default: add sslrootcert=CA_FILE to the "
    "store URL and use the host name in the server's certificate, or set another sslmode";

/// Later lines may quote row data.
std::string get_first_line(std::string_view message) {
  return std::string{message.substr(0, message.find('\n'))};
}

void verify_session_settings(std::chrono::milliseconds timeout, transaction& txn) {
  const session_settings settings = make_session_settings(timeout);
  const pqxx::result missing_settings = txn.exec_params(
      "SELECT name FROM pg_settings WHERE name = ANY ($1::text[]) AND source <> 'client'",
      to_array_literal(settings | std::views::keys));
  if (!missing_settings.empty())
    throw pqxx::failure{std::format("the server did not receive the setting {}. {}",
                                    missing_settings[0][0].c_str(), pooler_advice)};
}

}  // namespace

/// A connection with a client-side timeout. A frozen database enforces no timeout while its kernel
/// keeps the TCP connection alive, and libpq has none. Only shutting down the socket ends such a
/// call.
struct session::monitored_connection {
  using clock = std::chrono::steady_clock;

  /// Aborts the connection if this guard still exists after `timeout`.
  class deadline_guard {
   public:
    deadline_guard(monitored_connection& target, clock::duration timeout) : target_{target} {
      target_.deadline = clock::now() + timeout;
    }
    ~deadline_guard() { target_.deadline = clock::time_point::max(); }
    deadline_guard(const deadline_guard&) = delete;
    deadline_guard& operator=(const deadline_guard&) = delete;

   private:
    monitored_connection& target_;
  };

  explicit monitored_connection(const std::string& connection_string)
      : connection{connection_string} {}

  void abort_if_past_deadline() {
    if (clock::now() < deadline.load()) return;
    is_aborted = true;
    ::shutdown(socket.get_fd(), SHUT_RDWR);
  }

  /// Returns the cause of `error`, which this connection has just thrown.
  [[nodiscard]] std::string describe_failure(const pqxx::failure& error) const {
    if (is_aborted) return "the request timed out";
    if (connection.is_open()) return error.what();
    return "the connection was lost: " + connection.get_loss_cause(error);
  }

  diagnostic_connection connection;
  /// A duplicate, because libpq may close its descriptor, and another socket could reuse the
  /// number.
  file_descriptor socket{::fcntl(connection.sock(), F_DUPFD_CLOEXEC, 0),
                         "the socket to PostgreSQL"};
  std::atomic<clock::time_point> deadline{clock::time_point::max()};
  std::atomic<bool> is_aborted{false};
  periodic_task watchdog_task{"check the PostgreSQL timeout", deadline_check_interval,
                              [this] { abort_if_past_deadline(); }};
};

session::session(const address& database_address, std::string_view name,
                 std::chrono::milliseconds timeout)
    : connection_string_{database_address.make_connection_string(name, timeout)},
      has_default_verification_{database_address.has_default_verification()},
      timeout_{timeout} {}

session::~session() = default;

void session::open_connection() try {
  connection_ = std::make_unique<monitored_connection>(connection_string_);
} catch (const pqxx::failure& error) {
  const std::string cause = get_first_line(error.what());
  if (cause.contains("startup parameter"))
    throw std::runtime_error{std::format("PostgreSQL: {}. {}", cause, pooler_advice)};
  if (has_default_verification_ && (cause.contains("SSL") || cause.contains("certificate")))
    throw std::runtime_error{std::format("PostgreSQL: {}. {}", cause, verification_advice)};
  throw std::runtime_error{"PostgreSQL: " + cause};
}

void session::ensure_connected() {
  if (connection_ && !connection_->is_aborted && connection_->connection.is_open()) return;
  connection_.reset();
  if (std::chrono::steady_clock::now() < next_connect_at_)
    throw std::runtime_error{"PostgreSQL: waiting to reconnect after a failed attempt"};
  try {
    open_connection();
    execute_statements<pqxx::nontransaction>(std::bind_front(verify_session_settings, timeout_),
                                             timeout_);
  } catch (const std::runtime_error&) {
    next_connect_at_ = std::chrono::steady_clock::now() + reconnect_delay;
    throw;
  }
}

template <class Transaction>
void session::execute_statements(const transaction_body& statements,
                                 std::chrono::milliseconds timeout) {
  std::string cause;
  {
    const monitored_connection::deadline_guard guard{*connection_, timeout + client_timeout_margin};
    // Declared outside `try`, because its rollback would overwrite libpq's error message.
    std::optional<Transaction> txn;
    try {
      statements(txn.emplace(connection_->connection));
      return txn->commit();
    } catch (const pqxx::failure& error) {
      cause = get_first_line(connection_->describe_failure(error));
    }
  }
  connection_.reset();
  throw std::runtime_error{"PostgreSQL: " + cause};
}

void session::run_autocommit(const transaction_body& statements) {
  ensure_connected();
  execute_statements<pqxx::nontransaction>(statements, timeout_);
}

void session::run_transaction(const transaction_body& statements,
                              std::chrono::milliseconds extra_timeout) {
  ensure_connected();
  execute_statements<pqxx::work>(statements, timeout_ + extra_timeout);
}

}  // namespace muster::postgres
