import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { after, test } from "node:test";

import * as support from "./support.js";

const { eventually, publish, startSource } = support;
const browser = await support.launchBrowser();
after(() => browser.close());

function shows(page, selector, ...texts) {
	return eventually(async () =>
		assert.deepEqual(await page.locator(selector).allTextContents(), texts),
	);
}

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
