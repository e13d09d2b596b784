#!/usr/bin/env perl
# Upgrades the C++ sources and CMakeLists.txt files of a program from Muster 0.1 to 0.2, in place.
#
#   perl upgrade-to-0.2.pl DIRECTORY...
#
# Names are replaced as whole words, outside string literals and comments. Running it again
# changes nothing.
use v5.36;
use File::Find qw(find);

my %moved_headers = qw(
  actors/handoff/destination actors/match/destination
  actors/handoff/match_claim actors/match/match_claim
  actors/handoff/player actors/player/player
  actors/link/game_server actors/session/game_server
  actors/matchmaking/match_function actors/matcher/match_function
  actors/matchmaking/matcher actors/matcher/matcher
  actors/matchmaking/queue actors/queue/queue
  actors/runtime/directory actors/runtime/sharded_registry
  actors/station/station actors/session/server_session
  actors/testing/live_universe actors/testing/integration_fixture
  actors/testing/probed_universe actors/testing/probe_fixture
  actors/testing/virtual_time actors/testing/simulated_runtime
  app/config/keys app/auth/api_keys
  app/store/sqlite_storage app/store/sqlite/sqlite_storage
  messages/containers/inline_text messages/support/small_string
  messages/holds messages/ownership
  messages/orders messages/overrides
  messages/overview messages/stats
  messages/vacancy messages/backfill_request
);

my %renamed = qw(
  absentee absent_player
  actor_self actor_context
  after_failure waits_after_failure
  after_flood waits_after_flood
  after_throw waits_after_throw
  ask_pending get_pending_players
  asker requester
  barred excluded_users
  before_each_turn set_resume_observer
  boarding join_match_response
  call_times get_call_times
  claim_settled claim_completed
  clock_reading clock_sample
  data_folder data_directory
  directory_shard registry_shard
  disk_done storage_job_completed
  drain_order server_drain
  enter_match join_match_request
  example_config make_example_config
  exit_kind eviction_reason
  explain_ticket get_ticket_status
  fenced_off ownership_lost_error
  fill_seats assign_backfill
  give_up_seat free_seat
  given_keys environment_keys
  guest_arrived host_player_joined
  guest_left host_player_left
  hold_up wait_reason
  hold_up_kind wait_reason_kind
  holder player_owner
  host_asks host_command
  inline_text small_string
  is_first_try is_first_attempt
  journal_actor telemetry_actor
  keys_in parse_environment_keys
  kind_at find_request_kind
  kind_of get_request_kind
  let_go release_teleport
  lineup match_proposal
  live_universe integration_fixture
  match_forgotten match_deleted
  match_with make_matcher_factory
  member_died member_failed
  membership registry_entry
  newcomers unadmitted_players
  node_overview node_stats
  notice notification
  occupant seated_player
  occupants seated_players
  offer_gone stale_backfill
  offer_seats update_backfill
  onward transit
  operator_order operator_override
  outside external
  path_of get_request_path
  pause_order queue_pause
  pending_answer pending_players_result
  player_answer acquire_player_result
  player_facts roster_entry
  probed_universe probe_fixture
  queue_overview queue_stats
  recall_timeline get_timeline
  refusal call_rejection_reason
  refuse_new_search reject_new_search
  report_in register_host
  role_found host_registered
  running_actors get_running_actor_count
  scripted_answer scripted_response
  searcher ticket_member
  seat_kept seat_release_rejected
  seat_taken seat_assigned
  secret_variables read_secret_variables
  send_away evict_players
  server_card server_summary
  server_choice teleport_target
  setback handoff_failed
  settle run_until_idle
  sign_and_tell send_with_sender
  signer get_sender_id
  spawn_station spawn_session
  standing_orders override_set
  station session
  station_actor session_actor
  store_overview store_stats
  survey_queue get_queue_stats
  survey_servers get_server_stats
  survey_store get_store_stats
  teleport_order teleport_params
  teleport_overview teleport_stats
  text_id string_id
  trip_step timeline_event_kind
  universe_overview universe_stats
  unmet_expectation expectation_error
  upset inject_exception
  vacancy backfill_request
  virtual_time simulated_runtime
  visitor player_ref
  wake_at set_timer
  want_player acquire_player
  why_unmatchable get_unmatchable_reason
  withdraw_ticket cancel_ticket
  yield_ticket preempt_ticket
);

# String, raw string and character literals, comments and header names, which keep their text.
my $literal = qr{R"(?<delimiter>\w*)\(.*?\)\k<delimiter>" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])'}xs;
my $include = qr{\#\s*include\s* | __has_include\s*\(\s*}x;
my $skipped = qr{$literal | //[^\n]* | /\*.*?\*/ | $include<[^>]*>}xs;

my %public_headers = map { $_ => 1 } qw(
  messages/backfill_request messages/commands messages/events messages/hosting messages/ids
  messages/interfaces messages/limits messages/link messages/match messages/overrides
  messages/ownership messages/responder messages/settings messages/stats messages/teleport
  messages/time messages/timeline messages/typed_actor messages/support/small_string
  messages/wire/error messages/wire/link messages/wire/record actors/backend actors/universe
  actors/match/destination actors/match/match_claim actors/matcher/match_function
  actors/matcher/matcher actors/player/player actors/queue/queue actors/runtime/actor
  actors/runtime/event_loop actors/runtime/mailbox actors/runtime/runtime
  actors/runtime/sharded_registry actors/session/game_server actors/session/server_session
  actors/store/storage actors/store/store actors/teleport/hub actors/teleport/tracker
  actors/testing/inbox actors/testing/integration_fixture actors/testing/memory_storage
  actors/testing/probe actors/testing/probe_fixture actors/testing/sandbox
  actors/testing/scripted_engine actors/testing/scripted_server actors/testing/simulated_runtime
  app/server app/auth/api_keys app/config/config app/config/config_error app/config/environment
  app/process/control_signals app/process/log app/store/sqlite/sqlite_storage
);

my @source_paths;

# Returns the new name of `$header`, or undef if it is not Muster's, or the program has its own.
sub get_new_header ($header) {
  my $new_header = $moved_headers{$header} // $header;
  return if !$public_headers{$new_header} || grep { m{/\Q$header\E\.hpp$} } @source_paths;
  return "<muster/$new_header.hpp>";
}

sub upgrade_source ($text) {
  $text =~ s{($include)(["<]([\w/]+)\.hpp[">])}{my ($prefix, $old) = ($1, $2); $prefix . (get_new_header("$3") // $old)}ge;
  return $text =~ s{$skipped(*SKIP)(*FAIL)|\b\w+\b}{$renamed{$&} // $&}ger;
}

sub upgrade_file ($path) {
  my $is_cmake = $path =~ m{/CMakeLists\.txt$};
  return unless -f $path && ($is_cmake || $path =~ /\.(?:[ch](?:pp|xx)|cc|hh|h|[it]pp|inl|cppm)$/);
  open my $input, '<:raw', $path or die "cannot read $path: $!\n";
  my $text = do { local $/; <$input> };
  my $upgraded = $is_cmake
    ? $text =~ s/(find_package\s*\(\s*muster\s+)0\.1(?:\.0)?\b/${1}0.2/gir
    : upgrade_source($text);
  return if $upgraded eq $text;
  open my $output, '>:raw', $path or die "cannot write $path: $!\n";
  print $output $upgraded;
  close $output or die "cannot write $path: $!\n";
  say "upgraded $path";
}

# Skips hidden directories and CMake build trees, which hold other projects' sources.
sub is_source_entry ($name) {
  return $name !~ /^\./ && !-e "$File::Find::dir/$name/CMakeCache.txt";
}

@ARGV or die "usage: perl upgrade-to-0.2.pl DIRECTORY...\n";
for my $root (@ARGV) {
  -d $root or die "$root is not a directory\n";
  find({
    no_chdir => 1,
    preprocess => sub { sort grep { is_source_entry($_) } @_ },
    wanted => sub { push @source_paths, $File::Find::name },
  }, "$root/.");
}
upgrade_file($_ =~ s{/\./}{/}r) for @source_paths;
