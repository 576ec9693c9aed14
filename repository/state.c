#include "repository/state.h"

void repository_tell_source(struct repository *repository, const struct message *message)
{
	if (repository->membership.source)
		link_send(repository->membership.source, message);
}
