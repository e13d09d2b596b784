// Listens on a free loopback port, which it prints, and proxies each connection to the node that
// logs to the file in the first argument.
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const server = createServer((client) => {
  const port = readFileSync(process.argv[2], "utf8").match(/listening on .*:(\d+)/)?.[1];
  if (!port) {
    client.destroy();
    return;
  }
  pipeline(client, connect(Number(port), "127.0.0.1"), client, () => client.destroy());
});
server.listen(0, "127.0.0.1", () => console.log(`${server.address().port}`));
