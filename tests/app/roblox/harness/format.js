// Checks the formatting of every Luau file with StyLua. With --write, reformats the files.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { Config, formatCode, LuaVersion, OutputVerification } from "@johnnymorganz/stylua";

import { listLuauFiles, read, repositoryRoot } from "./files.js";

for (const path of listLuauFiles("app/roblox", "tests/app/roblox")) {
  const config = Config.new();
  config.syntax = LuaVersion.Luau;
  config.column_width = path.startsWith("tests/") ? 120 : 100;
  const source = read(path);
  const formatted = formatCode(source, config, undefined, OutputVerification.None);
  if (formatted === source) continue;
  if (process.argv.includes("--write")) {
    writeFileSync(join(repositoryRoot, path), formatted);
  } else {
    console.error(`${path}: is not formatted; in tests, run: npm run format`);
    process.exitCode = 1;
  }
}
