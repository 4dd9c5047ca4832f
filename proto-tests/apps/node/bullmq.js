// BullMQ, whose scripts build most of their key names from arguments.
import assert from "node:assert/strict";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";

const options = { connection: { url: process.env.APP_REDIS_URL } };
const sum = (numbers) => numbers.reduce((left, right) => left + right, 0);
const processors = {
  add: (job) => sum(job.data),
  total: async (job) => sum(Object.values(await job.getChildrenValues())),
  flaky: (job) => (job.attemptsMade < 2 ? Promise.reject(new Error("not yet")) : job.attemptsMade),
};

const queue = new Queue("sums", options);
queue.setMaxListeners(50);
const events = new QueueEvents("sums", { ...options, lastEventId: "0" });
const flows = new FlowProducer(options);
const worker = new Worker("sums", async (job) => processors[job.name](job), { ...options, concurrency: 4 });
const parts = [worker, flows, events, queue];
for (const part of parts) part.on("error", assert.ifError);
await Promise.all(parts.map((part) => part.waitUntilReady()));
const result = async (job) => (await job).waitUntilFinished(events, 60_000);

const numbers = Array.from({ length: 20 }, (_, number) => number);
const jobs = await queue.addBulk(numbers.map((number) => ({ name: "add", data: [number, number] })));
assert.deepEqual(await Promise.all(jobs.map(result)), numbers.map((number) => 2 * number));

assert.equal(await result(queue.add("add", [1, 2], { delay: 100, priority: 5 })), 3);
assert.equal(await result(queue.add("flaky", [], { attempts: 3, backoff: 20 })), 2);
await assert.rejects(result(queue.add("flaky", [])), /not yet/);

const children = [[1, 2], [3, 4]].map((data) => ({ name: "add", queueName: "sums", data }));
assert.equal(await result((await flows.add({ name: "total", queueName: "sums", children })).job), 10);

assert.deepEqual(await queue.getJobCounts("completed", "failed", "active"), { completed: 25, failed: 1, active: 0 });
assert.equal((await queue.getWorkers()).length, 1);

await worker.close();
await queue.obliterate();
assert.equal(await queue.getJob(jobs[0].id), undefined);
await Promise.all(parts.map((part) => part.close()));
console.log("passed");
