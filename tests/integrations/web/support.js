import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";

const PATIENCE_MS = 20000;

/** Starts a program that ends with the test. */
export function start(test, program, words, options) {
	const child = spawn(program, words, { stdio: ["ignore", "pipe", "inherit"], ...options });
	test.after(() => child.kill("SIGKILL"));
	return child;
}

/** Has a server listen until the test ends, and returns its port. */
export async function listen(test, server) {
	await once(server.listen(0, "127.0.0.1"), "listening");
	test.after(() => server.close());
	return server.address().port;
}

async function startNode(test, [command, ...options]) {
	const addresses = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"];
	const child = start(test, process.env.TEST_PROGRAM, [command, ...addresses, ...options]);
	const signal = AbortSignal.timeout(PATIENCE_MS);
	const [ready] = await once(createInterface(child.stdout), "line", { signal });
	const [, listen, http, mqtt] = ready.match(/^ready listen=(\S+) http=(\S+)(?: mqtt=(\S+))?$/);
	return { child, listen, http, mqtt, url: `http://${http}` };
}

export const startSource = (test, ...options) => startNode(test, ["source", ...options]);
export const startRepository = (test, source, ...options) =>
	startNode(test, ["repository", "--join", source.listen, ...options]);

export async function publish(node, item, ...values) {
	for (const body of values) {
		const url = `${node.url}/items/${encodeURIComponent(item)}`;
		assert.equal((await fetch(url, { method: "PUT", body })).status, 204);
	}
}

/** Repeats a check until it no longer throws. */
export async function eventually(check) {
	for (const deadline = Date.now() + PATIENCE_MS; ; await pause(20)) {
		try {
			return await check();
		} catch (error) {
			if (Date.now() > deadline) throw error;
		}
	}
}

export function temporaryFile(test, name, text = "") {
	const folder = mkdtempSync(join(tmpdir(), "nearcast-"));
	test.after(() => rmSync(folder, { recursive: true }));
	writeFileSync(join(folder, name), text, { mode: 0o600 });
	return join(folder, name);
}

/** The first block of code under a heading of the manual, or the first in a language. */
export function recipe(page, heading, language = "\\w+") {
	const [, section] = `\n${readFileSync(page, "utf8")}`.split(`\n${heading}\n`);
	return section.match(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s"))[1];
}

/** A port, as text, for a program that cannot be told to choose one. */
export async function freePort() {
	const server = createServer().listen(0, "127.0.0.1");
	await once(server, "listening");
	const { port } = server.address();
	await once(server.close(), "close");
	return `${port}`;
}

/** Of 127.0.0.1, signed by itself. */
export async function makeCertificate(test) {
	const [key, certificate] = [temporaryFile(test, "key"), temporaryFile(test, "cert")];
	await promisify(execFile)("openssl", [
		..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=node".split(" "),
		...["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
	]);
	return { key, certificate };
}
