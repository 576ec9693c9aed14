// Stock MQTT clients and a stock Mosquitto, with the manual's own recipes.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import test from "node:test";

import mqtt from "mqtt";

import {
	eventually,
	freePort,
	publish,
	recipe,
	startRepository,
	startSource,
	temporaryFile,
} from "../web/support.js";
import {
	awaitValue,
	makeCertificate,
	PATIENCE,
	PYTHON,
	run,
	startMosquitto,
	watch,
} from "./support.js";

const MANUAL = "docs/mqtt.md";
const MQTT = ["--mqtt", "127.0.0.1:0"];
const portOf = (node) => node.mqtt.split(":")[1];
const at = (port) => ["-h", "127.0.0.1", "-p", port];

/** An MQTT.js client, whose `heard` has each message as text. */
async function connect(t, url, options) {
	const settings = { reconnectPeriod: 0, ...options };
	const client = await eventually(() => mqtt.connectAsync(url, settings, false));
	client.heard = [];
	client.on("message", (topic, payload) => client.heard.push(`${topic} ${payload}`));
	t.after(() => client.end(true));
	return client;
}

const awaitHeard = (client, ...messages) =>
	eventually(() => assert.deepEqual(client.heard, messages));

for (const version of ["mqttv311", "mqttv5"])
	test(`mosquitto_pub and mosquitto_sub, in ${version}`, PATIENCE, async (t) => {
		const node = await startRepository(t, await startSource(t), ...MQTT);
		const common = [...at(portOf(node)), "-V", version];

		run("mosquitto_pub", [...common, "-q", "1", "-t", "home/boiler", "-m", "61.5"]);
		const expect = watch(t, "mosquitto_sub", [
			...common,
			"-t",
			"$within/0.5/home/#",
			"-F",
			"%t %p %r",
		]);
		await expect("$within/0.5/home/boiler 61.5 1");
		for (const qos of ["0", "1", "2"]) {
			run("mosquitto_pub", [...common, "-q", qos, "-t", "home/hall", "-m", `{"t": ${qos}}`]);
			await expect(`$within/0.5/home/hall.t ${qos} 0`);
		}
	});

for (const version of ["4", "5"])
	test(`Paho follows Home Assistant's topic, in version ${version}`, PATIENCE, async (t) => {
		const [, topic] = recipe(MANUAL, "### Home Assistant").match(/state_topic: "(.*)"/);
		const node = await startSource(t, ...MQTT);
		const words = ["tests/integrations/clients/with_paho.py", portOf(node), version, topic];

		await watch(t, PYTHON, words)("61.5 0", "63 0", "NaN 0");
	});

for (const protocolVersion of [4, 5])
	test(`MQTT.js with TLS and signed tokens, in version ${protocolVersion}`, PATIENCE, async (t) => {
		const { topic } = JSON.parse(recipe(MANUAL, "### Node-RED")).find((node) => node.topic);
		const pem = makeCertificate(t);
		const key = temporaryFile(t, "key", "a secret that is long enough to sign with\n");
		const guards = ["--tls-cert", pem, "--tls-key", pem, "--token-key-file", key];
		const url = `mqtts://${(await startSource(t, ...MQTT, ...guards)).mqtt}`;
		const common = { protocolVersion, ca: readFileSync(pem), username: "any", reconnectPeriod: 0 };
		const holding = (...claim) => ({
			...common,
			password: run(process.env.TEST_PROGRAM, [
				"token",
				"--key-file",
				key,
				"--ttl",
				"1h",
				...claim,
			]).trim(),
		});
		const will = { topic: "home/hall/LWT", payload: "offline" };
		const device = await connect(t, url, { ...holding("--publish", "home/*"), will });
		const reader = await connect(t, url, holding("--subscribe", "home/hall/t*"));

		await assert.rejects(mqtt.connectAsync(url, { ...common, password: "wrong" }), /password/i);
		await reader.subscribeAsync(topic);
		await device.publishAsync("home/safe", "1", { qos: 1 });
		await device.publishAsync("home/hall/temp", "19.50", { qos: 2 });
		device.stream.destroy();
		await awaitHeard(reader, "$within/0.5/home/hall/temp 19.50", "$within/0.5/home/hall/temp NaN");
	});

/** Returns the port of a Mosquitto that has bridged to the node, and a client that hears all of it. */
async function bridge(t, node, settings) {
	const port = await freePort();
	startMosquitto(t, port, settings.replace("127.0.0.1:1884", node.mqtt));
	const state = await connect(t, `mqtt://127.0.0.1:${port}`);
	await state.subscribeAsync("nearcast/connected");
	await eventually(() => assert.equal(state.heard.at(-1), "nearcast/connected 1"));
	const client = await connect(t, `mqtt://127.0.0.1:${port}`);
	await client.subscribeAsync(["plant/#", "home/#"]);
	return { port, client, state };
}

const retained = (port, topic) =>
	run("mosquitto_sub", [...at(port), "-t", topic, "-C", "1"]).trim();

for (const version of ["mqttv311", "mqttv50"]) {
	const settings = `${recipe(MANUAL, "## Bridging")}bridge_protocol_version ${version}\n`;

	test(`the manual's bridge, in ${version}`, PATIENCE, async (t) => {
		const node = await startSource(t, ...MQTT);
		await publish(node, "plant/oven", "200");
		const { port, client, state } = await bridge(t, node, settings);

		await awaitHeard(client, "plant/oven 200");
		await publish(node, "plant/oven", "200.1", "201");
		await awaitHeard(client, "plant/oven 200", "plant/oven 201");
		assert.equal(retained(port, "plant/oven"), "201");
		await client.publishAsync("home/door", "open", { qos: 1 });
		await awaitValue(node, "home%2Fdoor", 1);
		node.child.kill();
		assert.deepEqual(await once(node.child, "exit"), [0, null]);
		await eventually(() => assert.equal(state.heard.at(-1), "nearcast/connected 0"));
		assert.equal(retained(port, "plant/oven"), "NaN");
	});

	test(`a bridge in both directions has no echo, in ${version}`, PATIENCE, async (t) => {
		const node = await startRepository(t, await startSource(t), ...MQTT);
		const { client } = await bridge(t, node, settings.replace("home/# out", "home/# both"));

		await publish(node, "home/ours", "1");
		await awaitHeard(client, "home/ours 1");
		for (const value of ["1", "2", "3"]) client.publish("home/theirs", value, { qos: 1 });
		await awaitValue(node, "home%2Ftheirs", 3);
		await fetch(`${node.url}/items/home%2Fours`, { method: "DELETE" });
		await awaitHeard(
			client,
			"home/ours 1",
			"home/theirs 1",
			"home/theirs 2",
			"home/theirs 3",
			"home/ours NaN",
		);
	});
}
