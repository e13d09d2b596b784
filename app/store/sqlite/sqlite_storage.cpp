#include <muster/app/store/sqlite/sqlite_storage.hpp>

#include <algorithm>
#include <format>
#include <iterator>
#include <utility>

#include <SQLiteCpp/Transaction.h>
#include <SQLiteCpp/VariadicBind.h>

#include <muster/actors/store/live_players.hpp>
#include <muster/app/process/files.hpp>
#include <muster/app/store/sqlite/database_file.hpp>
#include <muster/app/store/stored_rows.hpp>
#include <muster/messages/wire/record.hpp>

namespace muster {
namespace {

/// One execution of a prepared statement, which is reset on destruction. A partially read statement
/// would prevent SQLite from recycling its write-ahead log.
class scoped_query {
 public:
  template <class... Values>
  explicit scoped_query(SQLite::Statement& statement, const Values&... values)
      : statement_{statement} {
    SQLite::bind(statement, values...);
  }
  ~scoped_query() { statement_.tryReset(); }
  scoped_query(const scoped_query&) = delete;
  scoped_query& operator=(const scoped_query&) = delete;

  void execute_statement() { statement_.exec(); }
  bool fetch_row() { return statement_.executeStep(); }
  SQLite::Column get_column(int index) { return statement_.getColumn(index); }

  std::optional<std::int64_t> fetch_integer() {
    if (!fetch_row()) return std::nullopt;
    return get_column(0).getInt64();
  }

 private:
  SQLite::Statement& statement_;
};

/// Returns `players` minus `excluded`. Both must be sorted.
std::vector<user_id> subtract_players(const std::vector<user_id>& players,
                                      const std::vector<user_id>& excluded) {
  std::vector<user_id> difference;
  std::ranges::set_difference(players, excluded, std::back_inserter(difference));
  return difference;
}

class sqlite_storage final : public storage {
 public:
  explicit sqlite_storage(const std::filesystem::path& file)
      : lock_{file.parent_path()}, database_{open_database_file(file, matches_format)} {}

  std::vector<bool> commit_writes(std::span<const match_write> writes) override {
    SQLite::Transaction transaction{database_, SQLite::TransactionBehavior::IMMEDIATE};
    std::vector<bool> accepted;
    accepted.reserve(writes.size());
    for (const match_write& write : writes) accepted.push_back(apply_write(write));
    transaction.commit();
    return accepted;
  }

  stored_revisions get_revisions(std::span<const match_write> writes) override {
    stored_revisions result;
    for (const auto& [universe, record, erase] : writes)
      result.emplace_back(
          scoped_query{select_revision_, universe.text, std::string{record->id.text}}
              .fetch_integer());
    return result;
  }

  std::vector<match_record> load_matches(const universe_id& universe) override {
    std::vector<match_record> records;
    std::vector<std::int64_t> invalid_row_ids;
    for (scoped_query rows{select_records_, universe.text}; rows.fetch_row();) {
      if (auto record = decode_stored_match(universe, rows.get_column(0).getString(),
                                            rows.get_column(1).getString()))
        records.push_back(std::move(*record));
      else
        invalid_row_ids.push_back(rows.get_column(2).getInt64());
    }
    if (!invalid_row_ids.empty()) quarantine_matches(invalid_row_ids);
    return records;
  }

 private:
  void quarantine_matches(const std::vector<std::int64_t>& row_ids) {
    SQLite::Transaction transaction{database_, SQLite::TransactionBehavior::IMMEDIATE};
    for (const std::int64_t row_id : row_ids) {
      database_.exec(std::format(R"(
INSERT INTO quarantined_matches (universe, id, record)
SELECT universe, id, record FROM matches WHERE number = {0};
DELETE FROM live_seats WHERE match_number = {0};
DELETE FROM matches WHERE number = {0})",
                                 row_id));
    }
    transaction.commit();
  }

  bool apply_write(const match_write& write) {
    const std::string& universe = write.universe.text;
    const auto required_players =
        write.erase ? std::vector<user_id>{} : get_live_players(*write.record);
    if (!required_players) return false;

    auto row_id =
        scoped_query{select_row_id_, universe, std::string{write.record->id.text}}.fetch_integer();
    const auto stored_players = row_id ? read_seated_players(*row_id) : std::vector<user_id>{};
    const auto added_players = subtract_players(*required_players, stored_players);
    // Checking for conflicts first avoids a savepoint per write.
    if (std::ranges::any_of(added_players,
                            [&](user_id player) { return has_seat(universe, player); }))
      return false;

    if (!write.erase)
      row_id = save_match(universe, *write.record, row_id);
    else if (row_id)
      scoped_query{delete_match_, *row_id}.execute_statement();

    for (const user_id player : subtract_players(stored_players, *required_players))
      scoped_query{delete_seat_, universe, std::to_underlying(player)}.execute_statement();
    for (const user_id player : added_players)
      scoped_query{insert_seat_, universe, std::to_underlying(player), *row_id}.execute_statement();
    return true;
  }

  /// Updates the row `row_id`, or inserts a row if it is `nullopt`. Returns the match's row id.
  std::int64_t save_match(const std::string& universe, const match_record& record,
                          std::optional<std::int64_t> row_id) {
    const auto revision = static_cast<std::int64_t>(record.revision);
    const std::string json = wire::encode_record(record);
    if (row_id) {
      scoped_query{update_match_, revision, json, *row_id}.execute_statement();
      return *row_id;
    }
    scoped_query{insert_match_, universe, std::string{record.id.text}, revision, json}
        .execute_statement();
    return database_.getLastInsertRowid();
  }

  std::vector<user_id> read_seated_players(std::int64_t row_id) {
    std::vector<user_id> players;
    for (scoped_query rows{select_players_, row_id}; rows.fetch_row();)
      players.push_back(user_id{rows.get_column(0).getInt64()});
    return players;
  }

  bool has_seat(const std::string& universe, user_id player) {
    return scoped_query{select_seat_, universe, std::to_underlying(player)}.fetch_row();
  }

  SQLite::Statement prepare_statement(const char* sql) { return {database_, sql}; }

  directory_lock lock_;
  SQLite::Database database_;

  SQLite::Statement select_row_id_ =
      prepare_statement("SELECT number FROM matches WHERE universe = ? AND id = ?");
  SQLite::Statement select_revision_ =
      prepare_statement("SELECT revision FROM matches WHERE universe = ? AND id = ?");
  SQLite::Statement select_records_ =
      prepare_statement("SELECT id, record, number FROM matches WHERE universe = ? ORDER BY id");
  SQLite::Statement insert_match_ =
      prepare_statement("INSERT INTO matches (universe, id, revision, record) VALUES (?, ?, ?, ?)");
  SQLite::Statement update_match_ =
      prepare_statement("UPDATE matches SET revision = ?, record = ? WHERE number = ?");
  SQLite::Statement delete_match_ = prepare_statement("DELETE FROM matches WHERE number = ?");

  SQLite::Statement select_players_ =
      prepare_statement("SELECT player FROM live_seats WHERE match_number = ? ORDER BY player");
  SQLite::Statement select_seat_ =
      prepare_statement("SELECT 1 FROM live_seats WHERE universe = ? AND player = ?");
  SQLite::Statement insert_seat_ =
      prepare_statement("INSERT INTO live_seats (universe, player, match_number) VALUES (?, ?, ?)");
  SQLite::Statement delete_seat_ =
      prepare_statement("DELETE FROM live_seats WHERE universe = ? AND player = ?");
};

}  // namespace

std::shared_ptr<storage> open_sqlite_storage(const std::filesystem::path& data_directory) {
  return open_store<sqlite_storage>(data_directory / matches_format.file_name);
}

}  // namespace muster
