import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const repositoryRoot = fileURLToPath(new URL("../../../..", import.meta.url));

/** Returns the path of the executable under test. */
export function getMusterPath() {
  if (!process.env.MUSTER) throw new Error("set MUSTER to the path of the muster executable");
  return process.env.MUSTER;
}

/** Returns the contents of the file at `path`, relative to the repository root. */
export function read(path) {
  return readFileSync(join(repositoryRoot, path), "utf8");
}

/** Returns the paths of the Luau files under `directories`, relative to the repository root. */
export function listLuauFiles(...directories) {
  return directories.flatMap((directory) =>
    readdirSync(join(repositoryRoot, directory), { withFileTypes: true }).flatMap((entry) => {
      const path = `${directory}/${entry.name}`;
      if (entry.isDirectory()) return listLuauFiles(path);
      return path.endsWith(".luau") ? [path] : [];
    }),
  );
}

/** The commit of the previous release, whose connector must work with the current backend. */
export const PREVIOUS_RELEASE = "b3a2910";

/**
 * Returns the previous release's connector as [path, source] pairs, with each path under previous/.
 * Returns an empty list if git or the commit is unavailable, as in a shallow clone.
 */
export function readPreviousConnector() {
  const runGit = (...args) =>
    execFileSync("git", args, { cwd: repositoryRoot, encoding: "utf8", stdio: "pipe" });
  let listing;
  try {
    listing = runGit("ls-tree", "-r", "--name-only", PREVIOUS_RELEASE, "app/roblox/Muster");
  } catch {
    return [];
  }
  const paths = listing.split("\n").filter(Boolean);
  return paths.map((path) => [`previous/${path}`, runGit("show", `${PREVIOUS_RELEASE}:${path}`)]);
}

const temporaryDirectories = [];
process.on("exit", () => {
  for (const directory of temporaryDirectories)
    rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
});

export function createTemporaryDirectory() {
  temporaryDirectories.push(mkdtempSync(join(tmpdir(), "muster-roblox-")));
  return temporaryDirectories.at(-1);
}
