#include "lab/live/cluster.h"

static bool start_node(struct cluster *cluster, const char *name, const char *const *command,
                       const char *const *options, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add(builder, cluster->program);
	g_strv_builder_addv(builder, (const char **)command);
	g_strv_builder_addv(builder, (const char **)options);
	g_auto(GStrv) words = g_strv_builder_end(builder);
	struct process *node = process_spawn(name, (const char *const *)words, NULL, error);

	if (node)
		g_ptr_array_add(cluster->nodes, node);
	return node;
}

struct cluster *cluster_start(const char *program, const char *const *options, GError **error)
{
	static const char *const command[] = {"source", "--listen", "127.0.0.1:0", NULL};
	struct cluster *cluster = g_new(struct cluster, 1);

	cluster->program = g_strdup(program);
	cluster->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
	if (!start_node(cluster, "source", command, options, error) ||
	    !cluster_await_joins(cluster, error))
		g_clear_pointer(&cluster, cluster_free);
	return cluster;
}

void cluster_free(struct cluster *cluster)
{
	g_ptr_array_unref(cluster->nodes);
	g_free(cluster->program);
	g_free(cluster);
}

bool cluster_add_source(struct cluster *cluster, const char *name, const char *const *options,
                        GError **error)
{
	const char *first = cluster_node(cluster, 0)->listen;
	const char *const command[] = {"source", "--listen", "127.0.0.1:0", "--join", first, NULL};

	return start_node(cluster, name, command, options, error) &&
	       cluster_await_joins(cluster, error);
}

bool cluster_begin_join(struct cluster *cluster, const char *name, const char *const *options,
                        GError **error)
{
	const char *source = cluster_node(cluster, 0)->listen;
	const char *const command[] = {"repository", "--join", source, "--name", name, NULL};

	return start_node(cluster, name, command, options, error);
}

bool cluster_await_joins(struct cluster *cluster, GError **error)
{
	for (guint i = 0; i < cluster->nodes->len; i++) {
		struct process *node = cluster_node(cluster, i);

		if (!node->listen[0] && !process_await_ready(node, error))
			return false;
	}
	return true;
}

bool cluster_join(struct cluster *cluster, const char *name, const char *const *options,
                  GError **error)
{
	return cluster_begin_join(cluster, name, options, error) &&
	       cluster_await_joins(cluster, error);
}
