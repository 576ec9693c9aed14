// For tests of the dashboard: opening it, and waiting for what it shows.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";

import { launchChromium, textsOf } from "./browser.js";
import { eventually, start, startSource } from "./support.js";

export { shows, showsMatch, textsOf } from "./browser.js";

export const PHONE = { viewport: { width: 360, height: 640, hasTouch: true, isMobile: true } };

const browser = await launchChromium();
after(() => browser.close());

/** Also fails the test on a script error, a breach of the policy or a request to elsewhere. */
export async function openDashboard(context, { url }, { address = "", viewport } = {}) {
	const page = await browser.newPage();
	const faults = [];
	page.on("pageerror", (error) => faults.push(error));
	page.on("console", (line) => {
		if (!/^Failed to load|^WebSocket connection/.test(line.text())) faults.push(line.text());
	});
	page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
	context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
	if (viewport) await page.setViewport(viewport);
	await page.emulateFocusedPage(true); // so that it draws, even behind another tab
	await page.goto(`${url}/${address}`);
	return page;
}

/** For tests that are not about silence, so that a starved machine does not pass for it. */
export function startPatientSource(context, ...options) {
	return startSource(context, "--stale-after", "30s", ...options);
}

export const valueOf = (page, selector) => page.$eval(selector, (field) => field.value);

export const isVisible = (page, selector) => page.$eval(selector, (each) => each.checkVisibility());

export async function enter(page, selector, text) {
	await page.locator(selector).fill(text);
	await page.focus(selector);
	await page.keyboard.press("Enter");
}

/** Waits until a list has an option with that text or value, and chooses it. */
export async function choose(page, selector, option) {
	const find = (all, wanted) => all.find(({ text, value }) => [text, value].includes(wanted)).value;
	await page.select(
		selector,
		await eventually(() => page.$$eval(`${selector} option`, find, option)),
	);
}

/** From now on, the page is given what the function returns in place of its node's status. */
export async function fakeStatus(page, getStatus) {
	page.on("request", (request) =>
		request.url().includes("/status?")
			? request.respond({ contentType: "application/json", body: JSON.stringify(getStatus()) })
			: request.continue(),
	);
	await page.setRequestInterception(true);
}

/** A cell of the table of nodes. */
export async function cell(page, node, heading) {
	const column = (await textsOf(page, "th")).indexOf(heading);
	return (await textsOf(page, `[data-node=${node}] td`))[column] ?? assert.fail(`no ${heading}`);
}

/** The figure and the note of one of the totals. */
export function tile(title) {
	return `xpath///*[@id="summary"]//div[dt[contains(., "${title}")]]//dd`;
}

/** Notes every text that an element has from now on, so that no flash goes unseen. */
export async function record(page, selector) {
	const seen = await (
		await page.$(selector)
	).evaluateHandle((element) => {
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
