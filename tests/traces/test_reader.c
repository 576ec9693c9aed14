#include "tests/traces/reading.h"

#define HEADER "time,item,value\n"

static void normal_form_is_kept_whatever_the_items_are_called(void **state)
{
	static const char *const names[] = {
		"NaN",
		"null",
		"123",
		"item",
		"\"a,b\"",
		"\" a \"",
		"a;b;c;d",
		"a|1|2",
		"#1",
		"2021-03-14",
		"\"say \"\"hi\"\"\"",
		"Total",
		"=A>1",
		"home/boiler room/temp",
		"温度",
		"1 22222222 33333333",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *rows =
			g_strdup_printf("-1.500,%1$s,NaN\n0.000001,%1$s,1.234\n20210314.000,%1$s,1."
		                        "50\n20210314.000,%1$s,NaN\n",
		                        names[i]);
		g_autofree char *text = g_strconcat(HEADER, rows, NULL);

		assert_reads(text, rows);
	}
	assert_reads(HEADER "5,A,20210314\n", "5.000,A,20210314\n");
	assert_reads(HEADER "20210314,A,nan\n", "20210314.000,A,NaN\n");
}

static void normal_form_means_the_same_however_it_is_saved(void **state)
{
	const char *rows = "20210314.000,1,1.234\n20210315.000,1,NaN\n20210316.000,1,987\n";

	assert_reads("Time;Item;Value\n20210314;1;1.234\n20210315;1;NaN\n20210316;1;987\n", rows);
	assert_reads("VALUE\tTIME\tITEM\n1.234\t20210314\t1\nnan\t20210315\t1\n987\t20210316\t1\n",
	             rows);
}

static void any_separator_and_line_end_reads_alike(void **state)
{
	for (const char *separator = ",;\t| "; *separator; separator++) {
		for (const char *const *end = (const char *[]){"\n", "\r\n", "\r", NULL}; *end;
		     end++) {
			g_autofree char *text =
				g_strdup_printf("\xef\xbb\xbf"
			                        "VALUE%1$c\"Item\"%1$cTime%2$s%2$s1.5%1$c\"a "
			                        "b\"%1$c2%2$s7%1$cc%1$c1",
			                        *separator, *end);

			assert_reads(text, "1.000,c,7\n2.000,a b,1.5\n");
		}
	}
}

static void it_says_what_it_took_and_what_it_left_out(void **state)
{
	read_text("Prices\nDate,Open,Close\n2021-03-14,1,2\n2021-03-15,1,n/a\nSource: us\n", NULL);
	assert_contains(latest_notes(), "time from \"Date\" (as UTC); value from \"Close\", as "
	                                "\"file\"; not used: \"Open\"");
	assert_contains(latest_notes(), "left out 1 title row");
	assert_contains(latest_notes(), "file.csv:4: left out a missing value");
	assert_contains(latest_notes(), "file.csv:5: left out a row that is not data");
}

static void ambiguous_dates_name_the_option_that_settles_them(void **state)
{
	const char *text = "date,value\n02/01/1970,1\n";

	assert_refuses(text, "file.csv:2: \"02/01/1970\" is ambiguous");
	assert_refuses(text, "--dates dmy");
	assert_string_equal(read_text(text, SETTINGS(.dates = DATES_DMY)), "86400.000,file,1\n");
	assert_string_equal(read_text(text, SETTINGS(.dates = DATES_MDY)), "2678400.000,file,1\n");
	assert_refuses("date,value\n03.04.2021,1\n03.05.2021,1\n", "--dates mdy");
	assert_reads("date,value\n02.01.1970,1\n03.01.1970,2\n",
	             "86400.000,file,1\n172800.000,file,2\n");
	assert_refuses("date,value\n210304,1\n210305,1\n", "--dates");
	assert_refuses("date,value\n24/01/15,1\n24/01/16,1\n", "--dates ymd");
	assert_refuses("date,value\n13/01/1970,1\n01/14/1970,1\n",
	               "file.csv:3: \"01/14/1970\" is not a time with the day first");
}

static void firsts_of_months_over_years_show_their_order(void **state)
{
	g_autoptr(GString) american = g_string_new("date,value\n");
	g_autoptr(GString) european = g_string_new("date,value\n");

	for (int month = 0; month < 14; month++) {
		g_string_append_printf(american, "%d/1/%d,1\n", month % 12 + 1, 1970 + month / 12);
		g_string_append_printf(european, "1/%d/%d,1\n", month % 12 + 1, 1970 + month / 12);
	}
	assert_contains(read_text(american->str, NULL), "\n2678400.000,file,1\n");
	assert_contains(read_text(european->str, NULL), "\n2678400.000,file,1\n");
}

static const char *read_after_many(const char *header, const char *row, const char *last)
{
	g_autoptr(GString) text = g_string_new(header);

	for (int i = 0; i < 2000; i++)
		g_string_append(text, row);
	return read_text(g_string_append(text, last)->str, NULL);
}

static void a_clue_in_the_last_row_settles_the_first(void **state)
{
	assert_true(g_str_has_prefix(
		read_after_many("date,value\n", "02/01/1970,1\n", "13/01/1970,1"), "86400.000,"));
	assert_true(g_str_has_prefix(read_after_many("time;value\n", "0;1,234\n", "1;2,5"),
	                             "0.000,file,1.234\n"));
	assert_true(g_str_has_prefix(read_after_many("time;value\n", "0;1,234\n", "1;2.5"),
	                             "0.000,file,1234\n"));
	assert_true(g_str_has_prefix(read_after_many("time;value\n", "0;1.234\n", "1;2,5"),
	                             "0.000,file,1234\n"));
	assert_contains(read_after_many("time,price,late\n", "0,,\n", "1,7,"), "1.000,file,7\n");
	assert_contains(read_after_many("time,host,metric,value\n", "0,a,m,1\n", "1,b,m,7"),
	                "1.000,b.m,7\n");
}

static void ambiguous_numbers_name_the_option_that_settles_them(void **state)
{
	const char *text = "time,value\n0,\"1,234\"\n";

	assert_refuses(text, "file.csv:2: \"1,234\" is ambiguous");
	assert_refuses(text, "--decimal comma");
	assert_string_equal(read_text(text, SETTINGS(.decimal = DECIMAL_POINT)),
	                    "0.000,file,1234\n");
	assert_string_equal(read_text(text, SETTINGS(.decimal = DECIMAL_COMMA)),
	                    "0.000,file,1.234\n");
	assert_refuses("time;a;b\n0;2,5;1,360\n1;2,5;955\n", "\"1,360\" is ambiguous");
	assert_refuses("time;a\n0;1.360\n1;955\n", "\"1.360\" is ambiguous");
	assert_refuses("Datum;Kurs\n14.03.2021;16.751\n", "\"16.751\" is ambiguous");
}

static void unclear_columns_are_asked_for(void **state)
{
	assert_refuses("2021-03-14,1,2,3\n", "pass --value with one or more of column 1, column 2");
	assert_refuses("x,y\n1,2\n", "pass --time with one or more of \"x\", \"y\"");
	assert_refuses("1615714200,1.5,1615714300\n1615714201,1.5,1615714301\n",
	               "several columns could be the time");
	assert_refuses("time,a,a\n0,1,2\n", "two columns are called \"a\"");
	assert_contains(read_text("time,a\n0,1\n", SETTINGS(.value = "b")),
	                "no column is called \"b\"");
	assert_string_equal(read_text("x,y,z\n1,2,3\n", SETTINGS(.time = "X", .value = "3,y")),
	                    "1.000,z,3\n1.000,y,2\n");
}

static void a_bad_row_is_named_by_file_and_line(void **state)
{
	static const char *const rows[] = {"soon,A,1",  "1,A,12abc", "1,A",      "1,,1",
	                                   "1,A,1,234", "junk",      "1,\"A,1",  "#N/A,A,1",
	                                   ",A,1",      "1,A\x01,1", "1e30,A,1", "1,A,5 ms"};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *text = g_strdup_printf(HEADER "0,A,1\n\n%s\n2,A,1\n", rows[i]);

		assert_refuses(text, "file.csv:4: ");
	}
	assert_refuses("date,a\n2021-02-30,1\n2021-03-14,1\n2021-03-15,1\n", "file.csv:2: ");
	assert_refuses("date,a\n2021-03-14,1\nlost\n2021-03-15,1\n", "file.csv:3: ");
	assert_refuses("{\"time\":0,\"a\":1}\n\n{\"time\":1,\"a\":\"x\"}\n{\"time\":2,\"a\":1}\n",
	               "file.csv:3: ");
	assert_refuses("{\"time\":0,\"a\":1}\n{\"time\":1,\"a\"",
	               "file.csv:2: the JSON ends too soon");
}

static void what_would_be_misread_is_refused(void **state)
{
	assert_refuses("time,lag\n0,900 ms\n1,1.2 s\n",
	               "the unit \"s\", where earlier ones have \"ms\"");
	assert_refuses("time,a\n23:59:59,1\n00:00:01,2\n", "pass midnight");
	assert_refuses("time,a\n5,1\n50000000000,2\n", "--time-unit");
	assert_refuses("Day,a\n1,1\n2,2\n", "--time-unit");
	assert_refuses("time,a\n0,1,5\n1,2,5\n", "3 cells where 2 are expected");
	assert_refuses("time a b\n0 1 2\n1 2\n", "only 2 of the 3 cells");
	assert_refuses("date,slot,load\n2021-03-14,1,5\n2021-03-14,2,6\n2021-03-14,3,7\n",
	               "an item has several values for one time");
	assert_refuses("time,a\n0,1\n1,2\n2,heat\n", "--bad-rows skip");
	assert_refuses(HEADER, "no rows");
	assert_refuses("", "no rows");
}

static void the_tuples_of_a_recording_are_left_out(void **state)
{
	assert_reads(HEADER "0,P,\"[1,2]\"\n0,Q,\"[1.5,2]\"\n0,A,1.500\n1,P,\"[1,3]\"\n1,R,[4]\n",
	             "0.000,A,1.500\n");
	assert_contains(latest_notes(), "left out 4 tuples, the first at line 2");
	assert_refuses(HEADER "0,A,1\n1,Q,\"[1,x]\"\n", "file.csv:3");
	assert_refuses("time,a\n0,1\n1,2\n2,\"[1,2]\"\n", "--bad-rows skip");
}

static void bad_rows_and_missing_values_can_be_let_through(void **state)
{
	const char *text = "time,a\n0,1\n1,x\n2,\n3,4\n4,5 ms\n5,6\n";

	assert_string_equal(
		read_text(text, SETTINGS(.skips_bad_rows = true, .missing_is_nan = true)),
		"0.000,a,1\n2.000,a,NaN\n3.000,a,4\n5.000,a,6\n");
	assert_contains(latest_notes(), "left out 2 bad rows or cells, the first at line 3");
}

static void window_and_selection_keep_what_was_asked_for(void **state)
{
	const char *text = HEADER "0,A1,1\n1,A1,2\n1,B,off-line\n2,A2,3\n3,A1,4\n";
	const char *const select[] = {"A*", NULL};

	assert_string_equal(read_text(text, SETTINGS(.select = select, .from = &(nanos){SECOND},
	                                             .to = &(nanos){3 * SECOND})),
	                    "1.000,A1,2\n2.000,A2,3\n");
	assert_contains(read_text(text, SETTINGS(.from = &(nanos){9 * SECOND})), "no row passes");
}

static void files_merge_by_time_and_ties_keep_their_order(void **state)
{
	const char *const files[] = {file_of("b.csv", "time,value\n1,1\n2,3\n1,2\n"),
	                             file_of("empty.csv", HEADER),
	                             file_of("a.us.txt", "time,value\n0,7\n1,8\n"), NULL};

	assert_string_equal(read_files(files, NULL),
	                    "0.000,a.us,7\n1.000,b,1\n1.000,b,2\n1.000,a.us,8\n2.000,b,3\n");
}

static void more_rows_than_are_sorted_at_once_come_out_in_order(void **state)
{
	enum { ROWS = 300000 };
	g_autoptr(GString) text = g_string_new(HEADER);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct trace_row row, before = {.time = -1};

	for (int i = 0; i < ROWS; i++)
		g_string_append_printf(text, "%d,A,%d\n", g_rand_int_range(random, 0, 1000), i);
	struct trace *trace = trace_open((const char *[]){file_of("many.csv", text->str), NULL},
	                                 SETTINGS(0), NULL);

	assert_int_equal(trace_extent(trace).rows, ROWS);
	assert_int_equal(trace_extent(trace).last, 999 * SECOND);
	for (; trace_next(trace, &row, NULL); before = row)
		assert_true(row.time > before.time ||
		            (row.time == before.time && row.value.amount > before.value.amount));
	assert_true(trace_progress(trace) == 1);
	trace_free(trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(normal_form_is_kept_whatever_the_items_are_called),
		cmocka_unit_test(normal_form_means_the_same_however_it_is_saved),
		cmocka_unit_test(firsts_of_months_over_years_show_their_order),
		cmocka_unit_test(any_separator_and_line_end_reads_alike),
		cmocka_unit_test(it_says_what_it_took_and_what_it_left_out),
		cmocka_unit_test(ambiguous_dates_name_the_option_that_settles_them),
		cmocka_unit_test(a_clue_in_the_last_row_settles_the_first),
		cmocka_unit_test(ambiguous_numbers_name_the_option_that_settles_them),
		cmocka_unit_test(unclear_columns_are_asked_for),
		cmocka_unit_test(a_bad_row_is_named_by_file_and_line),
		cmocka_unit_test(what_would_be_misread_is_refused),
		cmocka_unit_test(the_tuples_of_a_recording_are_left_out),
		cmocka_unit_test(bad_rows_and_missing_values_can_be_let_through),
		cmocka_unit_test(window_and_selection_keep_what_was_asked_for),
		cmocka_unit_test(files_merge_by_time_and_ties_keep_their_order),
		cmocka_unit_test(more_rows_than_are_sorted_at_once_come_out_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
