// nearcast.js in Chromium and Firefox.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { after, before, describe, it } from "node:test";

import { launchChromium, launchFirefox, shows } from "./browser.js";
import { SECRET, signToken, startProxy } from "./following.js";
import { startNginx } from "./nginx.js";
import * as support from "./support.js";

const { eventually, publish, recipe, startRepository, startSource, temporaryFile } = support;

/** A site of one page, which the test may set later. */
async function startSite(test) {
	const site = { page: "" };
	const server = createServer((request, reply) =>
		reply.setHeader("Content-Type", "text/html").end(site.page),
	);
	site.origin = `http://127.0.0.1:${await support.listen(test, server)}`;
	return site;
}

/** Has the page follow X, and returns a check of all that it has heard. */
async function follow(page, module, options) {
	await page.evaluate(
		async (module, options) => {
			const { Nearcast } = await import(module);
			window.texts = [];
			window.client = new Nearcast(options);
			window.client.subscribe("X", ({ text }) => window.texts.push(text));
		},
		module,
		options,
	);
	return (...texts) =>
		eventually(async () => assert.deepEqual(await page.evaluate(() => window.texts), texts));
}

const LONG = "12345678901234567890.10";
// A browser that a starved machine holds up must not take its node for dead.
const PATIENT = ["--stale-after", "20s"];

for (const [name, launch] of Object.entries({ Chromium: launchChromium, Firefox: launchFirefox }))
	describe(name, { timeout: 120000 }, () => {
		let browser;
		before(async () => {
			browser = await launch();
		});
		after(() => browser.close());

		async function open(test, url) {
			const page = await browser.newPage();
			test.after(() => page.close());
			await page.goto(url);
			return page;
		}

		it("runs the example, whose list changes on one connection", async (test) => {
			const site = await startSite(test);
			const source = await startSource(test, ...PATIENT, "--allow-origin", site.origin);
			site.page = readFileSync("examples/subscribe.html");
			await publish(source, "AAPL", "101.10");
			await publish(source, "<b>/x", LONG);
			const page = await open(test, `${site.origin}/?node=${source.url}`);
			await shows(page, "output", "101.10");

			await page.type("input", "<b>/*\n");
			await shows(page, "li p:has(output)", "AAPL: 101.10", `<b>/x: ${LONG}`);
			await page.click("li button");
			await shows(page, "output", LONG);
			source.child.kill("SIGKILL");
			await shows(page, "output", "unknown");
		});

		it("runs the manual's page, which notices a frozen node", async (test) => {
			const site = await startSite(test);
			const source = await startSource(test, "--allow-origin", site.origin);
			site.page = recipe("docs/browser.md", "# Browsers and Node", "html").replace(
				"http://127.0.0.1:8400",
				source.url,
			);
			await publish(source, "AAPL", "101.10");
			const page = await open(test, site.origin);
			await shows(page, "output", "101.10");

			source.child.kill("SIGSTOP");
			await shows(page, "output", "NaN");
			source.child.kill("SIGCONT");
			await shows(page, "output", "101.10");
		});

		it("moves to another node when a proxy silently drops its connection", async (test) => {
			const site = await startSite(test);
			const source = await startSource(test, "--allow-origin", site.origin);
			const repository = await startRepository(test, source, "--allow-origin", site.origin);
			const proxy = await startProxy(test, repository.http);
			const page = await open(test, site.origin);
			const state = () => page.evaluate(() => [window.client.status.server, window.texts.at(-1)]);
			await publish(source, "X", "1");
			await follow(page, `${source.url}/nearcast.js`, { servers: [proxy.url, source.url] });
			await eventually(async () => assert.deepEqual(await state(), [proxy.url, "1"]));

			proxy.isDown = true;
			proxy.dropSilently();
			await publish(source, "X", "2");
			await eventually(async () => assert.deepEqual(await state(), [source.url, "2"]));
			assert.equal(await page.evaluate(() => window.texts.at(-2)), "NaN");
		});

		it("opens few WebSockets to a node that is down, as a browser delays each more", async (test) => {
			const site = await startSite(test);
			const source = await startSource(test, ...PATIENT, "--allow-origin", site.origin);
			const proxy = await startProxy(test, source.http);
			const page = await open(test, site.origin);
			await page.evaluate(() => {
				const [Socket, ask] = [WebSocket, fetch];
				window.counts = { sockets: 0, answered: 0, unanswered: 0 };
				window.WebSocket = function (url) {
					window.counts.sockets++;
					return new Socket(url);
				};
				window.fetch = (...words) => {
					const reply = ask(...words);
					reply.then(
						() => window.counts.answered++,
						() => window.counts.unanswered++,
					);
					return reply;
				};
			});
			await publish(source, "X", "1");
			const hears = await follow(page, `${source.url}/nearcast.js`, { servers: proxy.url });
			await hears("1");
			await page.waitForFunction(() => window.counts.answered > 0);

			proxy.goDown();
			await page.waitForFunction(() => window.counts.unanswered > 2);
			assert.equal(await page.evaluate(() => window.counts.sockets), 2);
			proxy.isDown = false;
			await hears("1", "NaN", "1");
		});

		it("works behind nginx with TLS, and changes its token with no gap", async (test) => {
			const key = temporaryFile(test, "key", SECRET);
			const guarded = ["--token-key-file", key, "--open", "publish"];
			const source = await startSource(test, ...PATIENT, ...guarded);
			const { url } = await startNginx(test, source, { tls: true });
			const page = await open(test, `${url}/healthz`);
			await publish(source, "X", LONG);
			const hears = await follow(page, `${url}/nearcast.js`, { token: signToken(["X"], 600) });
			await hears(LONG);

			await page.evaluate((token) => window.client.setToken(token), signToken(["X*"], 600));
			await publish(source, "X", "1.50");
			await hears(LONG, "1.50");
			await page.evaluate((token) => window.client.setToken(token), signToken(["Y"], 600));
			await hears(LONG, "1.50", "NaN");
		});

		it("runs the manual's stream, which outlasts a proxy's 502 and 503", async (test) => {
			const source = await startSource(test);
			const refusals = [502, 503];
			const html = `<output></output><script>
				const show = ({ value }) => (document.querySelector("output").value = value);
				const showAllAsUnknown = () => show({ value: "unknown" });
				${recipe("docs/http.md", "## Streams").replace("http://127.0.0.1:8400", "")}
			</script>`;
			const proxy = createServer((request, reply) => {
				if (!request.url.startsWith("/stream"))
					return reply.setHeader("Content-Type", "text/html").end(html);
				if (refusals.length) return reply.writeHead(refusals.shift()).end();
				get(source.url + request.url, (stream) =>
					stream.on("error", () => reply.end()).pipe(reply.writeHead(200, stream.headers)),
				);
			});
			await publish(source, "AAPL", "101.25");
			const page = await open(test, `http://127.0.0.1:${await support.listen(test, proxy)}`);
			await shows(page, "output", "101.25");
			assert.deepEqual(refusals, []);
		});
	});
