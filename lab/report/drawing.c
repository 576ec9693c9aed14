#include "lab/report/drawing.h"

#include "lab/report/html.h"

#include <math.h>
#include <stdbool.h>

enum { SIZE = 520, CENTRE = SIZE / 2, OUTER_RING = CENTRE - 16, MOST_LABELS = 30, COLOURS = 8 };

struct vertex {
	char *name;
	GPtrArray *dependents;
};

struct drawing {
	GPtrArray *vertices;
	struct vertex hub; /* has no name, and the sources as its dependents */
	GHashTable *by_name;
};

/*
 * Where a node is drawn. Levels are rings around the source, and each node lies within the slice
 * of the provider by which it is first reached. Several sources make a ring around an unseen hub.
 */
struct spot {
	const struct vertex *vertex;
	struct spot *parent;
	unsigned level;
	unsigned leaves;
	double slice_start; /* in leaves; advances as each child takes its part */
	double x;
	double y;
};

struct picture {
	struct spot *spots; /* level by level */
	size_t count;
	unsigned hubs; /* 1 if the first spot is the hub */
	GHashTable *by_vertex;
};

static void vertex_free(void *data)
{
	struct vertex *vertex = data;

	g_free(vertex->name);
	g_ptr_array_unref(vertex->dependents);
	g_free(vertex);
}

struct drawing *drawing_new(void)
{
	struct drawing *drawing = g_new(struct drawing, 1);

	*drawing = (struct drawing){g_ptr_array_new_with_free_func(vertex_free),
	                            {NULL, g_ptr_array_new()},
	                            g_hash_table_new(g_str_hash, g_str_equal)};
	return drawing;
}

void drawing_free(struct drawing *drawing)
{
	g_hash_table_unref(drawing->by_name);
	g_ptr_array_unref(drawing->hub.dependents);
	g_ptr_array_unref(drawing->vertices);
	g_free(drawing);
}

static struct vertex *vertex_named(struct drawing *drawing, const char *name)
{
	struct vertex *vertex = g_hash_table_lookup(drawing->by_name, name);

	if (!vertex) {
		vertex = g_new(struct vertex, 1);
		*vertex = (struct vertex){g_strdup(name), g_ptr_array_new()};
		g_ptr_array_add(drawing->vertices, vertex);
		g_hash_table_insert(drawing->by_name, vertex->name, vertex);
	}
	return vertex;
}

static void add_dependent(struct vertex *provider, struct vertex *dependent)
{
	if (!g_ptr_array_find(provider->dependents, dependent, NULL))
		g_ptr_array_add(provider->dependents, dependent);
}

void drawing_add_source(struct drawing *drawing, const char *name)
{
	add_dependent(&drawing->hub, vertex_named(drawing, name));
}

void drawing_add_link(struct drawing *drawing, const char *provider, const char *dependent)
{
	struct vertex *from = vertex_named(drawing, provider);

	add_dependent(from, vertex_named(drawing, dependent));
}

static void picture_reach(struct picture *picture, const struct vertex *vertex, struct spot *parent)
{
	struct spot *spot = &picture->spots[picture->count];

	if (g_hash_table_contains(picture->by_vertex, vertex))
		return;
	*spot = (struct spot){vertex, parent, .level = parent ? parent->level + 1 : 0};
	g_hash_table_insert(picture->by_vertex, (void *)vertex, spot);
	picture->count++;
}

static void picture_arrange(struct picture *picture)
{
	struct spot *source = picture->spots, *last = &source[picture->count - 1];

	for (struct spot *spot = last; spot > source; spot--) {
		spot->leaves = MAX(spot->leaves, 1);
		spot->parent->leaves += spot->leaves;
	}
	source->x = source->y = CENTRE;
	for (struct spot *spot = source + 1; spot <= last; spot++) {
		double ring = (double)OUTER_RING * spot->level / last->level;
		double middle = spot->parent->slice_start + spot->leaves / 2.0;
		/* A chain would be a crowded straight line, so it is wound into a spiral. */
		double turns =
			source->leaves == 1 ? sqrt(spot->level) / 2 : middle / source->leaves;

		spot->slice_start = spot->parent->slice_start;
		spot->parent->slice_start += spot->leaves;
		spot->x = CENTRE + ring * sin(2 * G_PI * turns);
		spot->y = CENTRE - ring * cos(2 * G_PI * turns);
	}
}

static void write_links(const struct picture *picture, const struct spot *spot, GString *out)
{
	for (unsigned i = 0; i < spot->vertex->dependents->len; i++) {
		const struct spot *to =
			g_hash_table_lookup(picture->by_vertex, spot->vertex->dependents->pdata[i]);

		html_append(out, "<path class='%s' d='M%.0f %.0fL%.0f %.0f'/>",
		            to->parent == spot ? "link" : "link further", spot->x, spot->y, to->x,
		            to->y);
	}
}

static void write_spot(const struct picture *picture, const struct spot *spot, GString *out)
{
	const struct vertex *vertex = spot->vertex;
	unsigned level = spot->level - picture->hubs;
	double radius = level ? fmin(7, 45 / sqrt((double)picture->count)) : 9;

	html_append(out,
	            "<circle class='colour%u' cx='%.0f' cy='%.0f' r='%.1f'>"
	            "<title>%s: level %u, %u dependents</title></circle>\n",
	            level % COLOURS, spot->x, spot->y, radius, vertex->name, level,
	            vertex->dependents->len);
	if (level == 0 || picture->count <= MOST_LABELS)
		html_append(out, "<text class='halo' x='%.0f' y='%.0f'>%s</text>", spot->x,
		            spot->y + radius + 13, vertex->name);
}

void drawing_write_svg(const struct drawing *drawing, GString *out)
{
	struct spot *spots = g_new0(struct spot, drawing->vertices->len + 1);
	const GPtrArray *sources = drawing->hub.dependents;
	g_autoptr(GHashTable) by_vertex = g_hash_table_new(NULL, NULL);
	struct picture picture = {spots, 0, sources->len > 1, by_vertex};

	if (sources->len > 0) {
		picture_reach(&picture, picture.hubs ? &drawing->hub : sources->pdata[0], NULL);
		for (size_t i = 0; i < picture.count; i++)
			for (unsigned j = 0; j < spots[i].vertex->dependents->len; j++)
				picture_reach(&picture, spots[i].vertex->dependents->pdata[j],
				              &spots[i]);
		picture_arrange(&picture);
	}
	html_append(out, "<svg role='img' aria-label='The overlay' viewBox='0 0 %d %d'>", SIZE,
	            SIZE + 10);
	for (size_t i = picture.hubs; i < picture.count; i++)
		write_links(&picture, &spots[i], out);
	for (size_t i = picture.hubs; i < picture.count; i++)
		write_spot(&picture, &spots[i], out);
	g_string_append(out, "</svg>\n");
	g_free(spots);
}

static void write_dot_name(const struct vertex *vertex, GString *out)
{
	g_autoptr(GString) name = g_string_new(vertex->name);

	g_string_replace(name, "\\", "\\\\", 0);
	g_string_replace(name, "\"", "\\\"", 0);
	g_string_append_printf(out, "\"%s\"", name->str);
}

void drawing_write_dot(const struct drawing *drawing, GString *out)
{
	g_string_append(out, "digraph overlay {\n");
	for (unsigned i = 0; i < drawing->vertices->len; i++) {
		const struct vertex *provider = drawing->vertices->pdata[i];

		for (unsigned j = 0; j < provider->dependents->len; j++) {
			g_string_append_c(out, '\t');
			write_dot_name(provider, out);
			g_string_append(out, " -> ");
			write_dot_name(provider->dependents->pdata[j], out);
			g_string_append(out, ";\n");
		}
	}
	g_string_append(out, "}\n");
}
