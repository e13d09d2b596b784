#include <muster/app/store/sqlite/sqlite_keys.hpp>

#include <stdexcept>

#include <SQLiteCpp/VariadicBind.h>

#include <muster/app/process/files.hpp>
#include <muster/app/store/sqlite/database_file.hpp>
#include <muster/app/store/stored_rows.hpp>

namespace muster {
namespace {

class sqlite_key_store final : public key_store {
 public:
  explicit sqlite_key_store(const std::filesystem::path& file)
      : database_{open_database_file(file, keys_format)} {}

  std::vector<key_record> list_keys() override {
    SQLite::Statement rows{database_,
                           "SELECT id, hash, kind, universe, is_first, made, ends - unixepoch() "
                           "FROM keys ORDER BY rowid"};
    const auto read_seconds = [&](int column_index) {
      return std::chrono::seconds{rows.getColumn(column_index).getInt64()};
    };
    std::vector<key_record> keys;
    while (rows.executeStep()) {
      const key_id id{rows.getColumn(0).getString()};
      const auto kind = row_filter_.decode_key_kind(id, rows.getColumn(2).getString());
      if (!kind) continue;
      keys.push_back({.id = id,
                      .hash = rows.getColumn(1).getString(),
                      .kind = *kind,
                      .universe = {rows.getColumn(3).getString()},
                      .is_initial = rows.getColumn(4).getInt() != 0,
                      .created_at = std::chrono::sys_seconds{read_seconds(5)}});
      if (!rows.isColumnNull(6)) keys.back().time_to_expiry = read_seconds(6);
    }
    return keys;
  }

  bool add_key(const key_record& key) override {
    return execute_statement(
        "INSERT INTO keys (id, hash, kind, universe, is_first) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT DO NOTHING",
        key.id.text, key.hash, std::string{to_string(key.kind)}, key.universe.text,
        key.is_initial ? 1 : 0);
  }

  void expire_key(const key_id& key, std::chrono::seconds overlap) override {
    execute_statement(
        "UPDATE keys SET ends = iif(?2 = 0, 0, unixepoch() + ?2) "
        "WHERE id = ?1 AND (ends IS NULL OR ?2 = 0 OR ends > unixepoch() + ?2)",
        key.text, static_cast<std::int64_t>(overlap.count()));
  }

 private:
  /// Returns whether any row changed.
  template <class... Values>
  bool execute_statement(const char* sql, const Values&... values) {
    SQLite::Statement statement{database_, sql};
    SQLite::bind(statement, values...);
    return statement.exec() > 0;
  }

  SQLite::Database database_;
  row_filter row_filter_;
};

}  // namespace

std::filesystem::path get_key_database_path(const std::filesystem::path& data_directory) {
  return data_directory / keys_format.file_name;
}

std::unique_ptr<key_store> open_sqlite_key_store(const std::filesystem::path& data_directory) {
  create_private_directory(data_directory);
  return open_store<sqlite_key_store>(get_key_database_path(data_directory));
}

}  // namespace muster
