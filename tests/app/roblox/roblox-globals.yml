# The globals that this project's Luau uses. selene's own Roblox library would require a download.
base: luau
globals:
  game: { any: true }
  script: { any: true }
  workspace: { any: true }
  task: { any: true }
  Instance: { any: true }
  Random: { any: true }
  warn: { any: true }
  require: { any: true }
  callNode: { any: true } # Calls from the test harness into Node.
  assert: { any: true } # Tests may omit the message: the line number identifies the failure.
