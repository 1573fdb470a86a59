// usage: node perfetto.mjs FOLDER <REQUESTS >REPLIES
// Stands in for the browser's worker in which Perfetto's viewer runs its trace processor.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createContext, runInContext } from "node:vm";

const read = (name) => readFileSync(join(process.argv[2], name));
const worker = createContext({
  WorkerGlobalScope: class {},
  XMLHttpRequest: class {
    open(_method, name) {
      this.response = read(name);
    }
    send() {}
  },
  location: { href: "" },
  console: new console.Console(process.stderr),
  crypto,
  performance,
  TextDecoder,
});
const { Uint8Array } = runInContext("self = globalThis", worker);
runInContext(read("engine_bundle.js").toString(), worker);

// The engine ends its start in a promise, which is settled by the time that the input is read.
const requests = new Uint8Array(await buffer(process.stdin));
const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
port.onmessage({ data: requests });
