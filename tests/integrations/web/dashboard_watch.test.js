// Finding an item, and watching it.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { dirname } from "node:path";
import { test } from "node:test";

import {
	PHONE,
	choose,
	enter,
	isVisible,
	openDashboard,
	run,
	shows,
	showsMatch,
	startPatientSource,
	textsOf,
	valueOf,
} from "./dashboard_support.js";
import { SECRET, signToken } from "./following.js";
import { startNginx } from "./nginx.js";
import { eventually, publish, startRepository, temporaryFile } from "./support.js";

test("the copy steps only when the source leaves its band", async (context) => {
	const source = await startPatientSource(context);
	await publish(source, "Dead", "nan");
	await publish(source, "T", "20");
	const page = await openDashboard(context, source);
	await shows(page, "#copy-value", "20");

	await enter(page, "#tolerance", "wide");
	await showsMatch(page, "#watch-problem", /is not a tolerance/);
	await shows(page, "#source-value, #copy-value", "20", "NaN");

	await enter(page, "#tolerance", "0.2");
	await shows(page, "#watch-problem, #copy-value", "", "20");
	await publish(source, "T", "20.15", "20.30", "20.45");
	await shows(page, "#readout dd", "20.45", "20.30", "1 of 3 · 66.6% saved");
	assert.ok(await page.evaluate(() => document.querySelector("#chart .band").getBBox().height));

	await page.focus("#slider");
	await page.keyboard.press("Home");
	await shows(page, "#copy-value", "20.45");
	assert.equal(await valueOf(page, "#tolerance"), "0");

	await enter(page, "#tolerance", "all");
	await publish(source, "T", "21");
	await shows(page, "#copy-value", "21");
	assert.ok(await page.$("#chart .tick"));
});

test("a window goes on when the tolerance moves", async (context) => {
	const source = await startPatientSource(context);
	await publish(source, "W", "10");
	const page = await openDashboard(context, source);
	await enter(page, "#search", "=avg(W,10m)@1000");
	await shows(page, "#watched, #copy-value", "=avg(W,10m)", "10");
	await publish(source, "W", "10", "10", "100");
	await shows(page, "#source-value, #copy-value", "40", "10");

	await enter(page, "#tolerance", "5");
	await shows(page, "#source-value, #copy-value", "40", "40");
});

test("names stay text", async (context) => {
	const name = `<img src=x onerror="alert(1)"> &amp; +%20 [a]*\\?`;
	const source = await startPatientSource(context);
	await publish(source, "AAPL", "1");
	await publish(source, name, "9007199254740993");
	await startRepository(context, source, "--name", "<b>r</b>");
	const page = await openDashboard(context, source, PHONE);

	await shows(page, "#item-list bdi", name, "AAPL");
	await shows(page, "#watched", name);
	await shows(page, "#source-value", "9007199254740993");
	await shows(page, "#node-rows bdi", "source", "<b>r</b>");
	await showsMatch(page, "#event-list", /<b>r<\/b>/);
	assert.equal(await page.$("main img, main b"), null);
	assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("Enter watches the item that was meant", async (context) => {
	const source = await startPatientSource(context);
	run(["publish", "--server", source.listen], "AAPL 1\nAMSFT 2\nMSFT 3\nMSFT.ask 4\nme@home 5\n");
	const page = await openDashboard(context, source);

	await enter(page, "#search", "msft");
	await shows(page, "#watched, #copy-value", "MSFT", "3");
	await shows(page, "#item-list bdi", "MSFT", "MSFT.ask", "AMSFT", "msft");
	await enter(page, "#search", ".as");
	await shows(page, "#watched, #copy-value", "MSFT.ask", "4");
	await enter(page, "#search", "me@home");
	await shows(page, "#watched, #copy-value", "me@home", "5");
	await enter(page, "#search", "MSFT@0.05");
	await shows(page, "#watched, #copy-value", "MSFT", "3");
	assert.equal(await valueOf(page, "#tolerance"), "0.05");
	await enter(page, "#search", "aapl @ 2%");
	await shows(page, "#watched, #copy-value", "AAPL", "1");
	assert.equal(await valueOf(page, "#tolerance"), "2%");
	await enter(page, "#search", "MS*");
	await showsMatch(page, "#watch-problem", /cannot follow a pattern.*=avg\("MS\*"\)/);
	await enter(page, "#search", "=[AAPL,MSFT]");
	await shows(page, "#copy-value", "[1,3]");
	assert.equal(
		(await page.$eval("#chart .copy", (path) => path.getAttribute("d"))).match(/M/g).length,
		2,
	);
});

test("a misspelt name is named, in view on a phone", async (context) => {
	const source = await startPatientSource(context);
	const lines = Array.from({ length: 100 }, (_, index) => `I${index} 1\n`);
	run(["publish", "--server", source.listen], lines.join(""));
	const page = await openDashboard(context, source, PHONE);
	const isInView = async (selector) => {
		const { y, height } = await (await page.$(selector)).boundingBox();
		return y >= 0 && y + height <= PHONE.viewport.height;
	};

	await shows(page, "#copy-value", "1");
	assert.ok(await isInView("#item-list"));
	await enter(page, "#search", "=I1+APPL");
	await showsMatch(page, "#watch-problem", /^Nobody has published “APPL”\./);
	assert.ok((await isInView("#watch-problem")) && (await isInView("#readout")));
	await publish(source, "APPL", "2");
	await shows(page, "#watch-problem, #copy-value", "", "3");
});

test("the address keeps the item and the tolerance, and so does a click", async (context) => {
	const source = await startPatientSource(context);
	await publish(source, "A", "1");
	await publish(source, "B & #C+", "2");
	const page = await openDashboard(context, source);

	await enter(page, "#tolerance", "2.5%");
	await page.locator("#item-list ::-p-text('B & ')").click();
	await choose(page, "#overlay-scope", "item");
	const shared = await openDashboard(context, source, { address: new URL(page.url()).hash });
	await page.reload();
	for (const each of [page, shared]) {
		await shows(each, "#watched, #copy-value", "B & #C+", "2");
		assert.equal(await valueOf(each, "#tolerance"), "2.5%");
		assert.equal(await valueOf(each, "#overlay-scope"), "item");
	}
});

test("a bad expression is explained, and harms nothing else", async (context) => {
	const source = await startPatientSource(context);
	const page = await openDashboard(context, source, { address: "#item==1%2B*&links=item" });

	await shows(page, "#health, #copy-value, .node .name", "Live", "NaN", "source");
	await showsMatch(page, "#watch-problem", /1\+\*/);
});

test("the slider is a Tab from the search, and its range follows the value", async (context) => {
	const source = await startPatientSource(context);
	run(["publish", "--server", source.listen], "A 1\nB 2\nC 3\n");
	const page = await openDashboard(context, source);
	const widest = async () => {
		for (const key of ["Home", "End"]) await page.keyboard.press(key);
		return valueOf(page, "#tolerance");
	};
	await shows(page, "#copy-value", "1");

	await page.focus("#search");
	for (const key of ["ArrowDown", "ArrowDown", "Enter", "Tab"]) await page.keyboard.press(key);
	await shows(page, "#copy-value", "2");
	assert.equal(await widest(), "0.7");
	await publish(source, "B", "1000000");
	await eventually(async () => assert.equal(await widest(), "700000"));
});

test("the axis has no label twice, and each fits", async (context) => {
	const source = await startPatientSource(context);
	const page = await openDashboard(context, source, PHONE);
	const cases = [
		["1000000000000.1", "1000000000000.2"],
		["1.00001e-12", "1.00002e-12"],
		["-4.0001e30", "-4.0002e30"],
		["9007199254740992", "9007199254740994"],
		["-1e-9", "1e-9"],
	];
	for (const [index, [first, second]] of cases.entries()) {
		await publish(source, `X${index}`, first);
		await enter(page, "#search", `X${index}@0`);
		await shows(page, "#copy-value", first);
		await publish(source, `X${index}`, second);
		await shows(page, "#copy-value", second);
		const ticks = await page.$eval("#chart", (chart) =>
			[...chart.querySelectorAll(".tick")].map((tick) => ({
				value: Number(tick.textContent),
				spare: chart.getBoundingClientRect().right - tick.getBoundingClientRect().right,
			})),
		);
		assert.ok(ticks.length >= 2, first);
		assert.equal(new Set(ticks.map(({ value }) => value)).size, ticks.length, first);
		assert.ok(
			ticks.every(({ spare }) => spare > -1),
			first,
		);
	}
});

test("an empty source shows commands that work", async (context) => {
	const env = { PATH: `${dirname(process.env.TEST_PROGRAM)}:${process.env.PATH}` };
	for (const command of ["#publish-command", "#put-command"]) {
		const source = await startPatientSource(context, "--owns", "it's $here/");
		const page = await openDashboard(context, source);
		await page.waitForSelector(command, { visible: true });
		execSync((await textsOf(page, command))[0], { env, stdio: "pipe" });
		await shows(page, "#watched, #copy-value", "it's $here/temperature", "21.5");
		assert.ok(!(await isVisible(page, "#welcome")));
	}
});

test("a guarded node asks for its token, which need not be ASCII", async (context) => {
	const token = "sésame-芝麻-0123456789abcdef";
	const file = temporaryFile(context, "token", token);
	const source = await startPatientSource(
		context,
		"--subscribe-token-file",
		file,
		"--open",
		"publish",
	);
	await publish(source, "X", "5");
	const page = await openDashboard(context, source);

	await enter(page, "#token", "guess");
	await showsMatch(page, "#refusal", /token/);
	await enter(page, "#token", token);
	await shows(page, "#health, #copy-value", "Live", "5");
});

test("a signed token shows its items, and is asked for again when it ends", async (context) => {
	const key = temporaryFile(context, "key", SECRET);
	const feed = temporaryFile(context, "token", "feed-0123456789abcdef");
	const source = await startPatientSource(
		context,
		"--token-key-file",
		key,
		"--publish-token-file",
		feed,
	);
	run(["publish", "--server", source.listen, "--token-file", feed], "us/X 5\nuk/X 6\n");
	const page = await openDashboard(context, source, { address: "#item=us/X" });

	await enter(page, "#token", signToken(["us/*"], 3600));
	await shows(page, "#health, #item-list bdi, #copy-value", "Connected", "us/X", "5");
	assert.ok(!(await isVisible(page, "#summary")) && (await isVisible(page, "#chart")));
	await enter(page, "#search", "uk/X");
	await showsMatch(page, "#watch-problem", /token/);
	await enter(page, "#search", "us/X");
	await shows(page, "#copy-value", "5");

	await enter(page, "#token", signToken(["us/*"], 1));
	await shows(page, "#health", "Needs a token");
	await showsMatch(page, "#refusal", /expired/);
	await enter(page, "#token", signToken(["us/*"], 3600));
	await shows(page, "#health, #copy-value", "Connected", "5");
});

test("the page works behind nginx with TLS, under a prefix", async (context) => {
	const source = await startPatientSource(context);
	await publish(source, "T", "20");
	const proxy = await startNginx(context, source, { tls: true });
	const page = await openDashboard(context, proxy);
	await shows(page, "#copy-value", "20");
});
