// Imports a trace with Perfetto's trace processor, and prints the answer to each query as a line.
// usage: node perfetto.js FOLDER TRACE QUERY...
// FOLDER has the engine of Perfetto's web UI. Each query must give one row of one text.
'use strict';
const fs = require('fs');
const path = require('path');
const vm = require('vm');

const [folder, trace, ...queries] = process.argv.slice(2);

// The engine speaks protobuf. The numbers are those of Perfetto's trace_processor.proto.
function varint(value) {
  return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

function field(number, value) {
  if (typeof value === 'number') return Buffer.from([...varint(8 * number), ...varint(value)]);
  return Buffer.concat([Buffer.from([...varint(8 * number + 2), ...varint(value.length)]), value]);
}

// The values of a message's field that hold bytes.
function parts(bytes, wanted) {
  const found = [];
  let at = 0;
  const next = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * next());
  while (at < bytes.length) {
    const tag = next();
    const size = tag % 8 === 1 ? 8 : next();
    if (tag === 8 * wanted + 2) found.push(bytes.subarray(at, at + size));
    if (tag % 8) at += size;
  }
  return found;
}

async function main() {
  // The bundle expects to be a web worker, which asks its server for the WebAssembly.
  const worker = {
    console: { log() {}, warn() {}, error: console.error },
    location: { href: 'file:///' },
    importScripts() {},
    XMLHttpRequest: class {
      open(method, name) { this.response = fs.readFileSync(path.join(folder, path.basename(name))); }
      send() {}
    },
    Uint8Array, TextDecoder, performance, setTimeout, crypto,
  };
  worker.self = worker;
  const source = fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8');
  await new Promise((resolve) => {
    worker.whenReady = resolve;
    vm.runInNewContext(source.replace('selfWorker.onmessage =',
      'wasmBridge.whenInitialized.then(whenReady); $&'), worker);
  });
  let replies;
  let sequence = 0;
  const port = { postMessage: (bytes) => replies.push(bytes) };
  worker.onmessage({ data: port });
  const call = (method, ...more) => {
    replies = [];
    port.onmessage({ data: field(1, Buffer.concat([field(1, sequence++), field(2, method), ...more])) });
    return parts(Buffer.concat(replies), 1);
  };
  const check = (errors) => errors.forEach((error) => { throw new Error(String(error)); });
  const results = (messages, number) => messages.flatMap((message) => parts(message, number));

  check(results(results(call(1, field(101, fs.readFileSync(trace))), 201), 2));
  call(2);
  for (const query of queries) {
    const answers = results(call(3, field(103, field(1, Buffer.from(query)))), 203);
    check(results(answers, 2));
    console.log(String(Buffer.concat(results(results(answers, 3), 5))).replace(/\0$/, ''));
  }
}

main();
