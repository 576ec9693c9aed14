import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";

import { chromium } from "playwright-core";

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
	const [, listen, http] = ready.match(/^ready listen=(\S+) http=(\S+)$/);
	return { child, listen, http, url: `http://${http}` };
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

/** The first block of code under a heading of the manual. */
export function recipe(page, heading) {
	const [, section] = readFileSync(page, "utf8").split(`\n${heading}\n`);
	return section.match(/```\w+\n(.*?)```/s)[1];
}

export function launchBrowser() {
	const found = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
	return chromium.launch({ executablePath: process.env.CHROMIUM ?? found().trim() });
}
