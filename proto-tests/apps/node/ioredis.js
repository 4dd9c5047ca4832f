// ioredis: one multiplexed connection, transactions, scripts, scans, blocking pops and pub/sub.
import assert from "node:assert/strict";
import { once } from "node:events";
import Redis from "ioredis";

const redis = new Redis(process.env.APP_REDIS_URL, { connectionName: "web" });
const second = redis.duplicate();

assert.equal(await redis.client("GETNAME"), "web");
assert.deepEqual(await Promise.all([redis.get("k"), redis.set("k", "mine"), redis.get("k")]), [null, "OK", "mine"]);

const counts = await Promise.all(Array.from({ length: 1000 }, () => redis.incr("count")));
assert.deepEqual(counts, Array.from({ length: 1000 }, (_, index) => index + 1));

await redis.hset("user:1", { name: "ada", city: "Pune" });
assert.deepEqual(await redis.hgetall("user:1"), { name: "ada", city: "Pune" });

assert.deepEqual(await redis.multi().rpush("list", "a").blpop("list", 1).exec(), [[null, 1], [null, ["list", "a"]]]);
await redis.watch("count");
await second.incr("count");
assert.equal(await redis.multi().set("count", 0).exec(), null);

redis.defineCommand("build", { numberOfKeys: 0, lua: "return redis.call('INCR', 'built:' .. ARGV[1])" });
assert.deepEqual([await redis.build("in-lua"), await redis.build("in-lua")], [1, 2]);
assert.equal(await redis.get("built:in-lua"), "2");

const scanned = await redis.scanStream().toArray();
assert.deepEqual(scanned.flat().sort(), ["built:in-lua", "count", "k", "user:1"]);

const popped = second.brpop("jobs", 30);
await redis.lpush("jobs", "first");
assert.deepEqual(await popped, ["jobs", "first"]);

await second.subscribe("news");
const message = once(second, "message");
assert.equal(await redis.publish("news", "goal"), 1);
assert.deepEqual(await message, ["news", "goal"]);

await redis.flushdb();
assert.equal(await redis.dbsize(), 0);
await Promise.all([redis.quit(), second.quit()]);
console.log("passed");
