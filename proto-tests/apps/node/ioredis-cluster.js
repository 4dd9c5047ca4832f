// ioredis in cluster mode: it asks for the slot map, and must find a cluster that works.
import assert from "node:assert/strict";
import { once } from "node:events";
import { URL } from "node:url";
import Redis from "ioredis";

const { hostname: host, port } = new URL(process.env.APP_REDIS_URL);
const cluster = new Redis.Cluster([{ host, port }]);
const subscriber = new Redis.Cluster([{ host, port }]);

const keys = Array.from({ length: 200 }, (_, index) => `key:${index}`);
await Promise.all(keys.map((key) => cluster.set(key, key)));
assert.deepEqual(await Promise.all(keys.map((key) => cluster.get(key))), keys);

const found = await Promise.all(cluster.nodes("master").map((node) => node.scanStream().toArray()));
assert.deepEqual(found.flat(2).sort(), [...keys].sort());

assert.deepEqual(await cluster.multi().incr("{user}:a").incr("{user}:b").exec(), [[null, 1], [null, 1]]);
cluster.defineCommand("length", { numberOfKeys: 1, lua: "return redis.call('STRLEN', KEYS[1])" });
assert.deepEqual(await Promise.all(keys.map((key) => cluster.length(key))), keys.map((key) => key.length));

await subscriber.subscribe("news");
const message = once(subscriber, "message");
await cluster.publish("news", "goal");
assert.deepEqual(await message, ["news", "goal"]);

cluster.disconnect();
subscriber.disconnect();
console.log("passed");
