#include "repository/state.h"

void repository_tell_source(struct repository *repository, const struct message *message)
{
	if (repository->node.membership.source)
		link_send(repository->node.membership.source, message);
}
