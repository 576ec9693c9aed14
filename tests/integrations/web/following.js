// For tests of nearcast.js: a client that records what it hears, and a network that can fail.

import { createHmac } from "node:crypto";
import { connect, createServer } from "node:net";

import { WebSocket } from "ws";

import { Nearcast } from "../../../browser/nearcast.js";
import { listen } from "./support.js";

export function startClient(test, servers, options) {
	const statuses = [];
	const onStatus = (status) => statuses.push(status);
	const urls = [servers].flat().map((server) => server.url);
	const client = new Nearcast({ servers: urls, WebSocket, onStatus, ...options });
	test.after(() => client.close());
	return Object.assign(client, { statuses });
}

export function follow(client, channel) {
	const heard = { readings: [], texts: [], problems: [], values: {} };
	const note = (reading) => {
		heard.readings.push(reading);
		heard.texts.push(reading.text);
		heard.values[reading.item] = reading.text;
	};
	heard.stop = client.subscribe(channel, note, (problem) => heard.problems.push(problem));
	return heard;
}

/** Passes connections on to HOST:PORT. */
export async function startProxy(test, address) {
	const pairs = new Set();
	const proxy = {
		address,
		accepted: 0,
		closed: 0,
		isDown: false,
		/** While this is set, WebSockets alone are dropped silently, new ones included. */
		dropsWebSockets: false,
		/** The present connections carry nothing more, and neither end is told. */
		dropSilently() {
			for (const pair of pairs) pair.isDropped = true;
		},
		/** Closes the present connections, and any that come until `isDown` is cleared. */
		goDown() {
			proxy.isDown = true;
			for (const { ends } of pairs) for (const end of ends) end.destroy();
		},
	};
	const server = createServer((near) => {
		if (proxy.isDown) return near.destroy();
		const [host, port] = proxy.address.split(":");
		const pair = { ends: [near, connect(port, host)], isDropped: false };
		for (const [from, to] of [pair.ends, pair.ends.toReversed()]) {
			from.on("data", (bytes) => {
				pair.isWebSocket ||= bytes.includes("GET /ws");
				pair.isDropped ||= pair.isWebSocket && proxy.dropsWebSockets;
				if (!pair.isDropped) to.write(bytes);
			});
			from.on("close", () => pair.isDropped || to.end()).on("error", () => {});
		}
		near.on("close", () => proxy.closed++);
		pairs.add(pair);
		proxy.accepted++;
	});
	test.after(proxy.goDown);
	proxy.http = `127.0.0.1:${await listen(test, server)}`;
	proxy.url = `http://${proxy.http}`;
	return proxy;
}

export const SECRET = "a secret of more than thirty-two bytes";

export function signToken(subscribe, seconds, claims) {
	const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
	const exp = Math.ceil(Date.now() / 1000 + seconds);
	const body = `${encode({ alg: "HS256", typ: "JWT" })}.${encode({ exp, subscribe, ...claims })}`;
	return `${body}.${createHmac("sha256", SECRET).update(body).digest("base64url")}`;
}
