import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { userInfo } from "node:os";
import { createInterface } from "node:readline";

import {
	eventually,
	publish,
	start,
	startRepository,
	startSource,
	temporaryFile,
} from "../web/support.js";

/** Debian's packages install for Debian's own Python. */
export const PYTHON = process.env.PYTHON ?? "/usr/bin/python3";
export const PATIENCE = { timeout: 60000 };

export const run = (program, words, options) =>
	execFileSync(program, words, { encoding: "utf8", ...PATIENCE, ...options });

/** Returns a function that checks the program's next lines. */
export function watch(test, program, words) {
	const lines = createInterface(start(test, program, words).stdout)[Symbol.asyncIterator]();
	return async (...expected) => {
		for (const line of expected) assert.equal((await lines.next()).value, line);
	};
}

/** A source at which AAPL is 100.00, and a repository. */
export async function startOverlay(test) {
	const source = await startSource(test);
	await publish(source, "AAPL", "100.00");
	return { source, repository: await startRepository(test, source) };
}

export const portOf = (node) => node.listen.split(":")[1];

/** A key, and a certificate that is its own authority. */
export function makeCertificate(t) {
	const path = temporaryFile(t, "site.pem");
	const key = ["-newkey", "ed25519", "-nodes", "-keyout", path];
	const names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1,DNS:both.test"];
	run("openssl", ["req", "-x509", ...key, ...names, "-out", path], { stdio: "ignore" });
	return path;
}

export const awaitValue = (node, item, value) =>
	eventually(async () =>
		assert.equal((await (await fetch(`${node.url}/items/${item}`)).json()).value, value),
	);

export function startMosquitto(t, port, settings = "") {
	const common = `user ${userInfo().username}\nlistener ${port} 127.0.0.1\nallow_anonymous true`;
	start(t, "mosquitto", ["-c", temporaryFile(t, "conf", `${common}\nlog_dest none\n${settings}`)]);
}
