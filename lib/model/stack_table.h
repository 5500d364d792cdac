/* SPDX-License-Identifier: MIT */
/*
 * Every software stack: its word in Stacks and --ib-stacks, and the variables that it may set.
 * Its rule is stack_WORD, in lib/plan/stack_WORD.c. The rules run in this order.
 */
#pragma once

/* clang-format off */
#define STACK_TABLE(ROW, V) \
	ROW(UCX, ucx, V(UCX_NET_DEVICES) V(UCX_TLS) V(UCX_WARN_INVALID_CONFIG) \
	    V(UCX_SOCKADDR_TLS_PRIORITY)) \
	ROW(OPENMPI, openmpi, V(OMPI_MCA_pml) V(OMPI_MCA_osc) \
	    V(OMPI_MCA_opal_common_ucx_devices) V(OMPI_MCA_opal_common_ucx_tls) \
	    V(OMPI_MCA_btl_openib_if_include) V(MPI_UCX_TLS) V(MPI_UCX_NET_DEVICES)) \
	ROW(NCCL, nccl, V(NCCL_IB_HCA)) \
	ROW(LIBFABRIC, libfabric, V(PSM3_NIC) V(FI_VERBS_DEVICE_NAME) V(FI_PROVIDER)) \
	ROW(NVSHMEM, nvshmem, V(NVSHMEM_HCA_LIST)) \
	ROW(IPOIB, ipoib, V(OMPI_MCA_btl_tcp_if_include) V(NCCL_SOCKET_IFNAME) \
	    V(GLOO_SOCKET_IFNAME) V(MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE) V(HYDRA_IFACE) \
	    V(I_MPI_HYDRA_IFACE) V(FI_TCP_IFACE) V(FI_SOCKETS_IFACE))

#define AS_STACK_NUMBER(NAME, word, variables) STACK_NUMBER_##NAME,
#define AS_STACK_BIT(NAME, word, variables) STACK_##NAME = 1 << STACK_NUMBER_##NAME,
#define AS_STACK_WORD(NAME, word, variables) " " #word

enum { STACK_TABLE(AS_STACK_NUMBER, ) STACK_COUNT };
enum stack { STACK_TABLE(AS_STACK_BIT, ) };

#define RDMA_STACKS (((1U << STACK_COUNT) - 1) & ~(unsigned)STACK_IPOIB)

/* " ucx openmpi ..." */
#define STACK_WORDS STACK_TABLE(AS_STACK_WORD, )
/* clang-format on */
