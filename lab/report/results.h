/*
 * A row is a JSON object of numbers and strings, and results are an array of rows. This shows them
 * in the other forms, with an empty cell where a row lacks a key.
 */
#pragma once

#include "formats/json/json.h"
#include "lab/report/plot.h"

/* Written to six significant digits. */
void row_add_number(json_object *row, const char *key, double number);
double row_number(json_object *row, const char *key);
/* The text of any cell, or "" if there is none. It lasts as long as the row. */
const char *row_text(json_object *row, const char *key);

/* A key as people read it: "fidelity loss, %". The caller frees it. */
char *key_label(const char *key);

/* Writes a line for each key. */
void row_write_text(json_object *row, GString *out);

/* Of these, only the first also takes a single row. */
void results_write_json(json_object *results, GString *out);
void results_write_text(json_object *results, GString *out);
void results_write_csv(json_object *results, GString *out);
void results_write_html(json_object *results, GString *out);

/* Whether the key holds numbers, durations or rates, and so can be plotted. */
bool results_are_numeric(json_object *results, const char *key);

/*
 * A plot of one key against another, with a line for each combination of the `line_keys`, which
 * end with NULL. Durations are plotted in milliseconds, and rates in kbit/s. The caller frees it.
 */
struct plot *results_plot(json_object *results, const char *x_key, const char *y_key,
                          const char *const *line_keys);
