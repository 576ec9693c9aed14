// `poll` and `bridge`, where they need an HTTP/2 server or a host with two addresses.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { connect, createServer } from "node:net";
import test from "node:test";

import { eventually, freePort, listen, start, startSource, temporaryFile } from "../web/support.js";
import { awaitValue, makeCertificate, PATIENCE, startMosquitto } from "./support.js";

const nearcast = process.env.TEST_PROGRAM;
process.env.no_proxy = "127.0.0.1";

test("poll trusts a private authority, and leaves a dead HTTP/2 link", PATIENCE, async (t) => {
	const certificate = makeCertificate(t);
	const pem = readFileSync(certificate);
	let price = "1";
	const site = createSecureServer({ key: pem, cert: pem }, (_, reply) => reply.end(price));
	const sitePort = await listen(t, site);
	const links = [];
	const router = createServer((near) => {
		const far = connect(sitePort, "127.0.0.1");
		near.pipe(far).pipe(near);
		links.push(near, far);
		for (const link of [near, far]) link.on("error", () => link.destroy());
	});
	t.after(() => links.forEach((link) => link.destroy()));
	const source = await startSource(t);
	const url = `https://127.0.0.1:${await listen(t, router)}/`;
	const words = ["poll", url, "--server", source.listen, "--prefix", "P"];

	assert.deepEqual(await once(start(t, nearcast, words), "exit"), [1, null]);
	const timing = ["--max-interval", "50ms", "--request-timeout", "1s"];
	start(t, nearcast, [...words, ...timing, "--endpoint-ca", certificate]);
	await awaitValue(source, "P", 1);
	links.forEach((link) => link.unpipe());
	price = "2";
	await awaitValue(source, "P", 2);
});

/** Each starts a broker that has only IPv4, and returns the options that the bridge needs. */
const brokers = {
	mqtt: (t, port) => (startMosquitto(t, port), []),
	mqtts: (t, port) => {
		const certificate = makeCertificate(t);
		startMosquitto(t, port, `certfile ${certificate}\nkeyfile ${certificate}\n`);
		return ["--broker-ca", certificate];
	},
	redis: (t, port) => {
		start(t, "redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""]);
		return [];
	},
};

const PRIVATELY = ["--map-root-user", "--mount"];
const skip = spawnSync("unshare", [...PRIVATELY, "true"]).status !== 0 && "no mount namespaces";

for (const [scheme, startBroker] of Object.entries(brokers))
	test(`bridge to ${scheme} tries a host's second address`, { ...PATIENCE, skip }, async (t) => {
		const source = await startSource(t);
		const port = await freePort();
		const hosts = temporaryFile(t, "hosts", "::1 both.test\n127.0.0.1 both.test\n");
		const script = 'mount --bind "$0" /etc/hosts && exec "$@" 2>&1';
		const words = ["bridge", `${scheme}://both.test:${port}`, "--server", source.listen];
		const command = [nearcast, ...words, ...startBroker(t, port)];
		const bridge = start(t, "unshare", [...PRIVATELY, "sh", "-c", script, hosts, ...command]);
		let notes = "";

		bridge.stdout.on("data", (text) => (notes += text));
		await eventually(() => assert.match(notes, /subscribed at/));
	});
