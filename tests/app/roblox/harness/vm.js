import { listLuauFiles, read, readPreviousConnector } from "./files.js";

const previousConnector = readPreviousConnector();
export const hasPreviousConnector = previousConnector.length > 0;

const sources = [
  ...listLuauFiles("app/roblox", "tests/app/roblox").map((path) => [path, read(path)]),
  ...previousConnector,
];
let moduleCopyCount = 0;

/** A real Luau VM loaded with the connector, the examples, the Roblox fakes and the scenarios. */
export class Vm {
  #callLuau;
  #lastCall = Promise.resolve();
  #currentRun;
  #timer;

  static async create() {
    // Each luau-web module instance has one 17 MiB heap, enough for one scenario at a time.
    const { LuauState } = await import(
      `${import.meta.resolve("luau-web")}?copy=${moduleCopyCount++}`
    );
    const vm = new Vm();
    const state = await LuauState.createAsync({
      callNode: (...call) => void vm.#handleLuauRequest(...call),
    });
    const compile = (path, source) => state.loadstring(source, `@${path}`, true);
    [vm.#callLuau] = await compile("Boot", read("tests/app/roblox/harness/Boot.luau"))();
    for (const [path, source] of sources) await vm.#callLuau("add", path, compile(path, source));
    return vm;
  }

  async scenarios() {
    const [json] = await this.#callLuau("listScenarios");
    return JSON.parse(json).sort((a, b) => a.title.localeCompare(b.title));
  }

  /** Runs one step of a trace in TraceDriver.luau, and returns what the connector did. */
  async runTraceStep(step) {
    const [json] = await this.#callLuau("runTraceStep", JSON.stringify(step));
    return JSON.parse(json);
  }

  /** Runs a scenario, and rejects with its failures. `logDiagnostic` receives its measurements. */
  run({ title, signals, backend, universe, logDiagnostic }) {
    return new Promise((resolve, reject) => {
      this.#currentRun = { backend, logDiagnostic, resolve, reject };
      this.#enqueueCall(this.#currentRun, "startScenario", title, signals, backend.key(universe));
    }).finally(() => {
      this.#currentRun = undefined;
      clearTimeout(this.#timer);
    });
  }

  async #handleLuauRequest(action, requestId, ...args) {
    const run = this.#currentRun;
    if (action === "diagnostic") return run.logDiagnostic(args[0]);
    if (action === "done") return args[0] ? run.reject(new Error(args[0])) : run.resolve();
    try {
      const response = await run.backend[action](...args);
      this.#enqueueCall(run, "deliverResponse", requestId, ...(action === "post" ? response : []));
    } catch (error) {
      run.reject(error);
    }
  }

  /** Calls into Luau if `call` is not empty, then runs all due Luau tasks. Calls are serialized. */
  #enqueueCall(run, ...call) {
    const performCall = async () => {
      if (run !== this.#currentRun) return;
      if (call.length > 0) await this.#callLuau(...call);
      const [delaySeconds] = await this.#callLuau("runDueTasks", performance.now() / 1000);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#enqueueCall(run), delaySeconds * 1000 + 1);
    };
    this.#lastCall = this.#lastCall.then(performCall).catch(run.reject);
  }
}
