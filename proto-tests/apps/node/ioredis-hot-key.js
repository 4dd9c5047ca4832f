// Readers on one multiplexed ioredis connection poll a key. Prints the recomputes as JSON.
// Arguments: the key's lifetime in seconds, and the number of refreshes to wait for.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import Redis from "ioredis";

const [lifetime, refreshes] = process.argv.slice(2).map(Number);
const readers = 50;
const redis = new Redis(process.env.APP_REDIS_URL);
const recomputes = [];
const served = new Set();
const now = () => performance.now() / 1000;

// A refresh lasts until every other reader has had a value during it.
async function recompute() {
  const record = { started: now() };
  const generation = recomputes.push(record);
  const deadline = now() + (generation === 1 ? 0.3 : lifetime);
  served.clear();
  while (served.size < readers - 1 && now() < deadline) await sleep(10);
  record.others_were_served = served.size === readers - 1;
  await redis.set("ranking", generation, "EX", lifetime);
  return generation;
}

async function poll(reader) {
  for (let newest = 0; newest <= refreshes; await sleep(20)) {
    const generation = Number((await redis.get("ranking")) ?? (await recompute()));
    assert.ok(generation >= newest);
    newest = generation;
    served.add(reader);
  }
}

await Promise.all(Array.from({ length: readers }, (_, reader) => poll(reader)));
await redis.quit();
console.log(JSON.stringify(recomputes));
