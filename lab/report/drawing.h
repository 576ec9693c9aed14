/* Who feeds whom, drawn to go in a report, or written as Graphviz DOT. */
#pragma once

#include <glib.h>

struct drawing;

struct drawing *drawing_new(void);
void drawing_free(struct drawing *drawing);

typedef struct drawing drawing_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(drawing_type, drawing_free)

/* Names are copied. Only what can be reached from a source is in the picture. */
void drawing_add_source(struct drawing *drawing, const char *name);
/* A link with no items is idle. Adding a link again, for another overlay, adds to its items. */
void drawing_add_link(struct drawing *drawing, const char *provider, const char *dependent,
                      size_t items);

/* Writes the picture and its key. */
void drawing_write_html(const struct drawing *drawing, GString *out);
/* Idle links are dashed. */
void drawing_write_dot(const struct drawing *drawing, GString *out);
