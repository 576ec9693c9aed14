#include "lab/report/drawing.h"

#include "lab/report/html.h"

#include <math.h>
#include <stdbool.h>

/* Places are percentages of a square, so that the picture can shrink while its text does not. */
enum { CENTRE = 50, OUTER_RING = 45, MOST_LABELS = 30 };

struct vertex {
	char *name;
	GArray *links;
};

struct arrow {
	struct vertex *to;
	size_t items;
};

struct drawing {
	GPtrArray *vertices;
	struct vertex hub; /* has no name, and the sources as its dependents */
	GHashTable *by_name;
};

/*
 * Where a node is drawn. Each hop is a ring around the source, and each node lies within the slice
 * of the provider by which it is first reached. Several sources make a ring around an unseen hub.
 */
struct spot {
	const struct vertex *vertex;
	struct spot *parent;
	unsigned ring;
	bool is_fed;
	unsigned leaves;
	double slice_start; /* in leaves; advances as each child takes its part */
	double x;
	double y;
};

struct picture {
	struct spot *spots; /* each after its parent */
	size_t count;
	unsigned rings;
	unsigned hubs; /* 1 if the first spot is the hub */
	GHashTable *by_vertex;
};

static GArray *links_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct arrow));
}

static struct arrow *link_of(const struct vertex *vertex, guint index)
{
	return &g_array_index(vertex->links, struct arrow, index);
}

static void vertex_free(void *data)
{
	struct vertex *vertex = data;

	g_free(vertex->name);
	g_array_unref(vertex->links);
	g_free(vertex);
}

struct drawing *drawing_new(void)
{
	struct drawing *drawing = g_new(struct drawing, 1);

	*drawing = (struct drawing){g_ptr_array_new_with_free_func(vertex_free),
	                            {NULL, links_new()},
	                            g_hash_table_new(g_str_hash, g_str_equal)};
	return drawing;
}

void drawing_free(struct drawing *drawing)
{
	g_hash_table_unref(drawing->by_name);
	g_array_unref(drawing->hub.links);
	g_ptr_array_unref(drawing->vertices);
	g_free(drawing);
}

static struct vertex *vertex_named(struct drawing *drawing, const char *name)
{
	struct vertex *vertex = g_hash_table_lookup(drawing->by_name, name);

	if (!vertex) {
		vertex = g_new(struct vertex, 1);
		*vertex = (struct vertex){g_strdup(name), links_new()};
		g_ptr_array_add(drawing->vertices, vertex);
		g_hash_table_insert(drawing->by_name, vertex->name, vertex);
	}
	return vertex;
}

static void add_link(struct vertex *from, struct arrow link)
{
	for (guint i = 0; i < from->links->len; i++) {
		if (link_of(from, i)->to == link.to) {
			link_of(from, i)->items += link.items;
			return;
		}
	}
	g_array_append_val(from->links, link);
}

void drawing_add_source(struct drawing *drawing, const char *name)
{
	add_link(&drawing->hub, (struct arrow){vertex_named(drawing, name), 1});
}

void drawing_add_link(struct drawing *drawing, const char *provider, const char *dependent,
                      size_t items)
{
	struct vertex *from = vertex_named(drawing, provider);

	add_link(from, (struct arrow){vertex_named(drawing, dependent), items});
}

/* Gives the node at the link's end a spot, unless it has one. */
static void picture_reach(struct picture *picture, const struct arrow *link, struct spot *parent)
{
	struct spot *spot = &picture->spots[picture->count];

	if (g_hash_table_contains(picture->by_vertex, link->to))
		return;
	*spot = (struct spot){link->to, parent, parent ? parent->ring + 1 : 0,
	                      .is_fed = link->items > 0};
	g_hash_table_insert(picture->by_vertex, link->to, spot);
	picture->rings = MAX(picture->rings, spot->ring);
	picture->count++;
}

/* An idle link is followed only to a node that no other link leads to. */
static void picture_grow(struct picture *picture)
{
	for (size_t fed = 0, idle = 0; idle < picture->count;) {
		bool is_feeding = fed < picture->count;
		struct spot *spot = &picture->spots[is_feeding ? fed++ : idle++];

		for (guint i = 0; i < spot->vertex->links->len; i++)
			if (!is_feeding || link_of(spot->vertex, i)->items > 0)
				picture_reach(picture, link_of(spot->vertex, i), spot);
	}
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
		double radius = (double)OUTER_RING * spot->ring / picture->rings;
		double middle = spot->parent->slice_start + spot->leaves / 2.0;
		/* A chain would be a crowded straight line, so it is wound into a spiral. */
		double turns = source->leaves == 1 ? sqrt(spot->ring) / 2 : middle / source->leaves;

		spot->slice_start = spot->parent->slice_start;
		spot->parent->slice_start += spot->leaves;
		spot->x = CENTRE + radius * sin(2 * G_PI * turns);
		spot->y = CENTRE - radius * cos(2 * G_PI * turns);
	}
}

enum link_look { LOOK_SHORTEST, LOOK_FURTHER, LOOK_IDLE, LINK_LOOKS };

static const struct {
	const char *style;
	const char *meaning;
} link_looks[] = {
	[LOOK_SHORTEST] = {"link", "carries items, on a node's shortest path"},
	[LOOK_FURTHER] = {"link further", "carries other items"},
	[LOOK_IDLE] = {"link idle", "idle: carries none"},
};

/* Notes in `is_used` which looks the key must explain. */
static void write_links(const struct picture *picture, const struct spot *spot,
                        bool is_used[LINK_LOOKS], GString *out)
{
	for (guint i = 0; i < spot->vertex->links->len; i++) {
		const struct arrow *link = link_of(spot->vertex, i);
		const struct spot *to = g_hash_table_lookup(picture->by_vertex, link->to);
		enum link_look look = link->items == 0     ? LOOK_IDLE
		                      : to->parent == spot ? LOOK_SHORTEST
		                                           : LOOK_FURTHER;

		is_used[look] = true;
		html_append(out,
		            "<line class='%s' x1='%.1f%%' y1='%.1f%%' x2='%.1f%%' y2='%.1f%%'/>",
		            link_looks[look].style, spot->x, spot->y, to->x, to->y);
	}
}

/* A node's colour is its count of hops, up to FAR. One that nothing feeds has the last colour. */
enum { UNFED = HTML_COLOURS - 1, FAR = UNFED - 1 };

static unsigned colour_of(const struct picture *picture, const struct spot *spot)
{
	return spot->is_fed ? MIN(spot->ring - picture->hubs, FAR) : UNFED;
}

static unsigned count_dependents(const struct vertex *vertex)
{
	unsigned count = 0;

	for (guint i = 0; i < vertex->links->len; i++)
		count += link_of(vertex, i)->items > 0;
	return count;
}

static void write_spot(const struct picture *picture, const struct spot *spot, GString *out)
{
	bool is_source = spot->ring == picture->hubs;
	double radius = is_source ? 9 : fmin(7, 45 / sqrt((double)picture->count));

	html_append(out,
	            "<circle class='colour%u' cx='%.1f%%' cy='%.1f%%' r='%.1f'><title>%s feeds "
	            "%u</title></circle>\n",
	            colour_of(picture, spot), spot->x, spot->y, radius, spot->vertex->name,
	            count_dependents(spot->vertex));
	if (is_source || picture->count <= MOST_LABELS)
		html_append(out, "<text class='halo' x='%.1f%%' y='%.1f%%' dy='%.0f'>%s</text>",
		            spot->x, spot->y, radius + 13, spot->vertex->name);
}

static void write_colour_entry(unsigned colour, GString *out)
{
	html_append(out, "<li><svg><circle class='colour%u' cx='50%%' cy='50%%' r='6'/></svg>",
	            colour);
	if (colour == 0 || colour == UNFED)
		g_string_append(out, colour == 0 ? "source" : "gets no items");
	else
		html_append(out, "%u hop%s%s", colour, colour > 1 ? "s" : "",
		            colour == FAR ? " or more" : "");
}

static void write_key(const struct picture *picture, const bool has_look[LINK_LOOKS], GString *out)
{
	bool has_colour[HTML_COLOURS] = {0};

	for (size_t i = picture->hubs; i < picture->count; i++)
		has_colour[colour_of(picture, &picture->spots[i])] = true;
	g_string_append(out, "<ul class='key'>");
	for (unsigned colour = 0; colour < HTML_COLOURS; colour++)
		if (has_colour[colour])
			write_colour_entry(colour, out);
	for (size_t look = 0; look < LINK_LOOKS; look++)
		if (has_look[look])
			html_append(out,
			            "<li><svg><line class='%s' x2='100%%' y1='50%%' "
			            "y2='50%%'/></svg>%s",
			            link_looks[look].style, link_looks[look].meaning);
	g_string_append(out, "</ul>\n");
}

void drawing_write_html(const struct drawing *drawing, GString *out)
{
	g_autofree struct spot *spots = g_new0(struct spot, drawing->vertices->len + 1);
	guint sources = drawing->hub.links->len;
	g_autoptr(GHashTable) by_vertex = g_hash_table_new(NULL, NULL);
	struct picture picture = {spots, .hubs = sources > 1, .by_vertex = by_vertex};
	struct arrow to_hub = {(struct vertex *)&drawing->hub, 1};
	bool has_look[LINK_LOOKS] = {0};

	if (sources > 0) {
		picture_reach(&picture, picture.hubs ? &to_hub : link_of(&drawing->hub, 0), NULL);
		picture_grow(&picture);
		picture_arrange(&picture);
	}
	g_string_append(out, "<svg class='drawing' role='img' aria-label='The overlay'>");
	for (size_t i = picture.hubs; i < picture.count; i++)
		write_links(&picture, &spots[i], has_look, out);
	for (size_t i = picture.hubs; i < picture.count; i++)
		write_spot(&picture, &spots[i], out);
	g_string_append(out, "</svg>\n");
	write_key(&picture, has_look, out);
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

		for (unsigned j = 0; j < provider->links->len; j++) {
			g_string_append_c(out, '\t');
			write_dot_name(provider, out);
			g_string_append(out, " -> ");
			write_dot_name(link_of(provider, j)->to, out);
			g_string_append(out, link_of(provider, j)->items > 0
			                             ? ";\n"
			                             : " [style=dashed];\n");
		}
	}
	g_string_append(out, "}\n");
}
