import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname } from "node:path";

import { eventually, freePort, makeCertificate, recipe, start, temporaryFile } from "./support.js";

/** Nothing is set but the manual's recipe, where nginx listens and where its files go. */
export async function startNginx(test, node, { tls = false } = {}) {
	const path = temporaryFile(test, "nginx.conf");
	const stores = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
	const { key, certificate } = tls ? await makeCertificate(test) : {};
	const port = await freePort();
	writeFileSync(
		path,
		`daemon off; master_process off; pid nginx.pid; events {}
		http {
			access_log off; log_not_found off; ${stores.map((store) => `${store}_temp_path ${store};`).join(" ")}
			server {
				listen 127.0.0.1:${port} ${tls ? "ssl" : ""};
				${tls ? `ssl_certificate ${certificate}; ssl_certificate_key ${key};` : ""}
				${recipe("docs/http.md", "## Behind a proxy").replace("127.0.0.1:8400", node.http)}
			}
		}`,
	);
	start(test, "nginx", ["-e", "stderr", "-p", dirname(path), "-c", path]);
	await eventually(() => once(connect(port, "127.0.0.1").end(), "connect"));
	return { url: `${tls ? "https" : "http"}://127.0.0.1:${port}/nearcast` };
}
