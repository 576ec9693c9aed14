// Stock Redis clients, with their default settings.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import test from "node:test";

import { eventually, startSource, temporaryFile } from "../web/support.js";
import { PATIENCE, PYTHON, portOf, run, startOverlay, watch } from "./support.js";

const require = createRequire(new URL("../../../examples/", import.meta.url));
const { createClient } = require("redis");
const Redis = require("ioredis");

const TOKEN = "a-token-for-these-tests";
const MOVES = ["100.04", "100.05", "nan"];
const HEARD = ["AAPL@0.050 100.00", "AAPL@0.050 100.05", "AAPL@0.050 NaN"];

for (const protocol of ["-2", "-3"])
	test(`redis-cli ${protocol}`, PATIENCE, async (t) => {
		const { source, repository } = await startOverlay(t);
		const at = (node, ...words) => [protocol, "-p", portOf(node), ...words];
		assert.equal(run("redis-cli", at(repository, "GET", "AAPL@0.05")), "100.00\n");
		assert.equal(run("redis-cli", at(repository, "PUBLISH", "A", "1")), "0\n");
		assert.equal(run("redis-cli", at(source, "GET", "A")), "1\n");
		const expect = watch(t, "redis-cli", at(source, "SUBSCRIBE", "AAPL@0.05"));
		await expect("subscribe", "AAPL@0.05", "1", "message", "AAPL@0.05", "100.00");
		for (const value of MOVES) run("redis-cli", at(source, "PUBLISH", "AAPL", value));
		await expect("message", "AAPL@0.05", "100.05", "message", "AAPL@0.05", "NaN");
	});

test("hiredis", PATIENCE, async (t) => {
	const { source } = await startOverlay(t);
	const program = `${temporaryFile(t, "hiredis")}.out`;
	run("cc", ["tests/integrations/clients/with_hiredis.c", "-lhiredis", "-o", program]);
	assert.equal(run(program, [portOf(source), ...MOVES]), [...HEARD, ""].join("\n"));
});

test("redis-py", PATIENCE, async (t) => {
	const { source } = await startOverlay(t);
	const words = ["tests/integrations/clients/with_redis_py.py", portOf(source), ...MOVES];
	assert.equal(run(PYTHON, words), [...HEARD, ""].join("\n"));
});

const libraries = {
	"node-redis": async (url) => {
		const client = await createClient({ url }).connect();
		const listener = await client.duplicate().connect();
		const hear = (heard) => (value, channel) => heard.push(`${channel} ${value}`);
		return {
			client,
			subscribe: (channels, heard) => listener.subscribe(channels, hear(heard)),
			match: (pattern, heard) => listener.pSubscribe(pattern, hear(heard)),
			end: () => [client, listener].forEach((each) => each.destroy()),
		};
	},
	ioredis: async (url) => {
		const [client, listener] = [new Redis(url), new Redis(url)];
		return {
			client,
			subscribe: (channels, heard) =>
				listener
					.on("message", (channel, value) => heard.push(`${channel} ${value}`))
					.subscribe(...channels),
			match: (pattern, heard) =>
				listener
					.on("pmessage", (_, channel, value) => heard.push(`${channel} ${value}`))
					.psubscribe(pattern),
			end: () => [client, listener].forEach((each) => each.disconnect()),
		};
	},
};

for (const [name, connect] of Object.entries(libraries))
	test(name, PATIENCE, async (t) => {
		const token = temporaryFile(t, "token", TOKEN);
		const roles = ["--subscribe-token-file", token, "--publish-token-file", token];
		const source = await startSource(t, ...roles);
		const { client, subscribe, match, end } = await connect(`redis://:${TOKEN}@${source.listen}`);
		const [heard, matched] = [[], []];
		try {
			await client.publish("AAPL", "100.00");
			assert.equal(await client.get("AAPL@1%"), "100.00");
			assert.equal(await client.get("MSFT"), null);
			await assert.rejects(client.publish("AAPL", "abc"), /not a decimal/);
			await client.multi().publish("bid", "1").publish("ask", "2").exec();
			assert.equal(await client.get("=ask-bid"), "1");
			await assert.rejects(client.multi().publish("bid", "3").publish("ask", "x").exec());
			assert.equal(await client.get("bid"), "1");
			await assert.rejects(subscribe(["AAPL@abc"], []), /not a tolerance/);
			await subscribe(["AAPL@0.050", "MSFT"], heard);
			await match("A*@5", matched);
			for (const value of MOVES) await client.publish("AAPL", value);
			await eventually(() => assert.deepEqual(heard, HEARD));
			await eventually(() => assert.deepEqual(matched, ["AAPL 100.00", "AAPL NaN"]));
		} finally {
			end();
		}
	});
