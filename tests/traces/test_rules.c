/* Each rule of the manual: what it reads, what it asks, and that the answer works. */
#include "tests/support/process.h"
#include "tests/traces/reading.h"

struct sample {
	const char *name;
	const char *text;
	const char *question; /* what it says with no options; NULL if it needs none */
	const char *rows;
	struct trace_settings answer;
};

static const struct sample samples[] = {
	{"a title of numbers, above no header",
         "Hill\n37.7 105.9 2317 m\n1970 1 2 0 30 1.5 0\n1970 1 2 0 31 2.5 0\n",
         "--time",
         "88200.000,file,1.5\n88260.000,file,2.5\n",
         {.time = "1,2,3,4,5", .value = "6"}},
	{"a title that only the user can tell from data",
         "a \"b,\"c\" d\ntime,a\n0,1\n",
         NULL,
         "0.000,a,1\n",
         {.skip = 1}},
	{"a header in the last comment, and spans",
         "# Begin: 1970-01-01T00:00:00.0\n# Observation "
         "period;TOA\n1970-01-01T12:00:00.0/1970-01-01T12:01:00.0;1.5\n",
         NULL, "43200.000,TOA,1.5\n"},
	{"a cursor beside the rows",
         "{\"result\":{\"AB\":[[1700000000,\"1\",\"4\",\"0.5\",\"2\"],[1700000060,\"2\",\"5\",\"1."
         "5\",\"3\"]],\"last\":1700000060}}",
         "--value",
         "1700000000.000,file,2\n1700000060.000,file,3\n",
         {.value = "5"}},
	{"a time around the rows", "{\"code\":\"0\",\"time\":1700000999,\"list\":[[1700000000,1]]}",
         NULL, "1700000000.000,file,1\n"},
	{"numbers around the rows",
         "{\"success\":true,\"page\":{\"limit\":2},\"data\":[{\"id\":71,\"rate\":\"5\",\"pair\":"
         "\"a_b\",\"created_at\":1},{\"id\":72,\"rate\":\"6\",\"pair\":\"a_b\",\"created_at\":2}]}",
         NULL, "1.000,a_b,5\n2.000,a_b,6\n"},
	{"columns and data",
         "{\"history\":{\"columns\":[\"TRADEDATE\",\"SECID\",\"OPEN\",\"CLOSE\"],\"data\":[[\"1970-"
         "01-02\",\"AB\",1,2],[\"1970-01-03\",\"AB\",1,3]]},\"cursor\":{\"columns\":[\"INDEX\","
         "\"TOTAL\"],\"data\":[[0,2]]}}",
         NULL, "86400.000,AB,2\n172800.000,AB,3\n"},
	{"columns, an index and data",
         "{\"columns\":[\"a\",\"b\"],\"index\":[1700000000,1700000001],\"data\":[[1,2],[3,null]]}",
         NULL, "1700000000.000,a,1\n1700000000.000,b,2\n1700000001.000,a,3\n"},
	{"a header as the first array", "[[\"time\",\"a\"],[\"0\",\"1\"],[\"1\",\"2\"]]", NULL,
         "0.000,a,1\n1.000,a,2\n"},
	{"several lists",
         "{\"a\":[[1700000000,1],[1700000001,2]],\"b\":[[1700000000,3],[1700000001,4]]}",
         "--time",
         "1700000000.000,file,3\n1700000001.000,file,4\n",
         {.time = "b[].0"}},
	{"several objects keyed by date",
         "{\"fill\":-9,\"of\":{\"A\":{\"19700102\":1},\"B\":{\"19700102\":2}}}", NULL,
         "86400.000,A,1\n86400.000,B,2\n"},
	{"a whole time beside its parts",
         ",Year,Month,Day,Hour,Minute,T\n2023-01-01 00:00:00-07:00,2023,1,1,0,0,1.5\n", NULL,
         "1672556400.000,T,1.5\n"},
	{"a time of day in front of its date",
         "Code;Price;Horario;Data;Id\nAA;10,5;19:03:31;23/06/2022;#3\n", NULL,
         "1656011011.000,AA,10.5\n"},
	{"a time of day away from its date",
         "Date,T,Peak\n1970-01-02,1.5,01:00\n",
         "\"Peak\" may be it",
         "86400.000,T,1.5\n",
         {.time = "date"}},
	{"two dates, each with its time",
         "Date Local,Time Local,Date GMT,Time GMT,T\n1970-01-01,23:00,1970-01-02,01:00,1\n", NULL,
         "90000.000,T,1\n"},
	{"a date with a bare midnight", "Date,Hour,T\n1970-01-02 00:00:00,1,1.5\n", NULL,
         "90000.000,T,1.5\n"},
	{"a day of the year", "YEAR,DOY,T\n1970,2,1.5\n", NULL, "86400.000,T,1.5\n"},
	{"a day of the year with no header",
         "1970,2,100,1.5\n1970,32,0,2.5\n",
         "--time",
         "90000.000,file,1.5\n2678400.000,file,2.5\n",
         {.time = "1,2,3", .value = "4"}},
	{"a day of the year that could be a month",
         "1970,2,0,30,1.5\n",
         "--time",
         "88200.000,file,1.5\n",
         {.time = "1,2,3,4", .value = "5"}},
	{"spans of hours", "Date,Hours,a\n1970-01-01,01 - 02,1\n", NULL, "3600.000,a,1\n"},
	{"a span that could be an offset", "Date,Time,a\n1970-01-01,01:00-02:00,1\n", NULL,
         "3600.000,a,1\n"},
	{"milliseconds apart",
         "Time,Millis,a\n1970-01-01 00:00:01,250,1\n",
         "--time",
         "1.250,a,1\n",
         {.time = "1,2"}},
	{"a place after the time", "date,a\n19700101 00:00:00 America/New_York,1\n", NULL,
         "18000.000,a,1\n"},
	{"a zone with two meanings",
         "date,a\n1970-01-01 06:00 IST,1\n",
         "--zone",
         "1800.000,a,1\n",
         {.zone = "+05:30"}},
	{"seconds with a decimal comma", "time;a\n0,5;1\n1.000,5;2\n", NULL,
         "0.500,a,1\n1000.500,a,2\n"},
	{"a quarter", "year,quarter,a\n1970,2,1\n", NULL, "7776000.000,a,1\n"},
	{"hours with fractions",
         "Year,DoY,Hour,T\n1970,1,0.5,1\n",
         "--time-unit",
         "1800.000,T,1\n",
         {.time_unit = UNIT_HOURS}},
	{"a zone as the header", "DATE,MST,T\n10/14/2018,00:00,1.5\n", NULL,
         "1539500400.000,T,1.5\n"},
	{"a zone within the header",
         "Date,\"Time, GMT+02:00\",T\n04.08.21,11:00:00 odp.,1.5\n",
         NULL,
         "1617915600.000,T,1.5\n",
         {.dates = DATES_MDY}},
	{"a zone that is unclear",
         "Time (ET),a\n1970-01-02 00:00,1\n",
         "--zone",
         "104400.000,a,1\n",
         {.zone = "America/New_York"}},
	{"a zone in the title",
         "Source,Time Zone\nX,-7\nYear,Month,Day,Hour,a\n1970,1,1,0,1\n",
         "--zone",
         "25200.000,a,1\n",
         {.zone = "-7"}},
	{"a zone around the rows, as the clocks go back",
         "{\"timezone\":\"Europe/Paris\",\"time\":[\"2021-10-31 02:15\",\"2021-10-31 "
         "02:50\",\"2021-10-31 02:10\"],\"a\":[1,2,3]}",
         NULL, "1635639300.000,a,1\n1635641400.000,a,2\n1635642600.000,a,3\n"},
	{"winter or summer time",
         "Time (CET/CEST),a\n2021-07-01 02:00,1\n",
         "--zone",
         "1625097600.000,a,1\n",
         {.zone = "Europe/Paris"}},
	{"an offset that could be a span",
         "date,time,a\n1970-01-01,01:00-07:00,1\n",
         "--zone",
         "28800.000,a,1\n",
         {.zone = "-07:00"}},
	{"a bare offset in the header", "Time (+02:00),a\n1970-01-01 02:00,1\n", NULL,
         "0.000,a,1\n"},
	{"an unknown zone in the header",
         "Time (BRT),a\n1970-01-01 00:00,1\n",
         "--zone",
         "10800.000,a,1\n",
         {.zone = "-03:00"}},
	{"hours of twelve", "Date,Slot,a\n1970-01-01,1am,1\n1970-01-01,1 PM,2\n", NULL,
         "3600.000,a,1\n46800.000,a,2\n"},
	{"sets of arrays with the same times",
         "{\"A\":{\"time\":[0,1],\"close\":[1,2]},\"B\":{\"time\":[0,1],\"close\":[3,4]}}", NULL,
         "0.000,A,1\n0.000,B,3\n1.000,A,2\n1.000,B,4\n"},
	{"values apart from their dates and times",
         "{\"at\":{\"date\":[\"1970-01-01\",\"1970-01-02\"],\"time\":[\"01:00\",\"00:00\"]},\"of\":"
         "{\"a\":[1,2]}}",
         NULL,
         "3600.000,of.a,1\n86400.000,of.a,2\n",
         {.time = "at.date,at.time"}},
	{"local standard time",
         "Date/Time (LST),a\n1970-01-01 00:00,1\n",
         "--zone",
         "18000.000,a,1\n",
         {.zone = "-05:00"}},
	{"local time in a title that also has UTC",
         "Made at 09:00 UTC. All in local time.\ntime,a\n1970-01-01 01:00,1\n",
         "--zone",
         "0.000,a,1\n",
         {.zone = "+01:00"}},
	{"local time, and a column that says where",
         "Local time,tz,a\n1970-01-01 09:00,Asia/Tokyo,1\n", NULL, "0.000,a,1\n"},
	{"a column of offsets", "time,offset,a\n1970-01-01 09:00,+09:00,1\n", NULL, "0.000,a,1\n"},
	{"a French time of day", "Date,Horaire,a\n1970-01-01,01h30,1\n", NULL, "5400.000,a,1\n"},
	{"a time of issue",
         "LAST UPDATE,TIME_PERIOD,a\n2023-12-18 11:00,1970-01,1\n2023-12-18 11:00,1970-02,2\n",
         NULL, "0.000,a,1\n2678400.000,a,2\n"},
	{"the rate of a pair", "time,pair,amount,rate\n0,a_b,0.1,5\n", NULL, "0.000,a_b,5\n"},
	{"months along the header",
         "Year,Jan,Feb\n1970,1,2\n",
         "transposing",
         "0.000,Jan,1\n",
         {.value = "Jan"}},
	{"nines that mark gaps",
         "time,a,b\n0,1013,9999.9\n1,-999.0,9999.9\n2,,5\n",
         "--missing-value",
         "0.000,a,1013\n2.000,b,5\n",
         {.missing_values = "-999,9999.9"}},
	{"nines that are meant",
         "time,a\n0,-9999\n",
         "--missing-value",
         "0.000,a,-9999\n",
         {.missing_values = "none"}},
	{"nines among their like", "time,a,b\n0,-999,999\n1,-800,1\n", NULL,
         "0.000,a,-999\n0.000,b,999\n1.000,a,-800\n1.000,b,1\n"},
	{"two nines that mark gaps",
         "time,a\n0,1.2\n1,99.00\n2,99.00\n",
         "--missing-value 99.00",
         "0.000,a,1.2\n",
         {.missing_values = "99"}},
	{"a far number that is not nines", "time,a\n0,-200\n1,5\n2,-200\n", NULL,
         "0.000,a,-200\n1.000,a,5\n2.000,a,-200\n"},
	{"a percentage, a longitude and one loss", "time,a,b,c\n0,99,-111,5\n1,99,-111,-500\n",
         NULL, "0.000,a,99\n0.000,b,-111\n0.000,c,5\n1.000,a,99\n1.000,b,-111\n1.000,c,-500\n"},
	{"years with fractions",
         "time,a\n1971,1\n1972.5,2\n",
         "--time-unit",
         "31536000.000,a,1\n78883200.000,a,2\n",
         {.time_unit = UNIT_YEARS}},
	{"seconds that could be years",
         "time,a\n1971,1\n",
         "--time-unit",
         "1971.000,a,1\n",
         {.time_unit = UNIT_SECONDS}},
	{"seconds that start like years", "time,a\n1971,1\n2971,2\n", NULL,
         "1971.000,a,1\n2971.000,a,2\n"},
	{"hours that could be an epoch",
         "time,a\n2001090901,1\n",
         "--time-unit",
         "999997200.000,a,1\n",
         {.time_unit = UNIT_DATE}},
	{"a month after its year", "date,a\n1970 FEB,1\n", NULL, "2678400.000,a,1\n"},
	{"quarters, and then months",
         "date,a\n1970 Q1,1\n1970 Q2,2\n1970 JAN,3\n",
         "the rows mix",
         "0.000,a,1\n7776000.000,a,2\n",
         {.skips_bad_rows = true}},
	{"a zone in front of the year",
         "date,a\nThu Jan 01 08:00:00 CST 1970,1\n",
         "\"CST\" is unknown, or has several",
         "0.000,a,1\n",
         {.zone = "+08:00"}},
	{"a zone in words",
         "(Log) (India Standard Time),a\n1970-01-01 05:30,1\n",
         "--zone",
         "0.000,a,1\n",
         {.zone = "+05:30"}},
	{"any name in the brackets of the time",
         "Date (LT),a\n1970-01-01 07:00,1\n",
         "--zone",
         "0.000,a,1\n",
         {.zone = "+07:00"}},
	{"a form in the brackets of the time", "Time (YYYY-MM-DD HH:MM),a\n1970-01-01 00:00,1\n",
         NULL, "0.000,a,1\n"},
	{"an unknown zone in the title",
         "# Times are in WIB\ntime,a\n1970-01-01 07:00,1\n",
         "--zone",
         "0.000,a,1\n",
         {.zone = "+07:00"}},
	{"a place in an ocean", "time Pacific/Honolulu,a\n1970-01-01 00:00,1\n", NULL,
         "36000.000,a,1\n"},
	{"times of day along the header",
         "date,00:00,00:30\n1970-01-01,1,2\n",
         "transposing",
         "0.000,00:30,2\n",
         {.value = "3"}},
	{"figures named like parts of the time", "time,DD,HR\n0,270,61\n", NULL,
         "0.000,DD,270\n0.000,HR,61\n"},
	{"a sentence above cells with spaces between",
         "A star is put after a value\nyear month rain\n1970 2 1.5\n", NULL,
         "2678400.000,rain,1.5\n"},
	{"one symbol twice in a day",
         "symbol,class,close,date\nA,x,1,1970-01-01\nB,x,2,1970-01-01\nC,x,3,1970-01-01\nD,x,4,"
         "1970-01-01\nA,y,5,1970-01-01\n",
         "--item",
         "0.000,A.x,1\n0.000,B.x,2\n0.000,C.x,3\n0.000,D.x,4\n0.000,A.y,5\n",
         {.item = "symbol,class"}},
	{"two sets of parallel arrays",
         "{\"a\":{\"time\":[0,1],\"x\":[1,2]},\"b\":{\"time\":[5,6],\"z\":[3,4]}}",
         "--time",
         "5.000,b.z,3\n6.000,b.z,4\n",
         {.time = "b.time"}},
	{"a label that may be the item",
         "time,sky,a,b\n0,sun,1,\n1,sun,2,\n2,fog,3,\n3,fog,4,\n",
         "--item ''",
         "0.000,a,1\n1.000,a,2\n2.000,a,3\n3.000,a,4\n",
         {.item = ""}},
	{"a number that tells rows apart",
         "time,depth,T\n0,1,5\n0,2,6\n1,1,7\n1,2,8\n",
         "--item",
         "0.000,1,5\n0.000,2,6\n1.000,1,7\n1.000,2,8\n",
         {.item = "depth"}},
	{"rows of one time that are meant",
         "time,a,b\n0,1,\n0,2,\n0,3,\n",
         "--time",
         "0.000,a,1\n0.000,a,2\n0.000,a,3\n",
         {.time = "time"}},
	{"the newest row first", "time,a,b\n1,7,9\n1,6,8\n0,5,\n", NULL,
         "0.000,a,5\n1.000,a,6\n1.000,b,8\n1.000,a,7\n1.000,b,9\n"},
};

static void file_is_read_or_asked_about(void **state)
{
	const struct sample *sample = *state;

	if (sample->question) {
		assert_refuses(sample->text, "error: ");
		assert_refuses(sample->text, sample->question);
	}
	assert_string_equal(read_text(sample->text, &sample->answer), sample->rows);
}

static void what_looks_like_a_time_is_no_item(void **state)
{
	assert_refuses("Date,When,T\n2021-03-14,11:00:00 du soir,1.5\n", "is not a time");
	assert_refuses("Date,When,T\n2021-03-14,오후 11:00:00,1.5\n", "is not a time");
	assert_refuses("{\"date\":\"20210301\",\"data\":[[\"110/03/02\",1],[\"110/03/03\",2]]}",
	               "is not a time");
}

static void chosen_columns_drop_no_zone(void **state)
{
	const char *text = ",Year,Month,Day,Hour,T\n1970-01-01 00:00:00-07:00,1970,1,1,0,1.5\n";

	assert_contains(read_text(text, SETTINGS(.time = "2,3,4,5")), "pass --zone");
	assert_string_equal(read_text(text, SETTINGS(.time = "2,3,4,5", .zone = "-07:00")),
	                    "25200.000,T,1.5\n");
}

static void a_week_is_no_month(void **state)
{
	assert_contains(read_text("year,week,a\n2020,2,1\n", SETTINGS(.time = "1,2")),
	                "add a column of dates");
}

static void columns_of_one_name_merge_only_if_their_files_follow_on(void **state)
{
	const char *hall = file_of("hall.csv", "time,temp\n0,1\n2,2\n");
	const char *later = file_of("later.csv", "time,temp\n2,3\n");
	const char *attic = file_of("attic.csv", "time,temp\n1,9\n");

	assert_string_equal(read_files(WORDS(hall, later), NULL),
	                    "0.000,temp,1\n2.000,temp,2\n2.000,temp,3\n");
	assert_contains(read_files(WORDS(hall, attic), NULL), "--files apart");
	assert_string_equal(read_files(WORDS(hall, attic), SETTINGS(.files = FILES_APART)),
	                    "0.000,hall.temp,1\n1.000,attic.temp,9\n2.000,hall.temp,2\n");
	assert_string_equal(read_files(WORDS(hall, attic), SETTINGS(.files = FILES_MERGE)),
	                    "0.000,temp,1\n1.000,temp,9\n2.000,temp,2\n");
}

static void a_mark_of_gaps_may_have_a_thousands_separator(void **state)
{
	const char *text = "time;a\n2;1,234.5\n1;-9,999\n0;1\n";

	assert_contains(read_text(text, SETTINGS(.missing_values = "-9999")), "--decimal");
	assert_string_equal(
		read_text(text, SETTINGS(.missing_values = "-9999", .decimal = DECIMAL_POINT)),
		"0.000,a,1\n2.000,a,1234.5\n");
}

static void one_mark_of_gaps_vouches_for_no_other(void **state)
{
	const char *text = "time,a,b\n0,-999,-99.9\n";

	assert_contains(read_text(text, SETTINGS(.missing_values = "-999")),
	                "--missing-value -999,-99.9 ");
	assert_string_equal(read_text(text, SETTINGS(.missing_values = "-999,none")),
	                    "0.000,b,-99.9\n");
}

static void a_label_is_borne_out_by_the_whole_file(void **state)
{
	g_autoptr(GString) text = g_string_new("time,a,b,town\n");

	for (int i = 0; i < 6000; i++)
		g_string_append_printf(text, "%d,1,2,%s\n", i % 3000, i < 3000 ? "Oslo" : "Rome");
	assert_contains(read_text(text->str, NULL), "\n0.000,Rome.a,1\n");
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(samples) + 7] = {
		cmocka_unit_test(one_mark_of_gaps_vouches_for_no_other),
		cmocka_unit_test(chosen_columns_drop_no_zone),
		cmocka_unit_test(a_week_is_no_month),
		cmocka_unit_test(columns_of_one_name_merge_only_if_their_files_follow_on),
		cmocka_unit_test(a_mark_of_gaps_may_have_a_thousands_separator),
		cmocka_unit_test(what_looks_like_a_time_is_no_item),
		cmocka_unit_test(a_label_is_borne_out_by_the_whole_file),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
		tests[i + 7] = (struct CMUnitTest){samples[i].name, file_is_read_or_asked_about,
		                                   .initial_state = (void *)&samples[i]};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
