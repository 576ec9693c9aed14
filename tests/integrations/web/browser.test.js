import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { after, test } from "node:test";

import * as support from "./support.js";

const { eventually, publish, startRepository, startSource, temporaryFile } = support;
const browser = await support.launchBrowser();
after(() => browser.close());

/** Also fails the test on a script error, a breach of the policy or a request to elsewhere. */
async function openDashboard(context, node, options) {
	const page = await browser.newPage(options);
	const faults = [];
	page.on("pageerror", (error) => faults.push(error));
	page.on("console", (line) => /Failed to load/.test(line.text()) || faults.push(line.text()));
	page.on("request", (request) => request.url().startsWith(node.url) || faults.push(request.url()));
	context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
	await page.goto(node.url);
	return page;
}

function shows(page, selector, ...texts) {
	return eventually(async () =>
		assert.deepEqual(await page.locator(selector).allTextContents(), texts),
	);
}

async function setTolerance(page, tolerance) {
	const reply = page.waitForResponse((response) => response.url().endsWith(`%40${tolerance}`));
	await page.fill("#tolerance", tolerance);
	await page.press("#tolerance", "Enter");
	await reply;
}

test("the copy steps only when the source leaves its band", async (context) => {
	const source = await startSource(context);
	await publish(source, "Dead", "nan");
	await publish(source, "T", "20");
	const page = await openDashboard(context, source);
	await shows(page, "#copy-value", "20");

	await setTolerance(page, "0.2");
	await publish(source, "T", "20.15", "20.30", "20.45");
	await shows(page, "#readout dd", "20.45", "20.30", "1 of 3 · 66.6% saved");
	assert.ok(await page.evaluate(() => document.querySelector("#chart .band").getBBox().height));

	await page.press("#slider", "Home");
	await shows(page, "#copy-value", "20.45");
	assert.equal(await page.inputValue("#tolerance"), "0");

	await setTolerance(page, "wide");
	await page.waitForSelector("#watch-problem:has-text('is not a tolerance')");
});

test("names stay text, and can be searched", async (context) => {
	const name = `<img src=x onerror="alert(1)"> &amp; +%20 [a]*\\?`;
	const source = await startSource(context);
	await publish(source, "AAPL", "1");
	await publish(source, name, "9007199254740993");
	await startRepository(context, source, "--name", "<b>r</b>");
	const page = await openDashboard(context, source, { viewport: { width: 360, height: 700 } });

	await shows(page, "#item-list bdi", name, "AAPL");
	await shows(page, "#watched", name);
	await shows(page, "#source-value", "9007199254740993");
	await shows(page, "#node-rows bdi", "source", "<b>r</b>");
	assert.equal(await page.locator("main img, main b").count(), 0);
	assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

	await page.fill("#search", "aap");
	await shows(page, "#item-list bdi", "AAPL");
	await page.fill("#search", "=AAPL+1");
	await page.press("#search", "Enter");
	await shows(page, "#copy-value", "2");
});

test("the graph shows the links of all items, or of one", async (context) => {
	const source = await startSource(context);
	await publish(source, "A", "1");
	await publish(source, "B", "1");
	await startRepository(context, source, "--name", "east", "--want", "A@1");
	await startRepository(context, source, "--name", "west", "--want", "B@1");
	const page = await openDashboard(context, source);
	const hasLinks = (count) =>
		eventually(async () => {
			const path = await page.locator("#graph .links").first().getAttribute("d");
			assert.equal(path.match(/M/g).length, count);
		});

	await hasLinks(2);
	await page.selectOption("#overlay-scope", "Only A");
	await hasLinks(1);
});

test("values look stale when the path or the node itself goes silent", async (context) => {
	const source = await startSource(context, "--stale-after", "1s");
	await publish(source, "X", "5");
	const repository = await startRepository(context, source, "--want", "X@1");
	const page = await openDashboard(context, repository);
	await page.click("#item-list button");
	await shows(page, "#copy-value", "5");
	assert.match(await page.innerText("#scope"), new RegExp(`only its own.*${source.listen}`));

	repository.child.kill("SIGSTOP");
	await shows(page, "#health, #copy-value.stale", "No answer: stale", "NaN");
	await shows(page, "#sent", "–");
	repository.child.kill("SIGCONT");
	await shows(page, "#health, #copy-value", "Live", "5");

	source.child.kill("SIGKILL");
	await shows(page, "#health, .stale", "Cut off from the source", "NaN", "NaN", "NaN");
});

test("every node lists the sources, and says which are away", async (context) => {
	const first = await startSource(context, "--name", "newyork", "--owns", "us/");
	const words = ["--name", '<i>"l"</i>', "--owns", "fx/", "--owns", "uk/", "--join", first.listen];
	const second = await startSource(context, ...words);
	const repository = await startRepository(context, first);
	await publish(repository, "fx/X", "2");
	const pages = [await openDashboard(context, first), await openDashboard(context, repository)];

	await shows(pages[0], "#source-list bdi", "newyork", '<i>"l"</i>');
	await shows(pages[0], "#source-list code", "us/*", "fx/* uk/*");
	await pages[0].fill("#search", "fx/X");
	await pages[0].press("#search", "Enter");
	await shows(pages[0], "#health, #copy-value", "Live", "2");
	await pages[0].selectOption("#overlay-scope", "Only fx/X");
	await shows(pages[0], "#other-owner", `Only <i>"l"</i> knows this item's links.`);

	second.child.kill("SIGKILL");
	for (const page of pages) await shows(page, "#health, .away bdi", "1 source away", '<i>"l"</i>');
	const metrics = await (await fetch(`${repository.url}/metrics`)).text();
	assert.match(metrics, /^nearcast_source_up{source="newyork"} 1$/m);
	assert.match(metrics, /^nearcast_source_up{source="<i>\\"l\\"<\/i>"} 0$/m);
});

test("nodes show their loss, and how full their links are", async (context) => {
	const source = await startSource(context, "--bandwidth", "64kbit", "--stale-after", "500ms");
	await publish(source, "X", "5");
	const repository = await startRepository(context, source, "--name", "r", "--want", "X@1");
	const page = await openDashboard(context, source);
	const cell = async (node, heading) => {
		const column = (await page.locator("th").allTextContents()).indexOf(heading);
		return page.locator(`[data-node=${node}] td`).nth(column).textContent();
	};
	const tile = (title) =>
		page.locator(`#summary div:has(dt:text("${title}")) dd`).allTextContents();

	await eventually(async () => {
		assert.equal(await cell("source", "Uplink"), "64 kbit/s");
		assert.match(await cell("r", "Links in"), /^[1-9][\d.]* k?bit\/s$/);
		assert.match((await tile("Links out"))[1], / in · uplink 64 kbit\/s$/);
		assert.ok((await page.locator("[data-node=source] meter").getAttribute("value")) > 0);
		assert.equal(await cell("source", "Loss"), "0%");
	});
	assert.equal(await cell("r", "Uplink"), "–");

	source.child.kill("SIGSTOP");
	await eventually(async () => {
		const status = await (await fetch(`${repository.url}/status`)).json();
		assert.ok(status.lost_seconds > 0.5);
	});
	source.child.kill("SIGCONT");
	await eventually(async () => {
		assert.ok(parseFloat(await cell("r", "Loss")) > 0.1);
		assert.ok(parseFloat((await tile("Fidelity loss"))[0]) > 0.03);
	});
});

test("a guarded node asks for its token", async (context) => {
	const token = "sesame-0123456789abcdef";
	const file = temporaryFile(context, "token", token);
	const source = await startSource(context, "--subscribe-token-file", file, "--open", "publish");
	await publish(source, "X", "5");
	const page = await openDashboard(context, source);

	await page.fill("#token", "guess");
	await page.press("#token", "Enter");
	await shows(page, "#refusal", "the token is wrong");
	await page.fill("#token", token);
	await page.press("#token", "Enter");
	await shows(page, "#health, #copy-value", "Live", "5");
});

test("the example page follows a node that allows its origin", async (context) => {
	const site = createServer((request, reply) => reply.end(readFileSync("examples/subscribe.html")));
	const origin = `http://127.0.0.1:${await support.listen(context, site)}`;
	const source = await startSource(context, "--allow-origin", origin);
	const page = await browser.newPage();

	await page.goto(`${origin}/?node=${source.url}`);
	await publish(source, "AAPL", "101.25");
	await shows(page, "output", "101.25");
	source.child.kill("SIGKILL");
	await shows(page, "output", "unknown");
});

const pages = {
	example: () => readFileSync("examples/subscribe.html"),
	manual: () => `<output></output><script>
		const show = ({ value }) => (document.querySelector("output").value = value);
		const showAllAsUnknown = () => show({ value: "unknown" });
		${support.recipe("docs/http.md", "## Streams").replace("http://127.0.0.1:8400", "")}
	</script>`,
};

for (const [name, makePage] of Object.entries(pages))
	test(`the ${name}'s stream outlasts a proxy's 502 and 503`, async (context) => {
		const source = await startSource(context);
		const refusals = [502, 503];
		const proxy = createServer((request, reply) => {
			if (!request.url.startsWith("/stream"))
				return reply.setHeader("Content-Type", "text/html").end(makePage());
			if (refusals.length) return reply.writeHead(refusals.shift()).end();
			get(source.url + request.url, (stream) =>
				stream.on("error", () => reply.end()).pipe(reply.writeHead(200, stream.headers)),
			);
		});
		const origin = `http://127.0.0.1:${await support.listen(context, proxy)}`;
		const page = await browser.newPage();
		context.after(() => page.close());

		await publish(source, "AAPL", "101.25");
		await page.goto(`${origin}/?node=${origin}`);
		await shows(page, "output", "101.25");
		assert.deepEqual(refusals, []);
	});
