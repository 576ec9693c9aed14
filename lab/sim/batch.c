#include "lab/sim/batch.h"

struct batch_job {
	const struct simulation_plan *plan;
	json_object *row;
	GError *error;
};

static void run_job(void *data, void *finished)
{
	struct batch_job *job = data;
	g_autoptr(simulation_type) run = simulation_run(job->plan, &job->error);

	if (run)
		simulation_add_figures(run, job->row);
	g_async_queue_push(finished, job);
}

bool batch_run(const struct simulation_plan *plans, json_object *results,
               void (*progress)(double done), GError **error)
{
	size_t count = json_object_array_length(results);
	g_autofree struct batch_job *jobs = g_new(struct batch_job, count);
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	int threads = (int)MIN(g_get_num_processors(), count);
	GThreadPool *pool = g_thread_pool_new(run_job, finished, threads, TRUE, NULL);
	bool has_failed = false;

	for (size_t i = 0; i < count; i++) {
		jobs[i] =
			(struct batch_job){&plans[i], json_object_array_get_idx(results, i), NULL};
		g_thread_pool_push(pool, &jobs[i], NULL);
	}
	for (size_t done = 0; done < count; done++) {
		progress((double)done / (double)count);
		if (((struct batch_job *)g_async_queue_pop(finished))->error)
			break;
	}
	g_thread_pool_free(pool, TRUE, TRUE);
	for (size_t i = 0; i < count; i++) {
		if (jobs[i].error) {
			g_propagate_error(has_failed ? NULL : error, jobs[i].error);
			has_failed = true;
		}
	}
	return !has_failed;
}
