/* SPDX-License-Identifier: MIT */
/*
 * In a step with fewer nodes than TreeWidth, Slurm's tree fence makes every node its own root, so
 * a PMIx barrier returns at once. Over UCX, a rank then leaves MPI_Finalize while its peer still
 * needs an answer, and the peer hangs. The ring fence is a true barrier.
 */
#include "lib/plan/plan.h"

/* A user's srun may not read whether OneSlurm has InfiniBand enabled. */
static bool some_node_may_lift_ban(const struct config *config)
{
	return config->rdma_nodes || config->has_rdma_only_line || config_is_rdma_only(config) ||
	       (config->oneslurm_denied && config->tcp_fallback == UNSET);
}

void plan_fence(struct environment *environment, const struct options *options,
		const struct config *config)
{
	bool chosen_by_srun =
		environment_get(environment->inherited, variable_name(SLURM_PMIX_FENCE));
	bool may_take_ucx =
		options_insist(options) ||
		(some_node_may_lift_ban(config) && options_mode(options, config) != DEVICES_NONE);

	if ((chosen_by_srun || may_take_ucx) && !environment_users(environment, SLURM_PMIX_FENCE))
		environment_set(environment, SLURM_PMIX_FENCE, "ring");
}
