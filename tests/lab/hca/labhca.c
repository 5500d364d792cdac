// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * A kernel module for the lab's guests: InfiniBand cards with one port, QP0 and QP1, and no verbs.
 * Their firmware and their wire are the daemon labhcad. It cannot be unloaded.
 */
#include <asm/unaligned.h>
#include <linux/kfifo.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "labhca.h"

enum {
	PORT = 1,
	PKEYS = 32,	/* one block of the table */
	MANAGER_SL = 2, /* ibsim does not keep the one that the manager sets */
	QUEUE_LENGTH = 1024,
	FIRMWARE_SECONDS = 10,
	/* Offsets in NodeInfo. */
	AT_NODE_GUID = 12,
	AT_PORT_GUID = 20
};

struct pd {
	struct ib_pd ib;
};

struct ah {
	struct ib_ah ib;
	struct rdma_ah_attr attributes;
};

struct cq {
	struct ib_cq ib;
	atomic_t is_armed;
	DECLARE_KFIFO_PTR(completions, struct ib_wc);
};

struct receive_buffer {
	struct ib_cqe *cqe;
	u8 *bytes;
};

struct qp {
	struct ib_qp ib;
	DECLARE_KFIFO_PTR(buffers, struct receive_buffer);
};

struct card {
	struct ib_device ib;
	u32 index;
	enum lab_mode mode;
	struct qp *qps[2];
};

#define OURS(type, pointer) container_of(pointer, struct type, ib)

static struct card *cards[LAB_CARDS_MAX];
static DEFINE_SPINLOCK(fifo_lock);
static DEFINE_KFIFO(to_daemon, struct lab_message, 256);
static DECLARE_WAIT_QUEUE_HEAD(daemon_waits);

/* The firmware serves one request at a time. */
static DEFINE_MUTEX(firmware_lock);
static DECLARE_COMPLETION(firmware_answered);
static u8 firmware_reply[LAB_MAD_BYTES];

static int tell_daemon(const struct lab_message *message)
{
	if (!kfifo_in_spinlocked(&to_daemon, message, 1, &fifo_lock))
		return -ENOMEM;
	wake_up(&daemon_waits);
	return 0;
}

static int ask_firmware(struct ib_device *device, const void *request, void *reply)
{
	struct lab_message message = { .kind = LAB_FIRMWARE, .card = OURS(card, device)->index };
	int error;

	memcpy(message.mad, request, LAB_MAD_BYTES);
	mutex_lock(&firmware_lock);
	reinit_completion(&firmware_answered);
	error = tell_daemon(&message);
	if (!error && !wait_for_completion_timeout(&firmware_answered, FIRMWARE_SECONDS * HZ))
		error = -ETIMEDOUT;
	if (!error)
		memcpy(reply, firmware_reply, LAB_MAD_BYTES);
	mutex_unlock(&firmware_lock);
	return error;
}

static int get_attribute(struct ib_device *device, __be16 attribute, struct ib_smp *smp)
{
	*smp = (struct ib_smp){ .base_version = IB_MGMT_BASE_VERSION,
				.mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE,
				.class_version = 1,
				.method = IB_MGMT_METHOD_GET,
				.attr_id = attribute,
				.dr_slid = IB_LID_PERMISSIVE,
				.dr_dlid = IB_LID_PERMISSIVE };
	return ask_firmware(device, smp, smp);
}

static int query_device(struct ib_device *device, struct ib_device_attr *attributes,
			struct ib_udata *user)
{
	*attributes = (struct ib_device_attr){ .max_qp = 2,
					       .max_qp_wr = QUEUE_LENGTH,
					       .max_cqe = 2 * QUEUE_LENGTH,
					       .max_pkeys = PKEYS,
					       .max_send_sge = 2,
					       .max_recv_sge = 1,
					       .kernel_cap_flags = IBK_LOCAL_DMA_LKEY };
	return 0;
}

static int query_port(struct ib_device *device, u32 port, struct ib_port_attr *attributes)
{
	struct ib_smp smp;
	const struct ib_port_info *info = (void *)smp.data;
	int error = get_attribute(device, IB_SMP_ATTR_PORT_INFO, &smp);
	u8 extended_speed = smp.data[62] >> 4; /* struct ib_port_info ends before it */

	if (error)
		return error;
	*attributes = (struct ib_port_attr){
		.lid = be16_to_cpu(info->lid),
		.sm_lid = be16_to_cpu(info->sm_lid),
		.sm_sl = MANAGER_SL,
		.port_cap_flags = be32_to_cpu(info->cap_mask),
		.state = info->linkspeed_portstate & 15,
		.phys_state = info->portphysstate_linkdown >> 4,
		.active_width = info->link_width_active,
		.active_speed = extended_speed ? extended_speed * IB_SPEED_FDR
					       : info->linkspeedactive_enabled >> 4,
		.gid_tbl_len = 1,
		.pkey_tbl_len = PKEYS,
		.max_mtu = IB_MTU_4096,
		.active_mtu = IB_MTU_4096,
	};
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port, struct ib_port_immutable *facts)
{
	*facts = (struct ib_port_immutable){ .gid_tbl_len = 1,
					     .pkey_tbl_len = PKEYS,
					     .max_mad_size = LAB_MAD_BYTES,
					     .core_cap_flags = RDMA_CORE_PORT_IBA_IB };
	if (OURS(card, device)->mode == LAB_NO_QP0)
		facts->core_cap_flags &= ~RDMA_CORE_CAP_IB_SMI;
	if (OURS(card, device)->mode == LAB_NEEDS_GRH)
		facts->core_cap_flags |= RDMA_CORE_CAP_IB_GRH_REQUIRED;
	return 0;
}

static int query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	struct ib_smp smp;
	int error = get_attribute(device, IB_SMP_ATTR_NODE_INFO, &smp);

	gid->global.subnet_prefix = cpu_to_be64(0xfe80ULL << 48);
	memcpy(&gid->global.interface_id, smp.data + AT_PORT_GUID, sizeof(__be64));
	return error;
}

static int query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	struct ib_smp smp;
	int error = index < PKEYS ? get_attribute(device, IB_SMP_ATTR_PKEY_TABLE, &smp) : -EINVAL;

	if (!error)
		*pkey = get_unaligned_be16(smp.data + index * sizeof(*pkey));
	return error;
}

static int modify_port(struct ib_device *device, u32 port, int mask, struct ib_port_modify *change)
{
	struct lab_message message = { .kind = LAB_MANAGER,
				       .card = OURS(card, device)->index,
				       .is_manager = !!(change->set_port_cap_mask & IB_PORT_SM) };

	if (!((change->set_port_cap_mask | change->clr_port_cap_mask) & IB_PORT_SM))
		return 0;
	return tell_daemon(&message);
}

/* The card answers for itself, but SMInfo is for a subnet manager. Its counters stay at 0. */
static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *size, u16 *pkey_index)
{
	const struct ib_mad_hdr *header = &request->mad_hdr;
	bool is_smp = header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
		      header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;

	if (header->method != IB_MGMT_METHOD_GET && header->method != IB_MGMT_METHOD_SET)
		return IB_MAD_RESULT_SUCCESS;
	if (header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT) {
		*reply = (struct ib_mad){ .mad_hdr = *header };
		reply->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	}
	if (!is_smp || header->attr_id == IB_SMP_ATTR_SM_INFO)
		return IB_MAD_RESULT_SUCCESS;
	if (ask_firmware(device, request, reply))
		return IB_MAD_RESULT_FAILURE;
	reply->mad_hdr.tid = header->tid;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static void complete_work(struct ib_cq *cq, const struct ib_wc *completion)
{
	WARN_ON(!kfifo_in_spinlocked(&OURS(cq, cq)->completions, completion, 1, &fifo_lock));
	if (atomic_xchg(&OURS(cq, cq)->is_armed, false))
		cq->comp_handler(cq, cq->cq_context);
}

/* With no DMA device, the core gives kernel addresses for buffers. */
static int send_one(struct ib_qp *qp, const struct ib_ud_wr *work)
{
	struct card *card = OURS(card, qp->device);
	const struct rdma_ah_attr *address = &OURS(ah, work->ah)->attributes;
	struct lab_message message = { .kind = LAB_WIRE,
				       .card = card->index,
				       .qp = qp->qp_num,
				       .peer_qp = work->remote_qpn,
				       .peer_lid = rdma_ah_get_dlid(address),
				       .pkey_index = work->pkey_index,
				       .service_level = rdma_ah_get_sl(address) };
	size_t length = 0;
	int error;

	if (qp->qp_type == IB_QPT_SMI && card->mode != LAB_ORDINARY) {
		dev_warn(&qp->device->dev, "refused to send an SMP\n");
		return -EPERM;
	}
	if (rdma_ah_get_ah_flags(address) & IB_AH_GRH)
		message.peer_guid = be64_to_cpu(address->grh.dgid.global.interface_id);
	for (int i = 0; i < work->wr.num_sge; i++) {
		const struct ib_sge *part = &work->wr.sg_list[i];

		if (part->length > LAB_MAD_BYTES - length)
			return -EINVAL;
		memcpy(message.mad + length, (void *)part->addr, part->length);
		length += part->length;
	}
	error = tell_daemon(&message);
	if (!error)
		complete_work(qp->send_cq, &(struct ib_wc){ .wr_cqe = work->wr.wr_cqe,
							    .opcode = IB_WC_SEND,
							    .qp = qp });
	return error;
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *work,
		     const struct ib_send_wr **failed)
{
	for (; work; work = work->next) {
		int error = send_one(qp, ud_wr(work));

		if (error) {
			*failed = work;
			return error;
		}
	}
	return 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *work,
		     const struct ib_recv_wr **failed)
{
	for (; work; work = work->next) {
		struct receive_buffer buffer = { work->wr_cqe, (void *)work->sg_list[0].addr };

		if (!kfifo_in_spinlocked(&OURS(qp, qp)->buffers, &buffer, 1, &fifo_lock)) {
			*failed = work;
			return -ENOMEM;
		}
	}
	return 0;
}

/* As on a wire, a datagram that nothing waits for is lost. */
static void receive(const struct lab_message *message)
{
	struct card *card = cards[message->card];
	struct qp *qp = card && message->qp < ARRAY_SIZE(card->qps) ? card->qps[message->qp] : NULL;
	struct receive_buffer buffer;

	if (!qp || !kfifo_out_spinlocked(&qp->buffers, &buffer, 1, &fifo_lock))
		return;
	memcpy(buffer.bytes + sizeof(struct ib_grh), message->mad, LAB_MAD_BYTES);
	complete_work(qp->ib.recv_cq,
		      &(struct ib_wc){ .wr_cqe = buffer.cqe,
				       .opcode = IB_WC_RECV,
				       .qp = &qp->ib,
				       .byte_len = sizeof(struct ib_grh) + LAB_MAD_BYTES,
				       .src_qp = message->peer_qp,
				       .slid = message->peer_lid,
				       .port_num = PORT });
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attributes, struct ib_udata *user)
{
	int error;

	if (attributes->qp_type != IB_QPT_SMI && attributes->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	qp->qp_num = attributes->qp_type == IB_QPT_GSI;
	error = kfifo_alloc(&OURS(qp, qp)->buffers, QUEUE_LENGTH, GFP_KERNEL);
	if (!error)
		OURS(card, qp->device)->qps[qp->qp_num] = OURS(qp, qp);
	return error;
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attributes, int mask,
		     struct ib_udata *user)
{
	return 0;
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *user)
{
	OURS(card, qp->device)->qps[qp->qp_num] = NULL;
	kfifo_free(&OURS(qp, qp)->buffers);
	return 0;
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attributes,
		     struct ib_udata *user)
{
	return kfifo_alloc(&OURS(cq, cq)->completions, 2 * QUEUE_LENGTH, GFP_KERNEL);
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *user)
{
	kfifo_free(&OURS(cq, cq)->completions);
	return 0;
}

static int poll_cq(struct ib_cq *cq, int most, struct ib_wc *completions)
{
	return kfifo_out_spinlocked(&OURS(cq, cq)->completions, completions, most, &fifo_lock);
}

static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	atomic_xchg(&OURS(cq, cq)->is_armed, true);
	return (flags & IB_CQ_REPORT_MISSED_EVENTS) && !kfifo_is_empty(&OURS(cq, cq)->completions);
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init, struct ib_udata *user)
{
	OURS(ah, ah)->attributes = *init->ah_attr;
	OURS(ah, ah)->attributes.grh.sgid_attr = NULL; /* we hold no reference to it */
	return 0;
}

/* The core matches a LID-routed reply to its request by this. Replies here have no GRH. */
static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *attributes)
{
	*attributes = OURS(ah, ah)->attributes;
	rdma_ah_set_ah_flags(attributes, 0);
	return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

static int alloc_or_free_pd(struct ib_pd *pd, struct ib_udata *user)
{
	return 0;
}

/* Without these three the core would give the card to none of its clients. */
static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 address, int access,
				 struct ib_udata *user)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *user)
{
	return 0;
}

static const struct ib_device_ops card_operations = {
	.owner = THIS_MODULE,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.modify_port = modify_port,
	.process_mad = process_mad,
	.post_send = post_send,
	.post_recv = post_recv,
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.destroy_qp = destroy_qp,
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	.alloc_pd = alloc_or_free_pd,
	.dealloc_pd = alloc_or_free_pd,
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	INIT_RDMA_OBJ_SIZE(ib_pd, pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_ah, ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, qp, ib),
};

/* It asks the firmware, so the daemon must be serving in another process. */
static int add_card(u32 index, enum lab_mode mode)
{
	struct card *card;
	struct ib_smp smp;
	int error;

	if (cards[index])
		return -EEXIST;
	card = ib_alloc_device(card, ib);
	if (!card)
		return -ENOMEM;
	card->index = index;
	card->mode = mode;
	card->ib.node_type = RDMA_NODE_IB_CA;
	card->ib.phys_port_cnt = 1;
	card->ib.num_comp_vectors = 1;
	ib_set_device_ops(&card->ib, &card_operations);
	error = get_attribute(&card->ib, IB_SMP_ATTR_NODE_INFO, &smp);
	if (error)
		goto fail;
	memcpy(&card->ib.node_guid, smp.data + AT_NODE_GUID, sizeof(card->ib.node_guid));
	error = ib_register_device(&card->ib, "lab%d", NULL);
	if (error)
		goto fail;
	cards[index] = card;
	return 0;

fail:
	ib_dealloc_device(&card->ib);
	return error;
}

static ssize_t write_message(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	struct lab_message message;

	if (size != sizeof(message))
		return -EINVAL;
	if (copy_from_user(&message, from, size))
		return -EFAULT;
	if (message.card >= LAB_CARDS_MAX)
		return -ENODEV;
	switch (message.kind) {
	case LAB_ADD_CARD:
		return add_card(message.card, message.mode) ?: (ssize_t)size;
	case LAB_FIRMWARE:
		memcpy(firmware_reply, message.mad, LAB_MAD_BYTES);
		complete(&firmware_answered);
		return size;
	case LAB_WIRE:
		receive(&message);
		return size;
	default:
		return -EINVAL;
	}
}

/* It never blocks. */
static ssize_t read_message(struct file *file, char __user *to, size_t size, loff_t *at)
{
	struct lab_message message;

	if (size != sizeof(message))
		return -EINVAL;
	if (!kfifo_out_spinlocked(&to_daemon, &message, 1, &fifo_lock))
		return -EAGAIN;
	return copy_to_user(to, &message, size) ? -EFAULT : (ssize_t)size;
}

static __poll_t poll_messages(struct file *file, poll_table *table)
{
	poll_wait(file, &daemon_waits, table);
	return kfifo_is_empty(&to_daemon) ? 0 : EPOLLIN;
}

static const struct file_operations file_operations = {
	.owner = THIS_MODULE,
	.read = read_message,
	.write = write_message,
	.poll = poll_messages,
};

static struct miscdevice daemon_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "labhca",
	.fops = &file_operations,
};

static int __init start(void)
{
	return misc_register(&daemon_device);
}

module_init(start);
MODULE_DESCRIPTION("InfiniBand cards for the tests of slurm-ib");
MODULE_LICENSE("Dual MIT/GPL");
