/*
 * Reads ten copies of a trace, end to end, and compares that with libcsv doing nothing but find
 * the cells of the same file. With no argument, the trace is a generated one of 630,000 rows.
 */
#include "bench/support/harness.h"
#include "traces/writer.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { COPIES = 10, REPEATS = 3 };

static const struct trace_recipe recipe = {
	.items = 100, .duration = 12600 * SECOND, .rate = 1, .seed = 1};

/* With a `direction` of -1, time runs backward. Returns the number of rows. */
static uint64_t write_copies(const char *original, const char *path, int direction)
{
	FILE *file = fopen(path, "we");
	struct trace_writer *writer = trace_writer_new(file);
	struct trace_row row;
	uint64_t rows = 0;

	for (int copy = 0; copy < COPIES; copy++) {
		struct trace *trace = harness_open_trace(original, &recipe);
		nanos shift = copy * (trace_extent(trace).last - trace_extent(trace).first);

		for (; trace_next(trace, &row, NULL); rows++)
			trace_writer_add(writer, direction * (row.time + shift), row.item,
			                 &row.value);
		trace_free(trace);
	}
	trace_writer_free(writer);
	fclose(file);
	return rows;
}

static uint64_t read_rows(const char *path)
{
	struct trace *trace = harness_open_trace(path, NULL);
	struct trace_row row;
	uint64_t rows = 0;

	while (trace_next(trace, &row, NULL))
		rows++;
	trace_free(trace);
	return rows;
}

static void count_row(int terminator G_GNUC_UNUSED, void *rows)
{
	++*(uint64_t *)rows;
}

static uint64_t find_cells(const char *path)
{
	FILE *file = fopen(path, "re");
	struct csv_parser parser;
	char chunk[1 << 16];
	uint64_t rows = 0;

	csv_init(&parser, 0);
	for (size_t length; (length = fread(chunk, 1, sizeof(chunk), file));)
		csv_parse(&parser, chunk, length, NULL, count_row, &rows);
	csv_free(&parser);
	fclose(file);
	return rows - 1;
}

/* The best of a few runs, in millions of rows for each second of CPU time. */
static double measure(uint64_t (*job)(const char *path), const char *path, uint64_t rows)
{
	double best = 0;

	for (int i = 0; i < REPEATS; i++) {
		clock_t start = clock();

		harness_require(job(path) == rows, "rows were lost");
		double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

		best = MAX(best, (double)rows / seconds / 1e6);
	}
	return best;
}

static void report(json_object *results, const char *label, double speed, double peer)
{
	json_object *row = harness_add_row(results);
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	json_put_text(row, "reader", label);
	harness_add_figure(row, "million_rows_a_second", speed);
	harness_add_figure(row, "of_libcsv", speed / peer);
	json_put_count(row, "peak_mib", (uint64_t)usage.ru_maxrss >> 10);
}

int main(int count G_GNUC_UNUSED, char **words)
{
	g_autoptr(json_object) results = json_object_new_array();
	g_autofree char *path = NULL;

	close(g_file_open_tmp("nearcast-bench-XXXXXX", &path, NULL));
	uint64_t rows = write_copies(words[1], path, 1);
	double peer = measure(find_cells, path, rows);

	printf("%" PRIu64 " rows\n", rows);
	report(results, "libcsv, cells only", peer, peer);
	report(results, "nearcast, sorted", measure(read_rows, path, rows), peer);
	write_copies(words[1], path, -1);
	report(results, "nearcast, newest first", measure(read_rows, path, rows), peer);
	harness_print(results);
	return unlink(path) ? EXIT_FAILURE : EXIT_SUCCESS;
}
