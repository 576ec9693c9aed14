// What only a browser can tell of the reports: how large their text is, and where it falls.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

import { launchChromium, textsOf } from "./browser.js";
import { temporaryFile } from "./support.js";

const SMALL = "--items 4 --duration 20s";
const REPORTS = {
	"a simulation": `simulate --repositories 40 --degree 3 --interest 20 ${SMALL}`,
	"a sweep": `simulate --repositories 5 ${SMALL} --sweep send-cost=1ms,30ms,1s --sweep seed=1..12`,
	"the papers": `reproduce --repositories 6 --deployments 0 ${SMALL}`,
	"a live run": "run --repositories 3 --clients 6 --degree 2 --speed max",
};

/** Runs in the page. */
function findFaults() {
	const faults = [];
	const page = document.documentElement;
	const overlap = (a, b) =>
		a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

	if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
	for (const tile of document.querySelectorAll("dd"))
		if (tile.offsetHeight > 2 * parseFloat(getComputedStyle(tile).fontSize))
			faults.push(`${tile.textContent} is broken in two`);
	for (const figure of document.querySelectorAll("figure")) {
		const frame = figure.getBoundingClientRect();
		const ticks = [];
		for (const text of figure.querySelectorAll("text")) {
			const box = text.getBoundingClientRect();
			const size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
			if (size < 12) faults.push(`${text.textContent} is ${size} px`);
			if (box.left < frame.left || box.right > frame.right)
				faults.push(`${text.textContent} sticks out`);
			if (ticks.some((tick) => overlap(tick, box))) faults.push(`${text.textContent} is covered`);
			if (text.closest(".plot")) ticks.push(box);
		}
		const looks = [...figure.querySelectorAll(".key polyline")]
			.map((line) => getComputedStyle(line))
			.map(({ stroke, strokeDasharray }) => `${stroke} ${strokeDasharray}`);
		if (new Set(looks).size < looks.length) faults.push("two lines look alike");
	}
	return faults;
}

describe("reports", { timeout: 120000 }, () => {
	let browser;
	before(async () => (browser = await launchChromium()));
	after(() => browser.close());

	for (const [name, command] of Object.entries(REPORTS))
		it(`of ${name} can be read on a phone and on a desk`, async (test) => {
			const path = temporaryFile(test, "report.html");
			const words = [...command.split(" "), "--report", path];
			await promisify(execFile)(process.env.TEST_PROGRAM, words);
			const page = await browser.newPage();
			await page.goto(pathToFileURL(path).href);
			assert.ok((await textsOf(page, "figure text")).length > 10);

			for (const width of [360, 1280]) {
				await page.setViewport({ width, height: 800 });
				assert.deepEqual(await page.evaluate(findFaults), [], `at ${width} px`);
			}
		});
});
