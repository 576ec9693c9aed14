#include "tests/integrations/etcd/etcd.h"

#include "tests/client/fixture.h"

#include <unistd.h>

const char *free_address(void)
{
	char address[32];

	close(fixture_listen(address));
	return g_intern_string(address);
}

static bool control(const struct etcd *etcd, const char *const *command)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, "etcdctl", "--endpoints", etcd->urls, NULL);
	if (etcd->certificate)
		g_strv_builder_add_many(builder, "--cacert", etcd->authority, "--cert",
		                        etcd->certificate, "--key", etcd->certificate, NULL);
	g_strv_builder_addv(builder, (const char **)command);
	g_auto(GStrv) words = g_strv_builder_end(builder);
	g_auto(outcome) finished = process_run((const char *const *)words, NULL);

	return finished.status == 0;
}

static struct process *start_member(const struct etcd *etcd, unsigned member)
{
	g_autoptr(GString) cluster = g_string_new(NULL);
	g_autofree char *name = g_strdup_printf("etcd%u", member);
	g_autofree char *data = g_build_filename(etcd->folder, name, NULL);
	const char *client = etcd->client_urls[member], *peer = etcd->peer_urls[member];

	for (unsigned i = 0; i < etcd->count; i++)
		g_string_append_printf(cluster, "%setcd%u=%s", i ? "," : "", i, etcd->peer_urls[i]);
	return process_start(WORDS(
		"etcd", "--name", name, "--data-dir", data, "--initial-cluster", cluster->str,
		"--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
		etcd->certificate ? "--cert-file" : NULL, etcd->certificate, "--key-file",
		etcd->certificate, "--client-cert-auth", "--trusted-ca-file", etcd->authority));
}

void etcd_revive(struct etcd *etcd)
{
	for (unsigned i = 0; i < etcd->count; i++)
		if (!etcd->members[i])
			etcd->members[i] = start_member(etcd, i);
	fixture_until(control(etcd, WORDS("endpoint", "health"))) continue;
}

static const char *without_key(const char *certificate)
{
	g_autofree char *text = NULL;

	assert_true(g_file_get_contents(certificate, &text, NULL, NULL));
	*strstr(text, "-----BEGIN PRIVATE KEY") = '\0';
	return secret_file_new(text);
}

struct etcd *etcd_new(unsigned count, const char *certificate)
{
	struct etcd *etcd = g_new(struct etcd, 1);

	*etcd = (struct etcd){g_dir_make_tmp("nearcast-etcd-XXXXXX", NULL), count, certificate,
	                      .authority = certificate ? without_key(certificate) : NULL};
	for (unsigned i = 0; i < count; i++) {
		etcd->client_urls[i] =
			g_strconcat(certificate ? "https://" : "http://", free_address(), NULL);
		etcd->peer_urls[i] = g_strconcat("http://", free_address(), NULL);
	}
	etcd->urls = g_strjoinv(",", etcd->client_urls);
	etcd_revive(etcd);
	return etcd;
}

void etcd_kill(struct etcd *etcd, unsigned member)
{
	g_clear_pointer(&etcd->members[member], process_kill);
}

void etcd_free(struct etcd *etcd)
{
	for (unsigned i = 0; i < etcd->count; i++) {
		etcd_kill(etcd, i);
		g_free(etcd->client_urls[i]);
		g_free(etcd->peer_urls[i]);
	}
	g_auto(outcome) removed = process_run(WORDS("rm", "-r", etcd->folder), NULL);

	assert_int_equal(removed.status, 0);
	g_free(etcd->urls);
	g_free(etcd->folder);
	g_free(etcd);
}

void etcd_require_password(struct etcd *etcd, const char *user, const char *password)
{
	g_autofree char *account = g_strconcat(user, ":", password, NULL);

	assert_true(control(etcd, WORDS("role", "add", "nearcast")) &&
	            control(etcd, WORDS("role", "grant-permission", "nearcast", "--prefix",
	                                "readwrite", "nearcast/")) &&
	            control(etcd, WORDS("user", "add", account)) &&
	            control(etcd, WORDS("user", "grant-role", user, "nearcast")) &&
	            control(etcd, WORDS("user", "add", "root:unused")) &&
	            control(etcd, WORDS("auth", "enable")));
}
