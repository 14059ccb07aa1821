// What try_models.py does, for onnxruntime-web under Node. NODE_PATH leads to that package.

const fs = require("node:fs");
const readline = require("node:readline");
const ort = require("onnxruntime-web");

const ARRAYS = {
  float16: globalThis.Float16Array ?? Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

function asTensor({ dtype, shape, data }) {
  if (dtype === "string") return new ort.Tensor(dtype, data, shape);
  const { buffer } = Uint8Array.from(Buffer.from(data, "base64"));
  return new ort.Tensor(dtype, new (ARRAYS[dtype] ?? Uint8Array)(buffer), shape);
}

async function failure({ path, inputs }) {
  let stage = "load";
  let session;
  try {
    // A page hands over the file of weights itself, under the name that exporters give it.
    const weights = `${path}.data`;
    const externalData = fs.existsSync(weights)
      ? [{ path: weights.split("/").pop(), data: fs.readFileSync(weights) }]
      : [];
    const options = { executionProviders: ["wasm"], logSeverityLevel: 4, externalData };
    session = await ort.InferenceSession.create(fs.readFileSync(path), options);
    stage = "run";
    const feeds = Object.entries(inputs).map(([name, tensor]) => [name, asTensor(tensor)]);
    await session.run(Object.fromEntries(feeds));
    return null;
  } catch (error) {
    // After a trap the module's memory cannot be trusted, so this counts as a crash.
    if (error instanceof WebAssembly.RuntimeError) process.kill(process.pid, "SIGKILL");
    return `${stage}: ${String(error).replace(/\s+/g, " ").slice(0, 1500)}`;
  } finally {
    await session?.release();
  }
}

async function main() {
  ort.env.wasm.numThreads = 1;
  console.log = console.error;
  for await (const line of readline.createInterface({ input: process.stdin })) {
    fs.writeSync(1, `${JSON.stringify(await failure(JSON.parse(line)))}\n`);
  }
}

main();
