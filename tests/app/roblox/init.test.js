import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { createTemporaryDirectory, getMusterPath, listLuauFiles, read } from "./harness/files.js";

function runInit(directory, ...options) {
  return spawnSync(getMusterPath(), ["init", directory, ...options], { encoding: "utf8" });
}

function createProject() {
  const directory = join(createTemporaryDirectory(), "my game");
  assert.equal(runInit(directory).status, 0);
  const resolvePath = (path) => join(directory, path);
  return { directory, resolvePath, readText: (path) => readFileSync(resolvePath(path), "utf8") };
}

/** Returns each script in the .rbxmx text `model` as [class, name, source], in file order. */
function parseModelScripts(model) {
  const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
  const item = /class="(\w+)".*?"Name">(\w+)<.*?"Source">([^<>]*)<\/ProtectedString>/gs;
  return [...model.matchAll(item)].map(([, type, name, source]) => [
    type,
    name,
    source.replace(/&\w*;?/g, (entity) => entities[entity]),
  ]);
}

test("muster init writes the files that the tests run", () => {
  const { readText } = createProject();
  for (const path of [...listLuauFiles("app/roblox"), "app/roblox/muster.toml"]) {
    assert.equal(readText(path.replace("app/roblox/", "")), read(path), path);
  }
  assert.match(readText(".gitignore"), /muster-data/);
});

test("the Rojo project references only files that exist", () => {
  const { resolvePath, readText } = createProject();
  const paths = [];
  JSON.parse(readText("default.project.json"), (key, value) => {
    if (key === "$path") paths.push(value);
    return value;
  });
  assert.ok(paths.includes("Muster"));
  for (const path of paths) assert.ok(existsSync(resolvePath(path)), path);
});

test("the .rbxmx models contain the same scripts as the source files", () => {
  const { readText } = createProject();
  const modules = listLuauFiles("app/roblox/Muster")
    .filter((path) => !path.endsWith("init.luau"))
    .map((path) => ["ModuleScript", path.match(/(\w+)\.luau/)[1], read(path)]);
  const [root, ...children] = parseModelScripts(readText("Muster.rbxmx"));
  assert.deepEqual(root, ["ModuleScript", "Muster", readText("Muster/init.luau")]);
  assert.deepEqual(children.sort(), modules.sort());
  assert.ok(readText("Muster.rbxmx").endsWith("</Item>\n</Item>\n</roblox>\n"));

  assert.deepEqual(parseModelScripts(readText("Starter.rbxmx")), [
    ["ModuleScript", "MusterSettings", readText("MusterSettings.luau")],
    ["Script", "Lobby", readText("examples/first-match/Lobby.server.luau")],
    ["Script", "Match", readText("examples/first-match/Match.server.luau")],
  ]);
});

test("a user's files are kept and reported, even with --update", () => {
  const { directory, resolvePath, readText } = createProject();
  writeFileSync(resolvePath("muster.toml"), "# Edited");
  rmSync(resolvePath("MusterSettings.luau"));
  symlinkSync(resolvePath("elsewhere"), resolvePath("MusterSettings.luau"));
  for (const options of [[], ["--update"]]) {
    const { status, stdout } = runInit(directory, ...options);
    assert.equal(status, 0);
    assert.match(stdout, /kept your .*muster\.toml/);
    assert.match(stdout, /wrote 0 of/);
  }
  assert.equal(readText("muster.toml"), "# Edited");
  assert.ok(!existsSync(resolvePath("elsewhere")));
});

test("a modified connector makes init fail without writing, unless --update is given", () => {
  const { directory, resolvePath, readText } = createProject();
  writeFileSync(resolvePath("Muster/Link.luau"), "-- Edited");
  rmSync(resolvePath("muster.toml"));
  const rejected = runInit(directory);
  assert.equal(rejected.status, 1);
  assert.match(rejected.stderr, /Link\.luau: differs.*--update/);
  assert.deepEqual(
    [readText("Muster/Link.luau"), existsSync(resolvePath("muster.toml"))],
    ["-- Edited", false],
  );

  assert.match(runInit(directory, "--update").stdout, /replaced .*Link\.luau/);
  assert.equal(readText("Muster/Link.luau"), read("app/roblox/Muster/Link.luau"));
});

test("--update removes obsolete connector modules, and none of the user's files", () => {
  const { directory, resolvePath, readText } = createProject();
  const userFiles = ["Ledger.luau", "examples/Ledger.luau", "Muster/Custom.luau"];
  for (const path of ["Muster/Ledger.luau", ...userFiles]) {
    writeFileSync(resolvePath(path), "return {}");
  }

  const { status, stdout } = runInit(directory, "--update");
  assert.equal(status, 0);
  assert.match(stdout, /removed .*Muster\/Ledger\.luau/);
  assert.ok(!existsSync(resolvePath("Muster/Ledger.luau")));
  for (const path of userFiles) assert.equal(readText(path), "return {}", path);
  for (const path of listLuauFiles("app/roblox/Muster")) {
    assert.ok(existsSync(resolvePath(path.replace("app/roblox/", ""))), path);
  }
});

test("without --update, an obsolete connector module is kept", () => {
  const { directory, resolvePath } = createProject();
  writeFileSync(resolvePath("Muster/Ledger.luau"), "return {}");
  assert.equal(runInit(directory).status, 0);
  assert.ok(existsSync(resolvePath("Muster/Ledger.luau")));
});

test("--update removes no symbolic link, and nothing through one", () => {
  const { directory, resolvePath, readText } = createProject();
  writeFileSync(resolvePath("Shared.luau"), "return {}");
  symlinkSync(resolvePath("Shared.luau"), resolvePath("Muster/Ledger.luau"));
  assert.equal(runInit(directory, "--update").status, 0);
  assert.equal(readText("Muster/Ledger.luau"), "return {}");

  rmSync(resolvePath("Muster"), { recursive: true });
  mkdirSync(resolvePath("shared"));
  writeFileSync(resolvePath("shared/Ledger.luau"), "return {}");
  symlinkSync(resolvePath("shared"), resolvePath("Muster"));
  assert.equal(runInit(directory, "--update").status, 0);
  assert.equal(readText("shared/Ledger.luau"), "return {}");
});

test("a write error reports the file's path", () => {
  const directory = createTemporaryDirectory();
  mkdirSync(join(directory, "Muster.rbxmx"));
  const { status, stderr } = runInit(directory, "--update");
  assert.equal(status, 1);
  assert.match(stderr, /Muster\.rbxmx: cannot write/);
});

test("every code block in docs/roblox.md comes from a file that the tests run", () => {
  const removeIndentation = (text) => text.replace(/^\t+/gm, "");
  const sources = listLuauFiles("app/roblox", "tests/app/roblox/scenarios")
    .map(read)
    .map(removeIndentation);
  const blocks = [...read("docs/roblox.md").matchAll(/```luau?\n(.*?)```/gs)];
  assert.ok(blocks.length > 0);
  for (const [, block] of blocks) {
    assert.ok(
      sources.some((source) => source.includes(removeIndentation(block))),
      block,
    );
  }
});

test("Types.luau and docs/roblox.md list every reason that the backend sends", () => {
  const wire = read("messages/wire/commands.hpp") + read("messages/wire/values.hpp");
  const types = read("app/roblox/Muster/Types.luau");
  const luauTypesByEnum = {
    ticket_reason: "SearchReason",
    wait_reason_kind: "HeldBy",
    failure_reason: "FailureReason",
    absence_reason: "Absence",
    end_reason: "EndReason",
  };
  for (const [enumName, type] of Object.entries(luauTypesByEnum)) {
    const [union] = types.match(new RegExp(`export type ${type} =[\\s|]*("\\w+"[\\s|]*)+`));
    const codes = [...wire.matchAll(new RegExp(`{${enumName}::\\w+, "(\\w+)"}`, "g"))];
    assert.ok(codes.length > 0, enumName);
    for (const [, code] of codes) {
      const name = code.replace(/(?:^|_)(\w)/g, (_, letter) => letter.toUpperCase());
      assert.ok(union.includes(`"${name}"`), `${type} lacks ${name}`);
      assert.ok(read("docs/roblox.md").includes(`\`${name}\``), `docs/roblox.md lacks ${name}`);
    }
  }
});

test("the first-match lobby and match scripts are under 15 lines each", () => {
  for (const name of ["Lobby", "Match"]) {
    const script = read(`app/roblox/examples/first-match/${name}.server.luau`);
    assert.ok(script.trimEnd().split("\n").length < 15, name);
  }
});
