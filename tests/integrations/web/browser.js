// The browsers that are installed, and what tests ask of their pages.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import puppeteer from "puppeteer-core";

import { eventually } from "./support.js";

/** The path of the first of these programs that is installed. */
function findProgram(...names) {
	const command = names.map((name) => `command -v ${name}`).join(" || ");
	return execFileSync("sh", ["-c", command], { encoding: "utf8" }).trim();
}

const COMMON = { acceptInsecureCerts: true, defaultViewport: { width: 1280, height: 720 } };

export function launchChromium() {
	return puppeteer.launch({
		...COMMON,
		executablePath: process.env.CHROMIUM ?? findProgram("chromium"),
		args: ["--no-sandbox", "--disable-background-networking", "--disable-component-update"],
	});
}

export function launchFirefox() {
	return puppeteer.launch({
		...COMMON,
		browser: "firefox",
		executablePath: findProgram("firefox-esr", "firefox"),
		extraPrefsFirefox: {
			"app.update.enabled": false,
			"network.captive-portal-service.enabled": false,
			"network.connectivity-service.enabled": false,
			"toolkit.telemetry.enabled": false,
		},
	});
}

export const textsOf = (page, selector) =>
	page.$$eval(selector, (all) => all.map((each) => each.textContent));

export const shows = (page, selector, ...texts) =>
	eventually(async () => assert.deepEqual(await textsOf(page, selector), texts));

export const showsMatch = (page, selector, pattern) =>
	eventually(async () => assert.match((await textsOf(page, selector)).join("\n"), pattern));
