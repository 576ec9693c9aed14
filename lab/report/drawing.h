/* Who feeds whom, drawn as SVG to go in a report, or written as Graphviz DOT. */
#pragma once

#include <glib.h>

struct drawing;

struct drawing *drawing_new(void);
void drawing_free(struct drawing *drawing);

typedef struct drawing drawing_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(drawing_type, drawing_free)

/* Names are copied. Only what can be reached from a source is drawn as SVG. */
void drawing_add_source(struct drawing *drawing, const char *name);
void drawing_add_link(struct drawing *drawing, const char *provider, const char *dependent);

void drawing_write_svg(const struct drawing *drawing, GString *out);
void drawing_write_dot(const struct drawing *drawing, GString *out);
