// nearcast.js in Node. The tests mostly wait for timers, so they run side by side.

import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, it } from "node:test";

import { WebSocketServer } from "ws";

import { SECRET, follow, signToken, startClient, startProxy } from "./following.js";
import { eventually, publish, startRepository, startSource, temporaryFile } from "./support.js";

const hears = (heard, ...texts) => eventually(() => assert.deepEqual(heard.texts, texts));
const holds = (heard, values) => eventually(() => assert.deepEqual(heard.values, values));
const reaches = (client, state, { url }) =>
	eventually(() => assert.deepEqual([client.status.state, client.status.server], [state, url]));

// A node that a starved machine holds up must not be taken for dead where a test forbids NaN.
const PATIENT = ["--stale-after", "20s"];

/** A node that says just what the test tells it to, and records what it is asked for. */
async function startScriptedNode(test, { onToken, ...description } = {}) {
	const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
	const node = { ready: true, lineages: ["a"], timeout_ms: 60000, ...description };
	const channels = new Set();
	server.on("connection", (socket) => {
		socket.on("message", (text) => {
			const { token, subscribe = [], unsubscribe = [] } = JSON.parse(text);
			if (token !== undefined) {
				onToken?.(token);
				socket.send(JSON.stringify({ node }));
			}
			for (const channel of unsubscribe) channels.delete(channel);
			for (const channel of subscribe) channels.add(channel);
		});
	});
	const stop = () => {
		for (const socket of server.clients) socket.terminate();
		server.close();
	};
	test.after(stop);
	await once(server, "listening");
	const http = `127.0.0.1:${server.address().port}`;
	return {
		http,
		url: `http://${http}`,
		stop,
		/** Waits until just that channel is asked for. */
		async deliver(channel, value, time, sequence) {
			await eventually(() => assert.deepEqual([...channels], [channel]));
			const reading = { item: "X", value, time, channel, sequence };
			for (const socket of server.clients) socket.send(JSON.stringify([reading]));
		},
	};
}

async function startGuardedSource(test) {
	const key = temporaryFile(test, "key", SECRET);
	return startSource(test, ...PATIENT, "--token-key-file", key, "--open", "publish");
}

describe("subscriptions", { concurrency: true }, () => {
	it("keep the digits, whatever the names hold", async (test) => {
		const source = await startSource(test, ...PATIENT);
		const tricky = 'a/"value":1,"time"\\';
		await publish(source, "a/long", "12345678901234567890.123456789012345678");
		await publish(source, tricky, "101.10");
		const heard = follow(startClient(test, source), "a/*");

		await holds(heard, { "a/long": "12345678901234567890.123456789012345678", [tricky]: "101.10" });
		await publish(source, tricky, "nan");
		await eventually(() => assert.equal(heard.values[tricky], "NaN"));
		assert.equal(heard.readings.find(({ text }) => text === "101.10").value, 101.1);
		assert.deepEqual([heard.readings[2].value, heard.readings[2].local], [NaN, false]);
	});

	it("come and go on one connection, with many listeners to a channel", async (test) => {
		const source = await startSource(test, ...PATIENT);
		const proxy = await startProxy(test, source.http);
		const client = startClient(test, proxy);
		const reported = test.mock.method(console, "error", () => {});
		await publish(source, "X", "1");
		client.subscribe("X@1", () => assert.fail("a listener's own fault"));
		const first = follow(client, "X@1");
		await hears(first, "1");
		const second = follow(client, "X@1");
		const exact = follow(client, "X");
		await hears(exact, "1");

		first.stop();
		await publish(source, "X", "1.5", "2");
		await hears(second, "1", "2");
		await hears(exact, "1", "1.5", "2");
		exact.stop();
		await hears(follow(client, "X"), "2");
		assert.deepEqual(first.texts, ["1"]);
		assert.equal(reported.mock.callCount(), 2);
		assert.equal(proxy.accepted, 1);
	});

	it("report a refusal or an unknown name, and the rest go on", async (test) => {
		const source = await startSource(test, ...PATIENT);
		const client = startClient(test, source);
		await publish(source, "AAPL", "1");
		const [bad, typo, late, good] = ["AAPL@x", "=APPL+AAPL", "MSFT", "AAPL"].map((channel) =>
			follow(client, channel),
		);

		await hears(good, "1");
		await eventually(() => assert.equal(bad.problems[0].refused, true));
		await eventually(() => assert.deepEqual(typo.problems[0].unknown, ["APPL"]));
		await eventually(() => assert.deepEqual(late.problems[0].unknown, ["MSFT"]));
		await publish(source, "MSFT", "2");
		await hears(late, "2");
	});
});

describe("faults", { concurrency: true }, () => {
	it("give NaN when a connection is silently dropped, and then the values", async (test) => {
		const source = await startSource(test);
		const proxy = await startProxy(test, source.http);
		const client = startClient(test, proxy);
		await publish(source, "X", "1");
		const heard = follow(client, "X");
		await holds(heard, { X: "1" });

		proxy.dropSilently();
		await publish(source, "X", "2");
		await holds(heard, { X: "2" });
		assert.deepEqual([heard.texts.at(-2), heard.readings.at(-2).local], ["NaN", true]);
		assert(client.statuses.some(({ reason }) => reason === "it was silent for 2500 ms"));
	});

	it("move a client to another node, and back with no NaN", async (test) => {
		const source = await startSource(test, ...PATIENT);
		const near = await startProxy(test, (await startRepository(test, source)).http);
		await publish(source, "X", "1");
		near.goDown();
		const client = startClient(test, [near, source]);
		const heard = follow(client, "X@0.5");
		await hears(heard, "1");
		await reaches(client, "live", source);

		near.isDown = false;
		await reaches(client, "live", near);
		await publish(source, "X", "2");
		await hears(heard, "1", "2");
		near.goDown();
		await hears(heard, "1", "2", "NaN", "2");
	});

	it("do not move a client that follows repeats back to a repository", async (test) => {
		const source = await startSource(test, ...PATIENT);
		const near = await startProxy(test, (await startRepository(test, source)).http);
		await publish(source, "X", "1");
		near.goDown();
		const heard = follow(startClient(test, [near, source]), "X@all");
		await hears(heard, "1");

		near.isDown = false;
		await eventually(() => assert.equal(near.closed, 1));
		await publish(source, "X", "1");
		await hears(heard, "1", "1");
	});

	it("move a client off a repository that has lost its source", async (test) => {
		const source = await startSource(test);
		const repository = await startRepository(test, source);
		const client = startClient(test, repository);
		await reaches(client, "live", repository);

		source.child.kill("SIGKILL");
		await reaches(client, "lost", repository);
		await eventually(() => assert.match(client.status.reason, /not in touch with a source/));
	});

	it("never bring back a value that a real repository still has", async (test) => {
		const source = await startSource(test, ...PATIENT);
		const repository = await startRepository(test, source);
		const first = await startProxy(test, source.http);
		await publish(source, "X", "10");
		await hears(follow(startClient(test, repository), "X@5"), "10");
		await publish(source, "X", "11");
		const heard = follow(startClient(test, [first, repository]), "X@5");
		await hears(heard, "11");

		first.goDown();
		await hears(heard, "11", "NaN", "11");
	});

	it("never bring back a value, even from a node whose exact copy lags", async (test) => {
		const [first, second] = [await startScriptedNode(test), await startScriptedNode(test)];
		const heard = follow(startClient(test, [first, second]), "X@5");
		await first.deliver("X@5", 3, 30, 3);
		await hears(heard, "3");

		first.stop();
		await second.deliver("X@5", 1, 99, 1); // its own time may be later
		await second.deliver("X@0", 2, 20, 2);
		await second.deliver("X@0", 4, 40, 4);
		await second.deliver("X@5", 5, 50, 5);
		await hears(heard, "3", "NaN", "4", "5");
	});

	it("follow a source that has started afresh", async (test) => {
		const [old, fresh] = [await startSource(test, ...PATIENT), await startSource(test, ...PATIENT)];
		const proxy = await startProxy(test, old.http);
		await publish(old, "X", "1", "2", "3");
		const heard = follow(startClient(test, proxy), "X@0.5");
		await hears(heard, "3");

		await publish(fresh, "X", "7");
		proxy.address = fresh.http;
		proxy.goDown();
		proxy.isDown = false;
		await hears(heard, "3", "NaN", "7");
	});

	it("never move a client to an unrelated source", async (test) => {
		const [own, other] = [await startSource(test, ...PATIENT), await startSource(test, ...PATIENT)];
		await publish(own, "X", "1");
		await publish(other, "X", "9", "8", "7");
		const client = startClient(test, [own, other]);
		const heard = follow(client, "X");
		await hears(heard, "1");

		own.child.kill("SIGKILL");
		await eventually(() => assert.match(client.status.reason, /unrelated/));
		assert.deepEqual(heard.texts, ["1", "NaN"]);
	});

	it("leave values standing for a takeover, but not for long", async (test) => {
		const leader = await startScriptedNode(test, { replicated: true });
		const client = startClient(test, leader);
		const heard = follow(client, "X");
		await leader.deliver("X", 1, 10, 1);
		await hears(heard, "1");

		leader.stop();
		const start = Date.now() / 1000;
		await hears(heard, "1", "NaN");
		assert(heard.readings[1].time - start >= 0.99);
	});
});

describe("tokens", { concurrency: true }, () => {
	it("are renewed before they end, with no gap", async (test) => {
		const source = await startGuardedSource(test);
		const proxy = await startProxy(test, source.http);
		await publish(source, "us/X", "1");
		const made = [];
		const token = async () => {
			if (made.push(Date.now()) === 2) throw new Error("the issuer is away");
			return signToken(["us/*"], made.length === 1 ? 6 : 600);
		};
		const heard = follow(startClient(test, proxy, { token }), "us/X");

		await eventually(() => assert(Date.now() > made[0] + 7500));
		await publish(source, "us/X", "2");
		await hears(heard, "1", "2");
		assert.deepEqual([made.length, proxy.accepted], [3, 1]);
	});

	it("are asked for again if the issuer never answers", async (test) => {
		const source = await startGuardedSource(test);
		await publish(source, "X", "1");
		let calls = 0;
		const token = () => (calls++ ? signToken(["X"], 600) : new Promise(() => {}));

		await hears(follow(startClient(test, source, { token }), "X"), "1");
	});

	it("are not lost if they change while a preferred node is being tried", async (test) => {
		const shown = [];
		const onToken = (token) => shown.push(token) === 1 && client.setToken("new");
		const preferred = await startProxy(test, (await startScriptedNode(test, { onToken })).http);
		const other = await startScriptedNode(test);
		preferred.goDown();
		const client = startClient(test, [preferred, other], { token: "old" });
		await reaches(client, "live", other);

		preferred.isDown = false;
		await reaches(client, "live", preferred);
		assert.deepEqual(shown, ["old", "new"]);
	});

	it("end what a narrower one lacks, which a wider one brings back", async (test) => {
		const source = await startGuardedSource(test);
		await publish(source, "us/X", "1");
		await publish(source, "uk/Y", "2");
		const client = startClient(test, source, { token: signToken(["us/*", "uk/*"], 600) });
		const [kept, lost] = [follow(client, "us/X"), follow(client, "uk/Y")];
		await hears(lost, "2");

		client.setToken(signToken(["us/*"], 600));
		await eventually(() => assert.equal(lost.problems[0].refused, true));
		await publish(source, "uk/Y", "3");
		client.setToken(signToken(["*"], 600));
		await hears(lost, "2", "NaN", "3");
		assert.deepEqual(kept.texts, ["1"]);
	});

	it("end only the pattern that outgrows their limit", async (test) => {
		const source = await startGuardedSource(test);
		await publish(source, "X", "1");
		await publish(source, "us/A", "1");
		const token = signToken(["*"], 600, { limits: { subscriptions: 3 } });
		const client = startClient(test, source, { token });
		const [kept, wide] = [follow(client, "X"), follow(client, "us/*")];
		await hears(wide, "1");

		await publish(source, "us/B", "2");
		await eventually(() => assert.match(wide.problems[0].message, /cannot follow all of/));
		await publish(source, "us/A", "3");
		await publish(source, "X", "2");
		await hears(kept, "1", "2");
		assert.deepEqual(wide.texts, ["1", "NaN"]);
	});

	it("give NaN when they end, and say what is wrong with one", async (test) => {
		const source = await startGuardedSource(test);
		await publish(source, "X", "1");
		const client = startClient(test, source);
		const heard = follow(client, "X");
		await reaches(client, "refused", source);

		client.setToken(signToken(["X"], 3));
		await hears(heard, "1", "NaN");
		await reaches(client, "refused", source);
		assert.match(client.status.reason, /expired/);
	});
});

describe("a machine that slept", () => {
	it("shows NaN at once, and takes no message that waited", async (test) => {
		const node = await startScriptedNode(test);
		const heard = follow(startClient(test, node), "X");
		await node.deliver("X", 1, 10, 1);
		await hears(heard, "1");

		await node.deliver("X", 2, 20, 2);
		const now = Date.now;
		test.mock.method(Date, "now", () => now() + 3600e3);
		await hears(heard, "1", "NaN");
	});
});
