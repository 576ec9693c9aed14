#include "common/http_client.h"
#include "tests/support/process.h"
#include "tests/traces/reading.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <netinet/in.h>
#include <unistd.h>

#define SERIES "time,value\n0,1\n1,2\n"

/* `members` are pairs of a name and a text. `cut` bytes are lost from the end. */
static const char *packed(const char *name, int format, int filter, const char *const *members,
                          size_t cut)
{
	struct archive *archive = archive_write_new();
	char bytes[16384];
	size_t length;

	archive_write_set_format(archive, format);
	archive_write_add_filter(archive, filter);
	archive_write_set_bytes_in_last_block(archive, 1);
	archive_write_open_memory(archive, bytes, sizeof(bytes), &length);
	for (; *members; members += 2) {
		struct archive_entry *entry = archive_entry_new();

		archive_entry_set_pathname(entry, members[0]);
		archive_entry_set_filetype(entry, AE_IFREG);
		archive_entry_set_size(entry, (la_int64_t)strlen(members[1]));
		archive_write_header(archive, entry);
		archive_write_data(archive, members[1], strlen(members[1]));
		archive_entry_free(entry);
	}
	archive_write_free(archive);
	return file_of_bytes(name, bytes, length - cut);
}

static const char *read_one(const char *location)
{
	return read_files(WORDS(location), NULL);
}

static void compressed_file_goes_by_its_own_name(void **state)
{
	const char *path =
		packed("A.csv.gz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, WORDS("x", SERIES), 0);

	assert_string_equal(read_one(path), "0.000,A,1\n1.000,A,2\n");
}

static void archive_members_are_merged(void **state)
{
	const char *path =
		packed("all.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE,
	               WORDS("d/A.csv", SERIES, "README.txt", "Hello", "d/B.csv", SERIES), 0);

	assert_string_equal(read_one(path), "0.000,A,1\n0.000,B,1\n1.000,A,2\n1.000,B,2\n");
	assert_contains(latest_notes(), "all.zip/README.txt: left out");
}

static void members_keep_their_names_in_any_locale(void **state)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	const char *path = packed("all.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE,
	                          WORDS("Données/A.csv", SERIES, "Données/É.csv", SERIES), 0);

	setlocale(LC_CTYPE, "C");
	assert_string_equal(read_one(path), "0.000,A,1\n0.000,É,1\n1.000,A,2\n1.000,É,2\n");
}

static void padding_at_the_end_is_no_row(void **state)
{
	assert_string_equal(read_one(file_of_bytes("A.csv", SERIES "\0\0", sizeof(SERIES) + 1)),
	                    "0.000,A,1\n1.000,A,2\n");
	assert_reads("time,a\n0,1\x1a", "0.000,a,1\n");
}

static void broken_download_is_not_taken_for_a_short_file(void **state)
{
	assert_contains(read_one(packed("A.csv.gz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP,
	                                WORDS("x", SERIES), 12)),
	                "A.csv.gz: cannot unpack it");
}

static void damaged_gzip_is_found_out_by_its_checksum(void **state)
{
	g_autofree char *bytes = NULL;
	size_t length;

	assert_true(g_file_get_contents(
		packed("A.csv.gz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, WORDS("x", SERIES), 0),
		&bytes, &length, NULL));
	bytes[length - 8] ^= 1;
	assert_contains(read_one(file_of_bytes("B.csv.gz", bytes, length)), "it is damaged");
}

static void other_encodings_need_a_mark_or_an_option(void **state)
{
	static const gunichar2 wide[] = u"\ufefftime\t°C\r\n0\t1\r\n";
	static const gunichar wider[] = U"\ufefftime\t°C\r\n0\t1\r\n";
	const char *path = file_of_bytes("wide.txt", wide, sizeof(wide) - 2);

	assert_string_equal(read_one(path), "0.000,°C,1\n");
	path = file_of_bytes("wider.txt", wider, sizeof(wider) - 4);
	assert_contains(read_one(path), "pass --encoding");
	assert_string_equal(read_files(WORDS(path), SETTINGS(.encoding = "UTF-32")),
	                    "0.000,°C,1\n");
	assert_refuses("time,\xb0"
	               "C\n0,1\n",
	               "--encoding");
	assert_string_equal(read_text("time,\xb0"
	                              "C\n0,1\n",
	                              SETTINGS(.encoding = "windows-1252")),
	                    "0.000,°C,1\n");
}

static void what_is_no_table_is_named(void **state)
{
	assert_contains(read_one("/no/such.csv"), "/no/such.csv: No such file");
	assert_contains(read_one(g_get_tmp_dir()), "Is a directory");
	assert_contains(read_one(file_of_bytes("a.parquet", "PAR1\0\0\1\2", 8)),
	                "this is not UTF-8 text");
	assert_contains(read_one(file_of_bytes("a.jsonl", "{\"time\":0,\"a\":1}\0{}\n", 20)),
	                "this is not text");
}

struct server {
	int listener;
	const char *answer;
	char url[80];
	GThread *thread;
};

static void *answer_once(void *context)
{
	struct server *server = context;
	FILE *connection = fdopen(accept(server->listener, NULL, NULL), "r");
	char line[1024];

	while (fgets(line, sizeof(line), connection) && line[0] != '\r')
		continue;
	send(fileno(connection), server->answer, strlen(server->answer), MSG_NOSIGNAL);
	fclose(connection);
	return NULL;
}

static void server_start(struct server *server, const char *answer)
{
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);

	*server = (struct server){socket(AF_INET, SOCK_STREAM, 0), answer};
	assert_false(bind(server->listener, (struct sockaddr *)&address, size) ||
	             listen(server->listener, 1) ||
	             getsockname(server->listener, (struct sockaddr *)&address, &size));
	sprintf(server->url, "http://me:secret@127.0.0.1:%d/A.csv?key=secret",
	        ntohs(address.sin_port));
	server->thread = g_thread_new("server", answer_once, server);
}

static void server_finish(struct server *server)
{
	g_thread_join(server->thread);
	close(server->listener);
}

static const char *read_answer(const char *answer)
{
	struct server server;

	server_start(&server, answer);
	const char *result = read_one(server.url);

	server_finish(&server);
	assert_null(strstr(result, "secret"));
	assert_null(strstr(latest_notes(), "secret"));
	return result;
}

static void url_is_read_whole_or_not_at_all(void **state)
{
	assert_string_equal(read_answer("HTTP/1.0 200 OK\r\n\r\n" SERIES),
	                    "0.000,A,1\n1.000,A,2\n");
	assert_contains(read_answer("HTTP/1.0 404 No\r\n\r\n" SERIES), "status 404");
	assert_contains(read_answer("HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\n" SERIES),
	                "error: ");
}

static void only_http_is_followed(void **state)
{
	g_autofree char *url = g_strconcat("file://", file_of("A.csv", SERIES), NULL);
	g_autofree char *redirect = g_strdup_printf("HTTP/1.0 302 Go\r\nLocation: %s\r\n\r\n", url);

	assert_contains(read_one(url), "only http and https");
	assert_contains(read_answer(redirect), "only http and https");
}

static void answer_beyond_the_limit_is_refused(void **state)
{
	g_autoptr(GError) error = NULL;
	struct server server;
	FILE *body = tmpfile();

	server_start(&server, "HTTP/1.0 200 OK\r\n\r\n" SERIES);
	assert_false(http_download(server.url, 10, body, &error));
	assert_contains(error->message, "limit of 10 bytes");
	server_finish(&server);
	fclose(body);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compressed_file_goes_by_its_own_name),
		cmocka_unit_test(archive_members_are_merged),
		cmocka_unit_test(members_keep_their_names_in_any_locale),
		cmocka_unit_test(padding_at_the_end_is_no_row),
		cmocka_unit_test(broken_download_is_not_taken_for_a_short_file),
		cmocka_unit_test(damaged_gzip_is_found_out_by_its_checksum),
		cmocka_unit_test(other_encodings_need_a_mark_or_an_option),
		cmocka_unit_test(what_is_no_table_is_named),
		cmocka_unit_test(url_is_read_whole_or_not_at_all),
		cmocka_unit_test(only_http_is_followed),
		cmocka_unit_test(answer_beyond_the_limit_is_refused),
	};

	g_setenv("no_proxy", "*", TRUE);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
