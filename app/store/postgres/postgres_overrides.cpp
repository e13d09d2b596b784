#include <muster/app/store/postgres/postgres_overrides.hpp>

#include <muster/app/store/postgres/postgres_session.hpp>
#include <muster/app/store/postgres/pqxx.hpp>
#include <muster/app/store/stored_rows.hpp>

namespace muster::postgres {
namespace {

class postgres_override_store final : public override_store {
 public:
  explicit postgres_override_store(const address& database_address) : session_{database_address} {}

  std::vector<stored_override> list_overrides() override {
    std::vector<stored_override> overrides;
    session_.run_autocommit([&](transaction& txn) {
      for (const auto& row : txn.exec("SELECT universe, terms FROM muster.orders ORDER BY 1, 2"))
        overrides.push_back({{row[0].as<std::string>()}, row[1].as<std::string>()});
    });
    return row_filter_.filter_overrides(std::move(overrides));
  }

  void add_override(const stored_override& entry) override {
    execute_statement(
        "INSERT INTO muster.orders (universe, terms) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        entry);
  }

  void remove_override(const stored_override& entry) override {
    execute_statement("DELETE FROM muster.orders WHERE universe = $1 AND terms = $2", entry);
  }

 private:
  void execute_statement(const char* statement, const stored_override& entry) {
    session_.run_autocommit(
        [&](transaction& txn) { txn.exec_params(statement, entry.universe.text, entry.json); });
  }

  session session_;
  row_filter row_filter_;
};

}  // namespace

std::unique_ptr<override_store> open_override_store(const address& database_address) {
  return std::make_unique<postgres_override_store>(database_address);
}

}  // namespace muster::postgres
