// SPDX-License-Identifier: MIT
/*
 * A verbs program: registers 32 MiB with the first RDMA device, which the memlock limit must allow.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>

static char memory[32 << 20];

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	if (!devices || !devices[0])
		errx(2, "no RDMA device");

	struct ibv_context *context = ibv_open_device(devices[0]);
	struct ibv_pd *domain = context ? ibv_alloc_pd(context) : NULL;

	if (!domain)
		err(2, "cannot open %s", ibv_get_device_name(devices[0]));
	if (!ibv_reg_mr(domain, memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE))
		err(1, "cannot register 32 MiB");
	puts("registered 32 MiB");
	return 0;
}
