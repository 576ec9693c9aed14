// For tests of the dashboard: opening it, and waiting for what it shows.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";

import { eventually, launchBrowser, start, startSource } from "./support.js";

export const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };

const browser = await launchBrowser();
after(() => browser.close());

/** A window for each screen, as a tab opens much faster than a window. Tabs share no token. */
const windows = new Map();

/** Also fails the test on a script error, a breach of the policy or a request to elsewhere. */
export async function openDashboard(context, { url }, { address = "", ...screen } = {}) {
	const key = JSON.stringify(screen);
	if (!windows.has(key)) windows.set(key, browser.newContext(screen));
	const page = await (await windows.get(key)).newPage();
	const faults = [];
	page.on("pageerror", (error) => faults.push(error));
	page.on("console", (line) => {
		if (!/^Failed to load|^WebSocket connection/.test(line.text())) faults.push(line.text());
	});
	page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
	context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
	await page.goto(`${url}/${address}`);
	return page;
}

/** For tests that are not about silence, so that a starved machine does not pass for it. */
export function startPatientSource(context, ...options) {
	return startSource(context, "--stale-after", "30s", ...options);
}

export function shows(page, selector, ...texts) {
	return eventually(async () =>
		assert.deepEqual(await page.locator(selector).allTextContents(), texts),
	);
}

export function showsMatch(page, selector, pattern) {
	return eventually(async () =>
		assert.match((await page.locator(selector).allTextContents()).join("\n"), pattern),
	);
}

export async function enter(page, selector, text) {
	await page.fill(selector, text);
	await page.press(selector, "Enter");
}

/** A cell of the table of nodes. */
export async function cell(page, node, heading) {
	const column = (await page.locator("th").allTextContents()).indexOf(heading);
	return page.locator(`[data-node=${node}] td`).nth(column).textContent({ timeout: 1000 });
}

/** The figure and the note of one of the totals. */
export function tile(title) {
	return `#summary div:has(dt:text("${title}")) dd`;
}

/** Notes every text that an element has from now on, so that no flash goes unseen. */
export async function record(page, selector) {
	const seen = await page.locator(selector).evaluateHandle((element) => {
		const texts = new Set([element.textContent]);
		new MutationObserver(() => texts.add(element.textContent)).observe(element, {
			childList: true,
		});
		return texts;
	});
	return () => seen.evaluate((texts) => [...texts]);
}

export function run(words, input) {
	return execFileSync(process.env.TEST_PROGRAM, words, { input, encoding: "utf8" });
}

/** A client that is no dashboard. Resolves once the node has counted it. */
export async function startReader(context, node, channel) {
	start(context, process.env.TEST_PROGRAM, ["subscribe", channel, "--server", node.listen], {
		stdio: "ignore",
	});
	await eventually(async () => {
		const { nodes } = await (await fetch(`${node.url}/status`)).json();
		assert.ok(nodes[0].load.subscriptions);
	});
}
