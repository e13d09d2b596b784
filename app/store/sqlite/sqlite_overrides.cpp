#include <muster/app/store/sqlite/sqlite_overrides.hpp>

#include <stdexcept>

#include <SQLiteCpp/VariadicBind.h>

#include <muster/app/store/sqlite/database_file.hpp>
#include <muster/app/store/stored_rows.hpp>

namespace muster {
namespace {

class sqlite_override_store final : public override_store {
 public:
  explicit sqlite_override_store(const std::filesystem::path& file)
      : database_{open_database_file(file, overrides_format)} {}

  std::vector<stored_override> list_overrides() override {
    SQLite::Statement rows{database_, "SELECT universe, terms FROM orders ORDER BY 1, 2"};
    std::vector<stored_override> overrides;
    while (rows.executeStep())
      overrides.push_back({{rows.getColumn(0).getString()}, rows.getColumn(1).getString()});
    return row_filter_.filter_overrides(std::move(overrides));
  }

  void add_override(const stored_override& entry) override {
    execute_statement("INSERT INTO orders (universe, terms) VALUES (?, ?) ON CONFLICT DO NOTHING",
                      entry);
  }

  void remove_override(const stored_override& entry) override {
    execute_statement("DELETE FROM orders WHERE universe = ? AND terms = ?", entry);
  }

 private:
  void execute_statement(const char* sql, const stored_override& entry) {
    SQLite::Statement statement{database_, sql};
    SQLite::bind(statement, entry.universe.text, entry.json);
    statement.exec();
  }

  SQLite::Database database_;
  row_filter row_filter_;
};

}  // namespace

std::unique_ptr<override_store> open_sqlite_override_store(
    const std::filesystem::path& data_directory) {
  return open_store<sqlite_override_store>(data_directory / overrides_format.file_name);
}

}  // namespace muster
