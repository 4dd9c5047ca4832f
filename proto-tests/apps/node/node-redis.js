// node-redis over RESP3: transactions, scripts, streams, pub/sub and its own client-side cache.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient, WatchError } from "redis";

const connect = (options) => createClient({ url: process.env.APP_REDIS_URL, RESP: 3, ...options }).connect();
const [redis, second] = await Promise.all([connect({ name: "web" }), connect()]);

assert.equal((await redis.clientInfo()).name, "web");
await redis.mSet({ balance: "100", owner: "ada" });
assert.deepEqual(await redis.mGet(["balance", "nothing", "owner"]), ["100", null, "ada"]);
assert.deepEqual(await redis.multi().decrBy("balance", 30).get("owner").exec(), [70, "ada"]);

await redis.watch("balance");
await second.incr("balance");
await assert.rejects(redis.multi().set("balance", "0").exec(), WatchError);

const sha = await redis.scriptLoad("return {KEYS[1], redis.call('GET', KEYS[1])}");
assert.deepEqual(await redis.evalSha(sha, { keys: ["balance"] }), ["balance", "71"]);

await redis.zAdd("scores", [{ value: "ada", score: 1.5 }]);
assert.deepEqual(await redis.bzPopMin("scores", 30), { key: "scores", value: "ada", score: 1.5 });

const read = second.xRead({ key: "events", id: "0" }, { BLOCK: 30_000 });
const id = await redis.xAdd("events", "*", { kind: "login" });
const [stream] = await read;
assert.deepEqual([stream.name, stream.messages[0].id, stream.messages[0].message.kind], ["events", id, "login"]);

const scanned = [];
for await (const page of redis.scanIterator()) scanned.push(...page);
assert.deepEqual(scanned.sort(), ["balance", "events", "owner"]);

let deliver;
const delivered = new Promise((resolve) => (deliver = resolve));
await second.pSubscribe("news.*", (message, channel) => deliver([channel, message]));
assert.equal(await redis.publish("news.sport", "goal"), 1);
assert.deepEqual(await delivered, ["news.sport", "goal"]);

// Its copy of the value goes only when an invalidation names the key as the client knows it.
const caching = await connect({ clientSideCache: { ttl: 0, maxEntries: 0 } });
assert.deepEqual([await caching.get("owner"), await caching.get("owner")], ["ada", "ada"]);
assert.equal(caching.clientSideCache.stats().hitCount, 1);
await redis.set("owner", "bo");
while ((await caching.get("owner")) !== "bo") await sleep(10);

await redis.flushAll();
assert.deepEqual(await redis.keys("*"), []);
await Promise.all([redis, second, caching].map((client) => client.close()));
console.log("passed");
